//! Reads a PNG image as a mask. A pixel is one world unit wide.

use std::collections::{BTreeSet, HashMap};
use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, Transformations};

use crate::error::quoted;
use crate::field::Field;
use crate::geom::{Extent, Vec2};
use crate::import::common::canvas::Canvas;
use crate::import::common::level::{Level, ReadOptions};
use crate::import::common::parse_error::ParseError;
use crate::import::common::selectors::name_list;
use crate::limits::Limits;
use crate::proto::Selector;
use crate::sort::SharedSort;

pub const CONDITIONS: &[&str] = &["values", "colors"];

/// An image with more colours than this is a picture, and they are not all counted.
const MOST_COLOURS: usize = 4096;
/// A colour counts as black, white or grey if its channels are within this much of that, out of 255.
const TOLERANCE: u8 = 24;
/// A mask of black and white may have this share of pixels between, from smoothed edges.
const MOST_GREY: f64 = 0.2;
/// A smaller silhouette is more likely a sprite than a room.
const FEWEST_PIXELS: usize = 64 * 64 + 1;
/// The runs of one colour in a painted mask are at least this many pixels long on average, and a sprite's are not.
const SHORTEST_RUNS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Pixel {
    rgb: [u8; 3],
    is_opaque: bool,
    /// The pixel is wholly transparent.
    is_clear: bool,
    index: Option<u8>,
}

impl Pixel {
    fn is_black(self) -> bool {
        self.rgb.iter().all(|&part| part <= TOLERANCE)
    }

    fn is_white(self) -> bool {
        self.rgb.iter().all(|&part| part >= u8::MAX - TOLERANCE)
    }

    fn is_grey(self) -> bool {
        let [red, green, blue] = self.rgb;
        red.abs_diff(green).max(green.abs_diff(blue)) <= TOLERANCE
    }

    fn name(self) -> String {
        match (self.is_opaque, self.is_clear) {
            (true, _) => format!("#{:02x}{:02x}{:02x}", self.rgb[0], self.rgb[1], self.rgb[2]),
            (_, true) => "transparent".to_owned(),
            _ => "translucent".to_owned(),
        }
    }

    /// Tells whether the pixel has the colour that a selector names. Returns `None` if the text names no colour.
    fn is(self, colour: &str) -> Option<bool> {
        let is_light = self.rgb.iter().map(|&part| u32::from(part)).sum::<u32>() >= 3 * 128;
        let is_hex = colour.len() == 7
            && colour.starts_with('#')
            && colour[1..].bytes().all(|digit| digit.is_ascii_hexdigit());
        let [_, rgb @ ..] =
            if is_hex { u32::from_str_radix(&colour[1..], 16).ok()?.to_be_bytes() } else { [0; 4] };
        let named = [("opaque", true), ("light", is_light), ("dark", !is_light)]
            .into_iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(colour));
        match named {
            Some((_, holds)) => Some(self.is_opaque && holds),
            None if is_hex => Some(self.is_opaque && self.rgb == rgb),
            None if colour.eq_ignore_ascii_case("translucent") => Some(!self.is_opaque && !self.is_clear),
            None => colour.eq_ignore_ascii_case("transparent").then_some(self.is_clear),
        }
    }
}

struct Image {
    width: usize,
    height: usize,
    bytes: Vec<u8>,
    row_bytes: usize,
    /// Each pixel takes this many bits.
    bits: usize,
    /// The palette is empty unless the image is indexed, and then has all 256 entries.
    palette: Vec<Pixel>,
}

impl Image {
    /// Decodes an image. The outer error is for a broken file, and the inner one for an image that is too large.
    fn decode(bytes: &[u8], limits: &Limits) -> Result<Result<Self, ParseError>, ParseError> {
        let broken =
            |error: png::DecodingError| ParseError::new(format!("this is not a whole PNG image: {error}"));
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let &png::Info { width, height, color_type, .. } = decoder.read_header_info().map_err(broken)?;
        if let Err(fault) = limits.check_grid_size(width.into(), height.into(), &Field::Root) {
            return Ok(Err(ParseError::new(fault.advise("each pixel counts as a cell here").problem)));
        }
        let is_indexed = color_type == ColorType::Indexed;
        decoder.set_transformations(if is_indexed {
            Transformations::IDENTITY
        } else {
            Transformations::normalize_to_color8()
        });
        let mut reader = decoder.read_info().map_err(broken)?;
        let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut bytes).map_err(broken)?;
        if (frame.width, frame.height) != (width, height)
            || (!is_indexed && frame.bit_depth != BitDepth::Eight)
        {
            return Err(ParseError::new("its first frame is not the whole image"));
        }
        let (colours, alphas) = (
            reader.info().palette.as_deref().unwrap_or_default(),
            reader.info().trns.as_deref().unwrap_or_default(),
        );
        // An index past the palette's end is black, as in a browser.
        let entry = |index: u8| Pixel {
            rgb: colours.as_chunks().0.get(usize::from(index)).copied().unwrap_or_default(),
            is_opaque: alphas.get(usize::from(index)).is_none_or(|&alpha| alpha == u8::MAX),
            is_clear: alphas.get(usize::from(index)) == Some(&0),
            index: Some(index),
        };
        let (palette, bits) = (
            (0..=u8::MAX).filter(|_| is_indexed).map(entry).collect(),
            frame.color_type.samples() * frame.bit_depth as usize,
        );
        Ok(Ok(Self {
            width: width as usize,
            height: height as usize,
            bytes,
            row_bytes: frame.line_size,
            bits,
            palette,
        }))
    }

    #[inline]
    fn pixel(&self, number: usize) -> Pixel {
        debug_assert!(number < self.width * self.height && [0, 256].contains(&self.palette.len()));
        let bit = number % self.width * self.bits;
        let bytes = &self.bytes[number / self.width * self.row_bytes + bit / 8..];
        let (rgb, alpha) = match self.bits {
            _ if !self.palette.is_empty() => {
                return self.palette[usize::from(bytes[0] << (bit % 8) >> (8 - self.bits))];
            }
            8 => ([bytes[0]; 3], u8::MAX),
            16 => ([bytes[0]; 3], bytes[1]),
            bits => ([bytes[0], bytes[1], bytes[2]], if bits == 32 { bytes[3] } else { u8::MAX }),
        };
        Pixel {
            rgb: if alpha == u8::MAX { rgb } else { [0; 3] },
            is_opaque: alpha == u8::MAX,
            is_clear: alpha == 0,
            index: None,
        }
    }

    /// Counts the pixels of each colour, and the runs of one colour. It stops once past [`MOST_COLOURS`].
    fn histogram(&self) -> (HashMap<Pixel, usize>, usize) {
        let (mut counts, mut runs, mut first, all) = (HashMap::new(), 0, 0, self.width * self.height);
        while first < all && counts.len() <= MOST_COLOURS {
            let pixel = self.pixel(first);
            let length = (first..all).take_while(|&number| self.pixel(number) == pixel).count();
            *counts.entry(pixel).or_default() += length;
            (first, runs) = (first + length, runs + 1);
        }
        (counts, runs)
    }

    /// Returns the selector that fits the image by convention, and whether the image is plainly a mask. If none
    /// fits, the error lists the image's colours, the commonest first.
    fn convention(&self) -> Result<(Selector, bool), Vec<Pixel>> {
        let (counts, runs) = self.histogram();
        let (pixels, all) = (|| counts.keys().copied(), self.width * self.height);
        let walkable =
            |colour: &str| Selector { colors: vec![colour.to_owned()], walkable: true, ..Default::default() };
        let opaque: BTreeSet<[u8; 3]> =
            pixels().filter(|pixel| pixel.is_opaque).map(|pixel| pixel.rgb).collect();
        let between: usize = counts
            .iter()
            .filter(|(pixel, _)| !pixel.is_black() && !pixel.is_white())
            .map(|(_, count)| count)
            .sum();
        let is_black_and_white =
            pixels().all(Pixel::is_grey) && pixels().any(Pixel::is_black) && pixels().any(Pixel::is_white);
        let has_black_zero = pixels().any(|pixel| pixel.index == Some(0) && pixel.is_black());
        match counts.len() {
            _ if opaque.is_empty() => {}
            _ if pixels().any(|pixel| !pixel.is_opaque) => {
                // With both black and white drawn, either could be the walls.
                let has = |is: fn(Pixel) -> bool| pixels().any(|pixel| pixel.is_opaque && is(pixel));
                if !(has(Pixel::is_black) && has(Pixel::is_white)) {
                    return Ok((walkable("opaque"), opaque.len() == 1 && all >= FEWEST_PIXELS));
                }
            }
            _ if is_black_and_white && between as f64 <= MOST_GREY * all as f64 => {
                return Ok((walkable("light"), true));
            }
            2.. if has_black_zero => {
                return Ok((
                    Selector { values: vec![0], ..Default::default() },
                    counts.len() == 2 || runs * SHORTEST_RUNS <= all,
                ));
            }
            _ => {}
        }
        let mut commonest: Vec<Pixel> = pixels().collect();
        commonest.shared_sort_by_key(|pixel| (std::cmp::Reverse(counts[pixel]), *pixel));
        Err(commonest)
    }
}

/// Tells whether an image in a folder should be taken for a mask, and not for a sprite or a tileset.
pub fn is_a_mask(bytes: &[u8], limits: &Limits) -> Result<bool, ParseError> {
    Ok(Image::decode(bytes, limits)?
        .is_ok_and(|image| image.convention().is_ok_and(|(_, is_plain)| is_plain)))
}

pub fn read(bytes: &[u8], options: ReadOptions) -> Result<Level, ParseError> {
    let image = Image::decode(bytes, options.limits)??;
    if let Some(colour) = options
        .selectors
        .iter()
        .flat_map(|selector| &selector.colors)
        .find(|colour| image.pixel(0).is(colour).is_none())
    {
        return Err(ParseError::new(format!(
            "{} is no colour; write \"#rrggbb\", opaque, translucent, transparent, light or dark",
            quoted(colour)
        )));
    }
    if image.palette.is_empty() && options.selectors.iter().any(|selector| !selector.values.is_empty()) {
        return Err(ParseError::new("it has no palette for `values` to choose from; use `colors`"));
    }
    let convention =
        options.needs_conventions().then(|| image.convention()).transpose().map_err(|pixels| {
            let names = pixels.iter().map(|pixel| pixel.name());
            let example = Selector {
                colors: names.clone().filter(|name| name != "transparent").take(1).collect(),
                walkable: true,
                ..Default::default()
            };
            options.cannot_tell(&format!("Its colours are {}", name_list(names)), &example)
        })?;
    let extent =
        Extent { low: Vec2::new(0.0, 0.0), high: Vec2::new(image.width as f64, image.height as f64) };
    let mut canvas =
        Canvas::new(options, convention.into_iter().map(|(selector, _)| selector).collect(), extent, 1.0)
            .map_err(ParseError::new)?;
    let (mut last, effort) =
        (None, canvas.selectors.iter().map(|selector| 4 + 8 * selector.colors.len() as u64).sum());
    let choose = |canvas: &mut Canvas, number: usize| {
        let pixel = image.pixel(number);
        if last.is_none_or(|(known, _)| known != pixel) {
            canvas.spend(effort)?;
            let chooses = |Selector { values, colors, .. }: &Selector| {
                (values.is_empty() || pixel.index.is_some_and(|index| values.contains(&index.into())))
                    && (colors.is_empty() || colors.iter().any(|colour| pixel.is(colour) == Some(true)))
            };
            last = Some((pixel, canvas.selectors.iter().position(chooses)));
        }
        Ok(last.and_then(|(_, selector)| selector))
    };
    canvas
        .draw_cells(extent.low, Vec2::new(1.0, 1.0), (image.width, image.height), choose)
        .map_err(ParseError::new)?;
    Ok(canvas.finish())
}
