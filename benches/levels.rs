//! How the time and memory of reading a level grow with its size.

use std::fmt::Write;

use anyhow::{Result, ensure};
use footpath::{Limits, read_scenes};
use support::build;

/// In tiles or pixels. The second has ten times the first's.
const SIDES: [usize; 2] = [200, 632];
/// More than this is not "about ten times".
const MOST_GROWTH: f64 = 15.0;

/// A fifth are walls, and a tenth have a collision shape.
fn tiles(side: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..side * side).map(|_| [1, 1, 2, 0, 0, 0, 0, 0, 0, 0][random.usize(..10)]).collect()
}

fn list(side: usize) -> String {
    tiles(side).iter().map(u8::to_string).collect::<Vec<_>>().join(",")
}

/// It has an object for every hundred tiles.
fn tmx(side: usize) -> Result<Vec<u8>> {
    let mut objects = String::new();
    for number in 0..side * side / 100 {
        write!(
            objects,
            r#"<object x="{}" y="{}" width="20" height="20" rotation="30"/>"#,
            number * 1600 % (side * 16),
            number * 100 / side * 16
        )?;
    }
    Ok(format!(
        r#"<map width="{side}" height="{side}" tilewidth="16" tileheight="16"><tileset firstgid="1" tilewidth="16" tileheight="16">
        <tile id="0"><properties><property name="collides" value="true"/></properties></tile>
        <tile id="1"><objectgroup><object width="16" height="12"/></objectgroup></tile></tileset>
        <layer><data encoding="csv">{}</data></layer><objectgroup name="Collision">{objects}</objectgroup></map>"#,
        list(side)
    )
    .into())
}

fn tmj(side: usize) -> Result<Vec<u8>> {
    let layer = format!(r#"{{"name": "Collision", "data": [{}]}}"#, list(side));
    Ok(format!(
        r#"{{"width": {side}, "height": {side}, "tilewidth": 16, "tileheight": 16, "layers": [{layer}]}}"#
    )
    .into())
}

fn ldtk(side: usize) -> Result<Vec<u8>> {
    let kind = r#"{"identifier": "Walls", "__type": "IntGrid", "intGridValues": [{"identifier": "wall"}, {"identifier": "ladder"}]}"#;
    let layer = format!(
        r#"{{"__identifier": "Walls", "__cWid": {side}, "__cHei": {side}, "__gridSize": 1, "intGridCsv": [{}]}}"#,
        list(side)
    );
    let level =
        format!(r#"{{"identifier": "A", "pxWid": {side}, "pxHei": {side}, "layerInstances": [{layer}]}}"#);
    Ok(format!(r#"{{"defs": {{"layers": [{kind}]}}, "levels": [{level}]}}"#).into())
}

fn mask(side: usize) -> Result<Vec<u8>> {
    let (mut bytes, pixels) =
        (Vec::new(), Vec::from_iter(tiles(side).into_iter().map(|tile| if tile == 1 { 0 } else { u8::MAX })));
    png::Encoder::new(&mut bytes, side as u32, side as u32).write_header()?.write_image_data(&pixels)?;
    Ok(bytes)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    println!(
        "| Format | ms | Ten times the size | Ratio | Peak MB | Ten times the size | Ratio |\n| --- |{}",
        " ---: |".repeat(6)
    );
    for (extension, write) in
        [("tmx", tmx as fn(usize) -> Result<Vec<u8>>), ("tmj", tmj), ("ldtk", ldtk), ("png", mask)]
    {
        let path = folder.path().join(format!("level.{extension}"));
        let measure = |side: usize| {
            std::fs::write(&path, write(side)?)?;
            build(|| Ok(read_scenes([&path], &Limits::default())?))
                .map(|(_, built)| (built.millis, built.peak_bytes as f64 / 1e6))
        };
        let (small, large) = (measure(SIDES[0])?, measure(SIDES[1])?);
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        println!(
            "| `.{extension}` | {:.1} | {:.1} | {time:.1} | {:.2} | {:.2} | {memory:.1} |",
            small.0, large.0, small.1, large.1
        );
        ensure!(time.max(memory) <= MOST_GROWTH, "{extension}: it grows faster than the map");
    }
    Ok(())
}
