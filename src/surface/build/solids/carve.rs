//! Takes the inside of the solids out of the floors, before those are joined.
//!
//! A point of a floor is judged a step above the ground, where faces begin to be in the way. As seen from above, the
//! verdict can change only at a shell's silhouette, or where a face passes through that height. Those lines cut a cell
//! into pieces that are wholly inside or wholly outside.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::shells::Shell;
use super::winding::{Face, solid_round};
use crate::error::Error;
use crate::geom::{Extent, Vec2, Vec3};
use crate::scene::Build;
use crate::surface::build::context::BuildContext;
use crate::surface::build::outlines::{Outlines, remove_floors};
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::build::rasterise::row::touched;
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{
    Convex, EPSILON, HalfPlane, Measures, SLIVER, boxes_touch, span, square,
};
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::{FloorId, Floors, mark};

/// A thread takes this many rows at a time.
const CHUNK_ROWS: usize = 8;
/// Testing a face against a point, or a piece against an edge, costs this much in units of `max_drawing_work`.
const TEST_WORK: usize = 2;

type Edges = SmallVec<[(Vec2, Vec2); 16]>;
type Polygons = SmallVec<[ShapeId; 8]>;

/// The ground that one floor loses.
pub struct Loss {
    floor: FloorId,
    /// The index of a solid that the ground is in.
    pub shell: usize,
    /// A point of that ground, with x and y in cells.
    pub point: Vec3,
    /// The area, in square cells.
    pub area: f64,
    /// This is `None` if the whole floor goes.
    remainder: Option<Remainder>,
}

/// The changes to the outline of a floor that is partly outside.
struct Remainder {
    /// The floor's new hull. It is empty if the old one stays.
    hull: Vec<Vec3>,
    /// The convex pieces that are inside a solid, and that the hull does not leave out.
    blocks: Vec<Vec<Vec3>>,
}

/// The memory of one thread, and the work that it has not yet reported.
#[derive(Default)]
struct Scratch {
    shapes: Shapes,
    work: usize,
}

/// Removes or blocks the ground inside the solids, lists it as covered, and returns it in the order of the floors.
pub fn carve(
    shells: &[Shell],
    floors: &mut Floors,
    outlines: &mut Outlines,
    build: Build,
    context: &BuildContext,
) -> Result<Vec<Loss>, Error> {
    let losses = Carver { shells, floors, outlines, build, context }.losses()?;
    if losses.is_empty() {
        return Ok(losses);
    }
    let mut removed = Vec::new();
    for loss in &losses {
        floors.covered.push((floors[loss.floor].cell(), loss.point.z as f32));
        match &loss.remainder {
            Some(Remainder { hull, blocks }) => outlines.wall_off(loss.floor, hull, blocks),
            None => removed.push(loss.floor),
        }
    }
    floors.covered.sort_by_key(|(cell, _)| (cell.y, cell.x));
    // Each cell's floors move down by the number that are removed from the cells before it.
    let mut end = floors.firsts.len();
    for (before, &floor) in removed.iter().enumerate().rev() {
        let start = floors.frame.index(floors[floor].cell()) + 1;
        floors.firsts[start..end].iter_mut().for_each(|first| *first -= before as FloorId + 1);
        end = start;
    }
    context.join(|| remove_floors(&mut floors.all, &removed), || outlines.remove(&removed));
    Ok(losses)
}

struct Carver<'a> {
    shells: &'a [Shell],
    floors: &'a Floors,
    outlines: &'a Outlines,
    build: Build,
    context: &'a BuildContext<'a>,
}

impl Carver<'_> {
    fn losses(&self) -> Result<Vec<Loss>, Error> {
        let frame = &self.floors.frame;
        let mut is_suspect = vec![false; self.floors.all.len()];
        let mut faces = Vec::new();
        let mut has_suspects = false;
        for (number, shell) in self.shells.iter().enumerate() {
            if self.mark_suspects(shell, &mut is_suspect)? {
                has_suspects |= shell.is_solid();
                let is_upright = |[a, b, c]: &[Vec3; 3]| a.plan().side_of_line(b.plan(), c.plan()) == 0.0;
                let own = shell.triangles.iter().filter(|corners| !is_upright(corners));
                faces.extend(own.map(|corners| Face { shell: number, corners }));
            }
        }
        if !has_suspects {
            return Ok(Vec::new());
        }
        let rows = |face: &Face| touched(span(face.corners.iter().map(|at| at.y)), frame.rows);
        let by_row = Csr::from_ranges(frame.rows as usize, faces.iter().map(rows));
        let chunks = self.context.map_chunks(frame.rows as usize, CHUNK_ROWS, |rows| {
            let mut losses = Vec::new();
            let mut scratch = Scratch::default();
            for row in rows.filter(|&row| !by_row.get(row as u32).is_empty()) {
                let floors = self.floors.in_row(row as i32, 0..frame.columns);
                let suspects = Vec::from_iter(floors.filter(|&floor| is_suspect[floor as usize]));
                let faces = by_row.get(row as u32).iter().map(|&face| faces[face as usize]);
                self.carve_row(&suspects, faces, &mut scratch, &mut losses)?;
            }
            self.context.spend(scratch.work).map(|()| losses)
        })?;
        Ok(chunks.into_iter().flatten().collect())
    }

    /// Returns whether any floor may be in a shell, to judge by its bounds. If the shell is a solid, it marks them all.
    fn mark_suspects(&self, shell: &Shell, is_suspect: &mut [bool]) -> Result<bool, Error> {
        let Measures { extent, heights: (bottom, top), .. } = shell.bounds;
        // The rasteriser has cut away the ground that a solid's top leaves no headroom.
        let clear = if shell.is_solid() { self.build.height - 2.0 * HEIGHT_TOLERANCE } else { 0.0 };
        let mut has_any = false;
        if top - bottom + self.probe_height() < clear {
            return Ok(has_any);
        }
        let columns = touched((extent.low.x, extent.high.x), self.floors.frame.columns);
        let mut work = 0;
        for row in touched((extent.low.y, extent.high.y), self.floors.frame.rows) {
            let floors = self.floors.in_row(row as i32, columns.start as i32..columns.end as i32);
            work += floors.len();
            for floor in floors {
                let [low, high] = self.outlines.heights(floor);
                let may_be_in = (low + clear <= top) & (high + self.probe_height() >= bottom);
                is_suspect[floor as usize] |= may_be_in & shell.is_solid();
                has_any |= may_be_in;
            }
        }
        // A look at a floor's heights is much quicker than a unit of work.
        self.context.spend(work / 8).map(|()| has_any)
    }

    /// Returns how far above the ground a point is judged, in world units.
    fn probe_height(&self) -> f64 {
        self.build.max_step + 2.0 * HEIGHT_TOLERANCE
    }

    /// Adds the losses of some floors of one row. `faces` are those that cross the row, in the order of their shells.
    fn carve_row<'f>(
        &self,
        suspects: &[FloorId],
        faces: impl Iterator<Item = Face<'f>>,
        scratch: &mut Scratch,
        losses: &mut Vec<Loss>,
    ) -> Result<(), Error> {
        let Some(&first) = suspects.first() else { return Ok(()) };
        let row = self.floors[first].cell().y;
        let lowest =
            span(suspects.iter().map(|&floor| self.outlines.heights(floor)[0])).0 + self.build.max_step;
        // This holds the number of suspects before each column, from the first suspect's to one past the last's.
        let column_of = |floor: FloorId| u32::from(self.floors[floor].coords[0]);
        let mut firsts = Vec::new();
        for (&floor, number) in suspects.iter().zip(0..) {
            firsts.resize((column_of(floor) - column_of(first)) as usize + 1, number);
        }
        let first_from = |column: u32| {
            firsts
                .get(column.saturating_sub(column_of(first)) as usize)
                .map_or(suspects.len() as u32, |&first| first)
        };
        // Each slice is a face, its greatest height in this row, and the suspects that it may be over.
        let mut slices = Vec::<(Face, f64, Range<u32>)>::new();
        let shapes = &mut scratch.shapes;
        for face in faces.filter(|face| face.corners.heights().1 > lowest) {
            shapes.forget_since(0);
            let slice = shapes.add_in_row(face.corners, row);
            let Measures { extent, heights: (_, top), .. } = shapes[slice].measure();
            let columns = touched((extent.low.x, extent.high.x + EPSILON), self.floors.frame.columns);
            slices.push((face, top, first_from(columns.start)..first_from(columns.end)));
        }
        self.spend(slices.iter().map(|slice| slice.2.len()).sum(), &mut scratch.work)?;
        let over = Csr::from_ranges(suspects.len(), slices.iter().map(|slice| slice.2.clone()));
        let mut above = Vec::new();
        for (&floor, number) in suspects.iter().zip(0..).filter(|&(_, number)| !over.get(number).is_empty()) {
            let lowest = self.outlines.heights(floor)[0] + self.build.max_step;
            let own = over.get(number).iter().map(|&slice| &slices[slice as usize]);
            above.clear();
            above.extend(own.filter(|slice| slice.1 > lowest).map(|slice| slice.0));
            if above.iter().any(|face| self.shells[face.shell].is_solid()) {
                losses.extend(self.loss(floor, &above, scratch)?);
            }
        }
        Ok(())
    }

    /// Counts work, which is reported a good deal at a time.
    fn spend(&self, tests: usize, work: &mut usize) -> Result<(), Error> {
        *work += TEST_WORK * tests;
        if *work > 1 << 16 { self.context.spend(std::mem::take(work)) } else { Ok(()) }
    }

    /// Returns what a floor loses, if anything. `above` are the faces that may be over it.
    fn loss(&self, floor: FloorId, above: &[Face], scratch: &mut Scratch) -> Result<Option<Loss>, Error> {
        let solid_at = |at: Vec2| {
            let point = Vec3::above(at, self.floors.height_at(floor, at));
            solid_round(Vec3 { z: point.z + self.probe_height(), ..point }, above).map(|shell| (shell, point))
        };
        let whole = |(shell, point)| Loss { floor, shell, point, area: 1.0, remainder: None };
        if self.outlines.is_plain(floor) {
            return Ok(solid_at(self.floors[floor].cell().centre()).map(whole));
        }
        let pieces = self.pieces(floor, above, scratch)?;
        self.spend(pieces.len() * above.len(), &mut scratch.work)?;
        let shapes = &mut scratch.shapes;
        let old_hull = self.outlines.hull(floor);
        let (mut inside, mut outside) = (Polygons::new(), Polygons::new());
        let mut first = None;
        let mut area = 0.0;
        for piece in pieces {
            let corners = &shapes[piece];
            let share = 1.0 / corners.len() as f64;
            let middle = corners.iter().fold(Vec2::default(), |sum, at| sum.along(at.plan(), share));
            // What is off the ground counts only where it may yet be filled as a crack.
            let is_ground = old_hull.is_none_or(|hull| hull.holds(middle));
            if !is_ground && self.outlines.is_walled(floor) {
                continue;
            }
            let found = solid_at(middle);
            inside.extend(found.map(|_| piece));
            if is_ground && found.is_some() {
                first = first.or(found);
                area += corners.area();
            } else if is_ground {
                outside.push(piece);
            }
        }
        let Some(first) = first else { return Ok(None) };
        let hull = if let [only] = outside[..] { only } else { shapes.hull(outside.into_iter()) };
        let remainder = shapes.with_area(hull).map(|hull| {
            // A smaller hull needs fewer barriers than blocks do, but would stop a floor's cracks from being filled.
            let hull = if old_hull.is_none() { shapes[hull].to_vec() } else { Vec::new() };
            inside.retain(|piece| !hull.separates(&shapes[*piece]));
            let block = |piece| {
                let block = widened(piece, shapes);
                shapes[block].to_vec()
            };
            Remainder { blocks: inside.into_iter().map(block).collect(), hull }
        });
        Ok(Some(Loss { area, remainder, ..whole(first) }))
    }

    /// Returns the lines across a floor's cell at which a shell may begin or end.
    fn borders(&self, floor: FloorId, above: &[Face], work: &mut usize) -> Result<Edges, Error> {
        let own = &self.floors[floor];
        let cell = square(own.cell());
        let is_near = |&(a, b): &(Vec2, Vec2)| boxes_touch(Extent::around(&[a, b]), cell.extent());
        let mut sides = SmallVec::<[((Vec2, Vec2), bool, usize); 16]>::new();
        for &Face { corners, shell } in above {
            sides.extend(corners.edges().filter(is_near).map(|edge| (edge, corners.area() > 0.0, shell)));
        }
        let facets = if own.is(mark::UNEVEN) { self.floors.uneven.get(own.facets) } else { &[own.facets] };
        self.spend(sides.len() * sides.len() / 4 + above.len() * facets.len(), work)?;
        // An edge between two faces of one shell that both point up, or both down, is no part of its silhouette.
        let is_inner =
            |&((a, b), is_up, shell): &((Vec2, Vec2), bool, usize)| sides.contains(&((b, a), is_up, shell));
        let mut borders = Edges::from_iter(sides.iter().filter(|side| !is_inner(side)).map(|side| side.0));
        let top = self.outlines.heights(floor)[1] + self.probe_height();
        for Face { corners, .. } in above.iter().filter(|face| face.corners.heights().0 <= top) {
            for facet in facets.iter().map(|&facet| &self.floors.facets[facet as usize]) {
                let rises = corners.map(|at| at.z - facet.height_at(at.plan()) - self.probe_height());
                let sides = [(0, 1), (1, 2), (2, 0)].into_iter();
                let mut crossings =
                    sides.filter(|&(a, b)| (rises[a] > 0.0) != (rises[b] > 0.0)).map(|(a, b)| {
                        corners[a].along(corners[a].to(corners[b]), rises[a] / (rises[a] - rises[b])).plan()
                    });
                borders.extend(crossings.next().zip(crossings.next()).filter(is_near));
            }
        }
        Ok(borders)
    }

    /// Cuts a floor's cell into convex pieces that no border and no edge of its hull passes through, as a binary space
    /// partition does.
    fn pieces(&self, floor: FloorId, above: &[Face], scratch: &mut Scratch) -> Result<Polygons, Error> {
        let Scratch { shapes, work } = scratch;
        let cell = self.floors[floor].cell();
        let mut edges = self.borders(floor, above, work)?;
        edges.extend(self.outlines.hull(floor).unwrap_or_default().inner_edges(cell));
        shapes.forget_since(0);
        // The longest go first, since a short edge gives its line only roughly.
        let squared = |&(a, b): &(Vec2, Vec2)| a.to(b).dot(a.to(b));
        edges.sort_by(|a, b| squared(b).total_cmp(&squared(a)));
        let mut pieces: Polygons = smallvec![shapes.add(&square(cell))];
        for ((a, b), line) in edges.into_iter().filter_map(|edge| Some((edge, HalfPlane::of(edge)?))) {
            self.spend(pieces.len(), work)?;
            for index in 0..pieces.len() {
                let piece = pieces[index];
                let (least, most) = span(shapes[piece].iter().map(|at| line.depth(at.plan())));
                let is_beside = || pieces.len() > 1 && shapes[piece].separates(&[a.into(), b.into()]);
                if least < -EPSILON && most > EPSILON && !is_beside() {
                    pieces[index] = shapes.keep(piece, |at| line.depth(at.plan()));
                    pieces.push(shapes.keep(piece, |at| -line.depth(at.plan())));
                }
            }
        }
        Ok(pieces)
    }
}

/// Returns a piece, grown by a few thousandths of a cell at most if it is a sliver, which as a block would be only a line.
fn widened(piece: ShapeId, shapes: &mut Shapes) -> ShapeId {
    let Measures { area, extent, .. } = shapes[piece].measure();
    if area > SLIVER {
        return piece;
    }
    let by = SLIVER / extent.low.distance(extent.high).max(SLIVER.sqrt());
    let round = |at: &Vec3| {
        [(by, 0.0), (0.0, by), (-by, 0.0), (0.0, -by)].map(|(x, y)| Vec3::new(at.x + x, at.y + y, 0.0))
    };
    let points = Vec::from_iter(shapes[piece].iter().flat_map(round));
    let points = shapes.add(&points);
    shapes.hull([points].into_iter())
}
