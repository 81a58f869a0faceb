//! glTF and GLB files, with a selector too, and the compile of whatever triangles they hold.

#![no_main]

use footpath::proto::Selector;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    harness::check(
        "a.gltf",
        input,
        Some(Selector { node: "a*".into(), terrain: "mud".into(), ..Default::default() }),
    )
});
