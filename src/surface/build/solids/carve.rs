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
use crate::geom::{Cell, Extent, Vec2, Vec3};
use crate::scene::Build;
use crate::sort::SharedSort;
use crate::surface::build::context::BuildContext;
use crate::surface::build::outlines::{Outlines, remove_floors};
use crate::surface::build::rasterise::column::HEIGHT_TOLERANCE;
use crate::surface::build::rasterise::row::touched;
use crate::surface::geometry::clip::{ShapeId, Shapes};
use crate::surface::geometry::convex::{
    Convex, EPSILON, HalfPlane, Measures, SLIVER, boxes_touch, span, square,
};
use crate::surface::geometry::csr::Csr;
use crate::surface::heightfield::{FloorId, Heightfield};

/// A thread takes this many rows at a time.
const CHUNK_ROWS: usize = 8;
/// Testing a face against a point, or a piece against an edge, costs this much in units of `max_drawing_work`.
const TEST_WORK: usize = 2;

type Edges = SmallVec<[(Vec2, Vec2); 16]>;
type Polygons = SmallVec<[ShapeId; 8]>;

/// The ground that one floor loses.
pub struct Loss {
    floor: FloorId,
    pub cell: Cell,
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
    floors: &mut Heightfield,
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
    floors.covered.shared_sort_by_key(|(cell, _)| (cell.y, cell.x));
    // Each cell's floors move down by the number that are removed from the cells before it.
    let mut end = floors.firsts.len();
    for (before, &floor) in removed.iter().enumerate().rev() {
        let start = floors.cells.index(floors[floor].cell()) + 1;
        floors.firsts[start..end].iter_mut().for_each(|first| *first -= before as FloorId + 1);
        end = start;
    }
    context.join(|| remove_floors(&mut floors.all, &removed), || outlines.remove(&removed));
    Ok(losses)
}

struct Carver<'a> {
    shells: &'a [Shell],
    floors: &'a Heightfield,
    outlines: &'a Outlines,
    build: Build,
    context: &'a BuildContext<'a>,
}

impl Carver<'_> {
    fn losses(&self) -> Result<Vec<Loss>, Error> {
        let window = self.floors.cells;
        let mut is_suspect = vec![false; self.floors.all.len()];
        let mut faces = Vec::new();
        let mut has_suspects = false;
        for (number, shell) in self.shells.iter().enumerate() {
            if !shell.is_solid() || self.mark_suspects(shell, &mut is_suspect)? {
                has_suspects |= shell.is_solid();
                faces.extend(shell.triangles.iter().map(|corners| Face { shell: number, corners }));
            }
        }
        if !has_suspects {
            return Ok(Vec::new());
        }
        let rows = |face: &Face| touched(span(face.corners.iter().map(|at| at.y)), window.rows());
        let by_row = Csr::from_ranges(window.rows().len(), faces.iter().map(rows));
        let chunks = self.context.map_chunks(window.rows().len(), CHUNK_ROWS, |rows| {
            let mut losses = Vec::new();
            let mut scratch = Scratch::default();
            for row in rows.filter(|&row| !by_row.get(row as u32).is_empty()) {
                let faces = by_row.get(row as u32).iter().map(|&face| faces[face as usize]);
                self.carve_row((window.low.y + row as i32, &is_suspect), faces, &mut scratch, &mut losses)?;
            }
            self.context.spend(scratch.work).map(|()| losses)
        })?;
        Ok(chunks.into_iter().flatten().collect())
    }

    /// Returns the floors of a cell that may be in a shell, to judge by its heights.
    fn floors_within(&self, shell: &Shell, cell: Cell) -> Range<FloorId> {
        let (bottom, top) = shell.bounds.heights;
        // The rasteriser has cut away the ground that a solid's top leaves no headroom.
        let clear = if shell.is_solid() { self.build.height - 2.0 * HEIGHT_TOLERANCE } else { 0.0 };
        let (low, high) = (bottom - self.probe_height(), top - clear);
        if low <= high { self.outlines.between(self.floors.in_cell(cell), low, high) } else { 0..0 }
    }

    /// Marks the floors that may be in a solid, to judge by its bounds, and returns whether there are any.
    fn mark_suspects(&self, shell: &Shell, is_suspect: &mut [bool]) -> Result<bool, Error> {
        let (Extent { low, high }, window) = (shell.bounds.extent, self.floors.cells);
        let (columns, rows) =
            (touched((low.x, high.x), window.columns()), touched((low.y, high.y), window.rows()));
        let mut has_any = false;
        for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
            for floor in self.floors_within(shell, window.low.offset(x as i32, y as i32)) {
                (is_suspect[floor as usize], has_any) = (true, true);
            }
        }
        // A look at a cell's heights is much quicker than a unit of work.
        self.context.spend(columns.len() * rows.len() / 8).map(|()| has_any)
    }

    /// Returns how far above the ground a point is judged, in world units.
    fn probe_height(&self) -> f64 {
        self.build.max_step + 2.0 * HEIGHT_TOLERANCE
    }

    /// Adds the losses of the suspects in one row. `faces` are those that cross the row, in the order of their shells.
    fn carve_row<'f>(
        &self,
        (row, is_suspect): (i32, &[bool]),
        faces: impl Iterator<Item = Face<'f>>,
        scratch: &mut Scratch,
        losses: &mut Vec<Loss>,
    ) -> Result<(), Error> {
        let window = self.floors.cells;
        let floors = self.floors.in_row(row, window.columns());
        if !is_suspect[floors.start as usize..floors.end as usize].contains(&true) {
            return Ok(());
        }
        // Each pair is a suspect, counted from the row's first floor, and a face that may be over it.
        let (faces, mut pairs) = (Vec::from_iter(faces), Vec::new());
        for (face, number) in faces.iter().zip(0..) {
            scratch.shapes.forget_since(0);
            let slice = scratch.shapes.add_in_row(face.corners, row);
            let Measures { extent, heights: (_, top), .. } = scratch.shapes[slice].measure();
            let (columns, known) =
                (touched((extent.low.x, extent.high.x + EPSILON), window.columns()), pairs.len());
            let cells = columns.clone().map(|column| Cell::new(window.low.x + column as i32, row));
            let under =
                cells.flat_map(|cell| self.floors_within(&self.shells[face.shell], cell)).filter(|&floor| {
                    is_suspect[floor as usize] && top > self.outlines.heights(floor)[0] + self.build.max_step
                });
            pairs.extend(under.map(|floor| (floor - floors.start, number)));
            self.spend(columns.len() / 8 + pairs.len() - known, &mut scratch.work)?;
        }
        let over = Csr::from_pairs(floors.len(), pairs.iter().copied());
        let mut above = Vec::new();
        for (floor, number) in floors.zip(0..) {
            above.clear();
            above.extend(over.get(number).iter().map(|&face| faces[face as usize]));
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
        let whole = |(shell, point)| Loss {
            floor,
            cell: self.floors[floor].cell(),
            shell,
            point,
            area: 1.0,
            remainder: None,
        };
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
        let facets = self.floors.facet_numbers(floor);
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
        edges.shared_sort_by(|a, b| squared(b).total_cmp(&squared(a)));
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
