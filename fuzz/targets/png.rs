//! PNG masks.

#![no_main]

use footpath::proto::Selector;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::check(
    "a.png",
    input,
    Some(Selector { colors: vec!["dark".into()], ..Default::default() })
));
