//! A picture as a list of figures, and the colours that they are given. The inspector's palette is the same.

pub type Colour = [u8; 3];
/// A position in pixels, from the top left.
pub type Pixel = (f32, f32);

pub const BACKGROUND: Colour = [0x20, 0x27, 0x31];
pub const ROUTE: Colour = [0xff, 0xc8, 0x57];
/// A route has this colour where it is not on the floor that shows.
pub const OTHER_FLOOR: Colour = [0x6b, 0x5a, 0x3a];
pub const LINK: Colour = [0xd9, 0xa7, 0xff];
pub const SNAP: Colour = [0xff, 0x7b, 0x72];
pub const START: Colour = [0xff, 0xff, 0xff];
const GROUND: Colour = [0x4f, 0x9d, 0x78];
const OTHERS: [Colour; 8] = [
    [0xc9, 0xa8, 0x6a],
    [0xb0, 0x7a, 0xb8],
    [0xd0, 0x80, 0x62],
    [0x8f, 0xb8, 0x4e],
    [0x7f, 0x8c, 0xd9],
    [0xd0, 0x7a, 0x9c],
    [0x50, 0xb5, 0xb0],
    [0x9a, 0xa5, 0xb1],
];
const HEIGHTS: [Colour; 3] = [[0x3b, 0x6e, 0xa5], [0x4f, 0xa8, 0x86], [0xe6, 0xdc, 0xa0]];
const COSTS: [Colour; 2] = [[0xff, 0xf1, 0xb8], [0xc2, 0x4b, 0x6e]];
/// Heights and costs are rounded to this many steps, so that neighbours on a slope share a colour and an SVG file stays
/// small.
const HEIGHT_STEPS: f64 = 48.0;

pub enum Figure {
    /// Boxes along the axes, each by two opposite corners, with hard edges.
    Boxes(Vec<[Pixel; 2]>),
    Polygon(Vec<Pixel>),
    Line {
        points: Vec<Pixel>,
        width: f32,
        is_dashed: bool,
    },
    Dot {
        centre: Pixel,
        radius: f32,
    },
}

pub struct Drawing {
    pub width: u32,
    pub height: u32,
    /// The figures in the order in which they are painted.
    pub figures: Vec<(Colour, Figure)>,
}

/// Returns the colour of each of a variant's terrains.
pub fn of_terrains(names: &[String]) -> Vec<Colour> {
    let mut others = OTHERS.into_iter().cycle().skip(1);
    let colour = |name: &String| match name.as_str() {
        "" => BACKGROUND,
        "ground" => GROUND,
        "water" => [0x45, 0x8c, 0xd6],
        "ice" => [0xb5, 0xdc, 0xea],
        "sand" => OTHERS[0],
        _ => others.next().unwrap_or(GROUND),
    };
    names.iter().map(colour).collect()
}

/// Returns the colour of an island. Only the mainland is green, or near it.
pub fn of_island(number: u32, mainland: u32) -> Colour {
    const NOT_GREEN: [usize; 6] = [0, 1, 2, 4, 5, 7];
    let other = (number - u32::from(number > mainland)) as usize;
    if number == mainland { GROUND } else { OTHERS[NOT_GREEN[other % NOT_GREEN.len()]] }
}

/// Returns the colour of a height. `share` runs from 0 at the lowest floor to 1 at the highest.
pub fn of_height(share: f64) -> Colour {
    let along = (share * HEIGHT_STEPS).round() / HEIGHT_STEPS * 2.0;
    if along < 1.0 { mix(HEIGHTS[0], HEIGHTS[1], along) } else { mix(HEIGHTS[1], HEIGHTS[2], along - 1.0) }
}

/// Returns the colour of a cost. `share` runs from 0 at a source to 1 at the dearest cell.
pub fn of_cost(share: f64) -> Colour {
    mix(COSTS[0], COSTS[1], (share * HEIGHT_STEPS).round() / HEIGHT_STEPS)
}

/// Dims a colour, for ground that the character cannot stand on.
pub fn dimmed(colour: Colour) -> Colour {
    mix(BACKGROUND, colour, 0.3)
}

pub fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    [0, 1, 2].map(|part| (f64::from(from[part]) * (1.0 - share) + f64::from(to[part]) * share).round() as u8)
}
