# shellcheck shell=bash
# Sourced by the bindings' checks and their benchmark. `scratch` must name a folder outside the checkout.

# shellcheck disable=SC2034 # The scripts that source this use it.
record=target/tmp/calls.bin
c_flags=(-std=c11 -D_GNU_SOURCE -Ibindings/c/include)
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

# compile_c SOURCE ARGUMENT...: makes a program of the same name in the scratch folder.
compile_c() {
    cc "${c_flags[@]}" -O2 -Wall -Wextra -Werror -o "${scratch:?}/$(basename "$1" .c)" "$@"
}

# compile_csharp PROJECT: no project has a package, so the scratch folder stands in for NuGet.
compile_csharp() {
    dotnet build "$1" --configuration Release --source "$scratch" --output "$scratch/csharp" --verbosity quiet --disable-build-servers
}

# Packs the npm package, and installs it with the browser game and the tests in the scratch folder.
install_game() {
    (cd bindings/js && npm ci --silent && npm run --silent build && npm pack --silent --pack-destination "$scratch")
    mkdir "$scratch/game"
    cp -r examples/web/*.{ts,json,html} bindings/js/test "$scratch/game"
    (cd "$scratch/game" && npm ci --silent && npm install --silent --no-save "$scratch"/footpath-engine-*.tgz && npm run --silent build)
}
