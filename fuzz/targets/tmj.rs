//! Tiled maps as JSON, with a tileset or a template.

#![no_main]

use footpath::proto::Selector;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::check(
    "a.json",
    input,
    Some(Selector { tile_shapes: true, ..Default::default() })
));
