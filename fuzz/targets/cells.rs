//! `.map` and `.walk` files.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ["a.map", "a.walk"]
    .into_iter()
    .for_each(|name| harness::check(name, input, None)));
