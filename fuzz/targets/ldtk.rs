//! LDtk projects, with a separate level.

#![no_main]

use footpath::proto::Selector;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::check(
    "a.ldtk",
    input,
    Some(Selector { layer: "Entities".into(), ..Default::default() })
));
