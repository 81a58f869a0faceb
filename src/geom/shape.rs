//! The shapes that scenes are drawn with, in world units.

use super::Vec2;

#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// A rectangle includes its low edges and not its high ones.
    Rect(Extent),
    /// A circle includes its edge.
    Circle { centre: Vec2, radius: f64 },
    /// A polygon does not cross itself. It includes its edges, so that its mirror image takes the mirrored
    /// cells.
    Polygon(Vec<Vec2>),
    /// A chain of segments without width.
    Line(Vec<Vec2>),
}

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub low: Vec2,
    pub high: Vec2,
}

impl Extent {
    /// This box holds nothing, and its union with any box is that box.
    pub const EMPTY: Self = Self {
        low: Vec2::new(f64::INFINITY, f64::INFINITY),
        high: Vec2::new(f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    /// Returns the smallest box that holds all the points.
    pub fn around(points: &[Vec2]) -> Self {
        points.iter().fold(Self::EMPTY, |extent, &point| extent.union(Self { low: point, high: point }))
    }

    pub fn grown(self, margin: f64) -> Self {
        let outward = Vec2::new(1.0, 1.0);
        Self { low: self.low.along(outward, -margin), high: self.high.along(outward, margin) }
    }

    pub fn longer_side(self) -> f64 {
        (self.high.x - self.low.x).max(self.high.y - self.low.y)
    }

    /// Returns the corners, starting at the low one and going anticlockwise with y upward.
    pub fn corners(self) -> [Vec2; 4] {
        let Self { low, high } = self;
        [low, Vec2::new(high.x, low.y), high, Vec2::new(low.x, high.y)]
    }

    /// Whether two boxes overlap or touch.
    pub fn meets(self, other: Self) -> bool {
        self.low.x <= other.high.x
            && other.low.x <= self.high.x
            && self.low.y <= other.high.y
            && other.low.y <= self.high.y
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: Vec2::new(self.low.x.min(other.low.x), self.low.y.min(other.low.y)),
            high: Vec2::new(self.high.x.max(other.high.x), self.high.y.max(other.high.y)),
        }
    }

    /// Returns the distance to a point, which is zero inside.
    pub fn distance_to(self, point: Vec2) -> f64 {
        point.distance(Vec2::new(
            point.x.max(self.low.x).min(self.high.x),
            point.y.max(self.low.y).min(self.high.y),
        ))
    }
}

impl Geometry {
    /// Returns the distance to a point, which is zero inside.
    pub fn distance_to(&self, point: Vec2) -> f64 {
        let to_edge = |(a, b): (Vec2, Vec2)| point.distance(point.nearest_on(a, b));
        let is_crossed = |&(a, b): &(Vec2, Vec2)| {
            (a.y > point.y) != (b.y > point.y) && (a.side_of_line(b, point) > 0.0) == (b.y > a.y)
        };
        match self {
            Self::Rect(extent) => extent.distance_to(point),
            Self::Circle { centre, radius } => (centre.distance(point) - radius).max(0.0),
            Self::Polygon(points) if edges(points).filter(is_crossed).count() % 2 == 1 => 0.0,
            Self::Polygon(points) => edges(points).map(to_edge).fold(f64::INFINITY, f64::min),
            Self::Line(points) => {
                edges(points).take(points.len() - 1).map(to_edge).fold(f64::INFINITY, f64::min)
            }
        }
    }

    pub fn extent(&self) -> Extent {
        match self {
            Self::Rect(extent) => *extent,
            Self::Circle { centre, radius } => Extent {
                low: Vec2::new(centre.x - radius, centre.y - radius),
                high: Vec2::new(centre.x + radius, centre.y + radius),
            },
            Self::Polygon(points) | Self::Line(points) => Extent::around(points),
        }
    }
}

/// Lists a polygon's edges, the closing one included.
pub fn edges(points: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    points.iter().copied().zip(points.iter().copied().cycle().skip(1))
}
