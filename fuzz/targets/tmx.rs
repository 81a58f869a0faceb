//! Tiled maps as XML, with a tileset or a template.

#![no_main]

use footpath::proto::Selector;

libfuzzer_sys::fuzz_target!(|input: &[u8]| harness::check(
    "a.tmx",
    input,
    Some(Selector { skip_tile_objects: true, ..Default::default() })
));
