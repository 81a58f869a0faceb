//! Encodes a drawing as PNG or as SVG.

use std::io::Write;

use anyhow::Context;
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform,
};

use super::figures::{BACKGROUND, Colour, Drawing, Figure, Pixel};

/// The lengths of a dash and of the gap after it, as multiples of the line's width.
const DASH: [f32; 2] = [1.5, 2.5];

pub fn png(drawing: &Drawing) -> anyhow::Result<Vec<u8>> {
    let mut pixmap = Pixmap::new(drawing.width, drawing.height)
        .context("the picture is too large; use a smaller --size")?;
    let opaque = |[red, green, blue]: Colour| Color::from_rgba8(red, green, blue, u8::MAX);
    pixmap.fill(opaque(BACKGROUND));
    for (colour, figure) in &drawing.figures {
        let mut paint = Paint::default();
        paint.set_color(opaque(*colour));
        let filled = match figure {
            Figure::Boxes(boxes) => {
                boxes.iter().for_each(|&corners| fill_box(&mut pixmap, corners, opaque(*colour)));
                None
            }
            Figure::Line { points, width, is_dashed } => {
                let dash =
                    StrokeDash::new(DASH.map(|length| length * width).into(), 0.0).filter(|_| *is_dashed);
                let stroke = Stroke {
                    width: *width,
                    line_cap: LineCap::Round,
                    line_join: LineJoin::Round,
                    dash,
                    ..Stroke::default()
                };
                if let Some(path) = path_through(points) {
                    pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
                }
                None
            }
            Figure::Polygon(corners) => path_through(corners),
            Figure::Dot { centre: (x, y), radius } => PathBuilder::from_circle(*x, *y, *radius),
        };
        if let Some(path) = filled {
            pixmap.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, drawing.width, drawing.height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixmap.data())?;
    writer.finish()?;
    Ok(file)
}

/// Fills the pixels whose centre is in a box. tiny-skia's own fill sets up a pipeline for each box, and there
/// may be millions.
fn fill_box(pixmap: &mut Pixmap, [a, b]: [Pixel; 2], colour: Color) {
    let span = |a: f32, b: f32, count: u32| {
        let [first, end] = [a.min(b), a.max(b)].map(|edge| (edge.round() as usize).min(count as usize));
        first..end
    };
    let width = pixmap.width() as usize;
    let columns = span(a.0, b.0, pixmap.width());
    for row in span(a.1, b.1, pixmap.height()) {
        pixmap.pixels_mut()[row * width..][columns.clone()].fill(colour.premultiply().to_color_u8());
    }
}

fn path_through(points: &[Pixel]) -> Option<Path> {
    let mut path = PathBuilder::new();
    let (&(x, y), rest) = points.split_first()?;
    path.move_to(x, y);
    rest.iter().for_each(|&(x, y)| path.line_to(x, y));
    path.finish()
}

pub fn svg(drawing: &Drawing) -> anyhow::Result<Vec<u8>> {
    let mut file = Vec::new();
    let Drawing { width, height, figures } = drawing;
    let hex = |[red, green, blue]: Colour| format!("#{red:02x}{green:02x}{blue:02x}");
    let listed =
        |points: &[Pixel]| Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.2},{y:.2}"))).join(" ");
    let size = format!(r#"width="{width}" height="{height}""#);
    writeln!(
        file,
        r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" stroke-linecap="round" stroke-linejoin="round">"#
    )?;
    writeln!(file, r#"<rect {size} fill="{}"/>"#, hex(BACKGROUND))?;
    for (colour, figure) in figures {
        let colour = hex(*colour);
        match figure {
            Figure::Boxes(boxes) => {
                write!(file, r#"<path fill="{colour}" shape-rendering="crispEdges" d=""#)?;
                boxes
                    .iter()
                    .try_for_each(|[a, b]| write!(file, "M{} {}H{}V{}H{}z", a.0, a.1, b.0, b.1, a.0))?;
                writeln!(file, r#""/>"#)
            }
            Figure::Polygon(corners) => {
                writeln!(file, r#"<polygon fill="{colour}" points="{}"/>"#, listed(corners))
            }
            Figure::Line { points, width, is_dashed } => {
                write!(file, r#"<polyline fill="none" stroke="{colour}" stroke-width="{width:.2}""#)?;
                if *is_dashed {
                    write!(file, r#" stroke-dasharray="{:.2} {:.2}""#, DASH[0] * width, DASH[1] * width)?;
                }
                writeln!(file, r#" points="{}"/>"#, listed(points))
            }
            Figure::Dot { centre: (x, y), radius } => {
                writeln!(file, r#"<circle fill="{colour}" cx="{x:.2}" cy="{y:.2}" r="{radius:.2}"/>"#)
            }
        }?;
    }
    writeln!(file, "</svg>")?;
    Ok(file)
}
