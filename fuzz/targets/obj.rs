//! OBJ files, and the compile of whatever triangles they hold.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::check("a.obj", input, None));
