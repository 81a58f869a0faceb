//! Parses the points that are given on the command line.

use super::queries::distance;
use crate::proto::{Obstacle, Point, obstacle};

/// A point as it was typed.
#[derive(Clone, Copy)]
pub struct PointArg {
    pub point: Point,
    pub has_z: bool,
}

pub fn point(text: &str) -> Result<PointArg, &'static str> {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    match text.split(',').map(number).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[x, y]) => Ok(PointArg { point: Point::new(x, y), has_z: false }),
        Some(&[x, y, z]) => Ok(PointArg { point: Point::new_3d(x, y, z), has_z: true }),
        _ => Err("expected finite numbers as X,Y or X,Y,Z, such as 150,400 or -2.5,0,3"),
    }
}

/// Returns an obstacle, whose id is its text, and whether it was typed with three coordinates.
pub fn obstacle(text: &str) -> Result<(Obstacle, bool), &'static str> {
    let (middle, radius) = text.split_once(':').unwrap_or((text, "0"));
    let (PointArg { point, has_z }, radius) = (point(middle)?, distance(radius)?);
    Ok((
        Obstacle {
            id: text.to_owned(),
            geometry: Some(obstacle::Geometry::At(point)),
            radius,
            ..Obstacle::default()
        },
        has_z,
    ))
}

/// Returns whether the points have three coordinates, and fails if only some do. There must be at least one.
pub fn are_3d(points: impl IntoIterator<Item = PointArg>) -> anyhow::Result<bool> {
    let each: Vec<bool> = points.into_iter().map(|typed| typed.has_z).collect();
    anyhow::ensure!(
        each.iter().all(|&has_z| has_z == each[0]),
        "give every point as X,Y, or every point as X,Y,Z"
    );
    Ok(each[0])
}
