//! Line-of-sight smoothing.

use super::cells::Cells;
use super::sight::in_sight;
use crate::geom::Vec2;
use crate::meter::{Meter, Stopped};

/// Removes every point of a legal chain, in cells, that its neighbours can see past. Each removal
/// tests the point before it again, so none is left that could go.
pub fn straighten(cells: &Cells, points: &mut Vec<Vec2>, meter: &mut Meter) -> Result<(), Stopped> {
    let mut kept = 0;
    for index in 0..points.len() {
        let next = points[index];
        while kept >= 2 {
            let anchor = points[kept - 2];
            meter.spend(8 + (next.x - anchor.x).abs().min((next.y - anchor.y).abs()) as usize)?;
            if !in_sight(cells, anchor, next) {
                break;
            }
            kept -= 1;
        }
        points[kept] = next;
        kept += 1;
    }
    points.truncate(kept);
    Ok(())
}
