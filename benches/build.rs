//! Builds the wrapper round the system's Recast and Detour, for the benchmarks that need them.

fn main() {
    println!("cargo:rerun-if-changed=support/detour.cpp");
    #[cfg(feature = "detour")]
    {
        let mut build = cc::Build::new();
        build.cpp(true).std("c++17").warnings_into_errors(true).file("support/detour.cpp");
        build.flag("-isystem/usr/include/recastnavigation").compile("detour_peer");
        println!(
            "cargo:rustc-link-lib=DetourCrowd\ncargo:rustc-link-lib=Detour\ncargo:rustc-link-lib=Recast"
        );
    }
}
