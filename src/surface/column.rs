//! Finds the floors of one cell, from the parts that touch it.
//!
//! What covers a facet too closely is cut out of it. The pieces that are left join into floors wherever
//! their heights are within a step.

use smallvec::SmallVec;

use super::convex::{Convex, HAIR, HalfPlane, SLIVER};
use super::parts::{Facet, Part, Parts, section};
use super::workshop::Workshop;
use crate::error::Error;
use crate::geom::{Cell, Extent, Vec2, Vec3};
use crate::grid::Rules;
use crate::scene::{Build, Terrain};

/// In world units: by how much a height may be past a limit.
pub const HEIGHT_TOLERANCE: f64 = 1e-6;
/// In world units. Facets that are this close all over a cell are one plane there.
const SAME_PLANE: f64 = 1e-9;

/// In cells: how far a wall may lean or stand back from the edge of the ground, and still be what ends it.
const NEAR_A_WALL: f64 = 0.1;

/// Up to this many parts, comparing each with each is not counted as work.
const FEW_PARTS: usize = 24;
/// In units of drawing work.
const COMPARISON_WORK: usize = 2;
const CUT_WORK: usize = 64;

/// A floor before it is joined to its neighbours.
pub struct Draft {
    /// The facets that it is made of, or one of them if they lie in a plane.
    pub facets: SmallVec<[u32; 4]>,
    /// If there are any, these stand in for them. Where something has cut a crack in a facet, that facet must not
    /// give the height.
    pub cut_facets: Vec<Facet>,
    /// At the cell's centre, or nearest to it.
    pub terrain: Terrain,
    /// Whether the profile can enter none of it.
    pub is_barred: bool,
    pub outline: Option<Box<Outline>>,
}

/// What keeps a floor from being the whole of its cell.
pub struct Outline {
    /// Round its ground, if that leaves some of the cell out.
    pub hull: Option<Convex>,
    /// What is in the way, each with whether a jump clears it.
    pub blocks: Vec<(Convex, bool)>,
}

/// What of a part is in the cell. Of a wall only the heights are kept.
struct Fragment<'a> {
    number: u32,
    part: Part<'a>,
    shape: Convex,
    extent: Extent,
    low: f64,
    high: f64,
}

/// Ground with headroom.
struct Piece {
    facet: u32,
    is_cut: bool,
    shape: Convex,
    low: f64,
    high: f64,
}

/// The space over some ground that must be empty.
#[derive(Clone, Copy)]
struct Band<'a> {
    /// The heights are from this plane, or else from zero.
    over: Option<&'a Facet>,
    from: f64,
    to: f64,
}

impl Band<'_> {
    fn trim(self, shape: &mut Convex) {
        let rise = |at: Vec3| at.z - self.over.map_or(0.0, |facet| facet.height_at(at.plan()));
        shape.keep(|at| rise(at) - self.from);
        shape.keep(|at| self.to - rise(at));
    }
}

pub struct Surveyor<'a> {
    parts: &'a Parts,
    rules: &'a Rules,
    build: Build,
    workshop: &'a Workshop<'a>,
    cell: Cell,
    fragments: Vec<Fragment<'a>>,
    pieces: Vec<Piece>,
}

impl<'a> Surveyor<'a> {
    pub fn new(parts: &'a Parts, rules: &'a Rules, build: Build, workshop: &'a Workshop<'a>) -> Self {
        Self {
            parts,
            rules,
            build,
            workshop,
            cell: Cell::new(0, 0),
            fragments: Vec::new(),
            pieces: Vec::new(),
        }
    }

    /// Adds the cell's floors, upward. `numbers` are those of the parts that may touch it, in order.
    pub fn survey(&mut self, cell: Cell, numbers: &[u32], drafts: &mut Vec<Draft>) -> Result<(), Error> {
        let Some(Part::Ground(first)) = numbers.first().map(|&number| self.parts.get(number)) else {
            return Ok(());
        };
        if numbers.len() == 1 && Convex::square(cell).0.iter().all(|corner| first.contains(corner.plan())) {
            let (terrain, is_barred) = (first.terrain, !self.rules.of(first.terrain).can_enter);
            drafts.push(Draft {
                facets: SmallVec::from_slice(numbers),
                cut_facets: Vec::new(),
                terrain,
                is_barred,
                outline: None,
            });
            return Ok(());
        }
        if numbers.len() > FEW_PARTS {
            self.workshop.spend(COMPARISON_WORK * numbers.len() * numbers.len())?;
        }
        self.cell = cell;
        self.gather(numbers);
        self.pieces.clear();
        for index in 0..self.fragments.len() {
            self.expose(index)?;
        }
        self.pieces.sort_by(|a, b| a.low.total_cmp(&b.low));
        let mut rest = &self.pieces[..];
        while let Some(lowest) = rest.first() {
            let mut top = lowest.high;
            let is_apart = |piece: &Piece| {
                let gap = piece.low - top;
                top = top.max(piece.high);
                gap > self.build.max_step + HEIGHT_TOLERANCE
            };
            let floor;
            (floor, rest) = rest.split_at(rest.iter().position(is_apart).unwrap_or(rest.len()));
            drafts.push(self.draft(floor)?);
        }
        Ok(())
    }

    fn gather(&mut self, numbers: &[u32]) {
        self.fragments.clear();
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for &number in numbers {
            let part = self.parts.get(number);
            let mut shape = Convex(SmallVec::from_slice(part.corners()));
            let (mut low, mut high) = shape.heights();
            let is_ground = matches!(part, Part::Ground(_));
            if !is_ground && (high < lowest || low > highest + self.build.height) {
                continue;
            }
            if !matches!(part, Part::Wall(_)) {
                shape.keep_in(self.cell);
                (low, high) = shape.heights();
            }
            if is_ground {
                (lowest, highest) = (lowest.min(low), highest.max(high));
            }
            if !shape.is_empty() {
                self.fragments.push(Fragment { number, part, extent: shape.extent(), shape, low, high });
            }
        }
    }

    /// As seen from above, what of a fragment is in a band.
    fn shadow(&self, fragment: &Fragment, band: Band) -> Convex {
        if let Part::Wall(corners) = fragment.part {
            let mut shadow = section(corners, |face| band.trim(face));
            shadow.keep_in(self.cell);
            return shadow;
        }
        let mut shadow = fragment.shape.clone();
        band.trim(&mut shadow);
        shadow
    }

    /// How far above the ground a part must reach to be in the way.
    fn clearable(&self, part: Part) -> f64 {
        HEIGHT_TOLERANCE + if let Part::Wall(_) = part { 0.0 } else { self.build.max_step }
    }

    fn headroom(&self) -> f64 {
        self.build.height - HEIGHT_TOLERANCE
    }

    fn expose(&mut self, index: usize) -> Result<(), Error> {
        let own = &self.fragments[index];
        let Part::Ground(facet) = own.part else { return Ok(()) };
        let Some(whole) = own.shape.clone().solid() else { return Ok(()) };
        let (area, mut left, mut cuts) = (whole.area(), vec![whole], 0);
        for other in &self.fragments {
            let from = match other.part {
                Part::Ground(_) if other.number > own.number => -HEIGHT_TOLERANCE,
                Part::Ground(_) | Part::Slope(_) => HEIGHT_TOLERANCE,
                part => self.clearable(part),
            };
            let is_near = other.high >= own.low + from && other.low <= own.high + self.headroom();
            if !is_near || other.number == own.number || !other.extent.grown(-HAIR).meets(own.extent) {
                continue;
            }
            if let Some(shadow) =
                self.shadow(other, Band { over: Some(facet), from, to: self.headroom() }).solid()
            {
                cuts += left.len();
                std::mem::take(&mut left).into_iter().for_each(|piece| piece.subtract(&shadow, &mut left));
            }
            if cuts > FEW_PARTS {
                self.workshop.spend(CUT_WORK * std::mem::take(&mut cuts))?;
            }
        }
        let facet = own.number;
        self.pieces.extend(left.into_iter().map(|shape| {
            let (low, high) = shape.heights();
            Piece { facet, is_cut: shape.area() < area, shape, low, high }
        }));
        Ok(())
    }

    fn facet(&self, piece: &Piece) -> &'a Facet {
        &self.parts.facets[piece.facet as usize]
    }

    fn draft(&self, pieces: &[Piece]) -> Result<Draft, Error> {
        let (first, centre) = (self.facet(&pieces[0]), self.cell.centre());
        let is_in_plane = |piece: &Piece| {
            let (facet, tilt) = (self.facet(piece), first.slope.distance(self.facet(piece).slope));
            (facet.height_at(centre) - first.height_at(centre)).abs() + tilt <= SAME_PLANE
        };
        let mut facets: SmallVec<[u32; 4]> = pieces.iter().map(|piece| piece.facet).collect();
        facets.sort_unstable();
        facets.dedup();
        let plane = pieces.iter().all(is_in_plane).then_some(first);
        let mut blocks = match plane {
            Some(plane) => self.blocks_over_plane(plane, pieces, &facets),
            None => self.blocks_over_pieces(pieces)?,
        };
        facets.truncate(if plane.is_some() { 1 } else { facets.len() });

        let is_whole = pieces.iter().map(|piece| piece.shape.area()).sum::<f64>() >= 1.0 - SLIVER;
        if !is_whole
            && !blocks.is_empty()
            && pieces.len().max(blocks.len()) <= FEW_PARTS
            && self.is_walled(pieces, &blocks)
        {
            let mut void = vec![Convex::square(self.cell)];
            for piece in pieces {
                std::mem::take(&mut void).into_iter().for_each(|part| part.subtract(&piece.shape, &mut void));
            }
            blocks.extend(void.into_iter().map(|part| (part, false)));
        }

        let rule = |piece: &Piece| self.rules.of(self.facet(piece).terrain);
        let is_barred = pieces.iter().all(|piece| !rule(piece).can_enter);
        let barred = pieces.iter().filter(|piece| !is_barred && !rule(piece).can_enter);
        blocks.extend(barred.map(|piece| (piece.shape.clone(), rule(piece).can_jump_over)));

        let hull =
            (!is_whole).then(|| Convex::hull(pieces.iter().flat_map(|piece| piece.shape.0.iter().copied())));
        let outline = (hull.is_some() || !blocks.is_empty()).then(|| Box::new(Outline { hull, blocks }));
        let has_cracks = plane.is_none() && !is_whole && pieces.iter().any(|piece| piece.is_cut);
        let cut_facets = pieces.iter().filter(|_| has_cracks).flat_map(|piece| {
            let (corners, facet) = (&piece.shape.0, *self.facet(piece));
            let fan = corners[1..]
                .windows(2)
                .map(move |pair| Facet { corners: [corners[0], pair[0], pair[1]], ..facet });
            fan.filter(|facet| Convex(SmallVec::from_slice(&facet.corners)).area() > HAIR * HAIR)
        });
        Ok(Draft {
            facets,
            cut_facets: cut_facets.collect(),
            terrain: self.terrain_at(centre, pieces),
            is_barred,
            outline,
        })
    }

    /// Whether the ground ends mostly at upright triangles. What lies behind them is then the inside of a wall, and no
    /// crack, however thin it is.
    fn is_walled(&self, pieces: &[Piece], blocks: &[(Convex, bool)]) -> bool {
        let upright = blocks
            .iter()
            .filter(|(block, _)| block.area().abs() <= NEAR_A_WALL)
            .filter_map(|(block, _)| block.ends());
        let upright: SmallVec<[(Vec2, Vec2); 8]> = upright.collect();
        let mut balance = 0.0;
        for (a, b) in pieces.iter().flat_map(|piece| piece.shape.edges()).filter(|_| !upright.is_empty()) {
            let Some(side) = HalfPlane::of(a, b) else { continue };
            let past = a.along(a.to(b), 0.5).along(side.inward, -SLIVER);
            if Cell::holding(past) == self.cell && !pieces.iter().any(|piece| piece.shape.contains(past)) {
                let is_at_wall =
                    upright.iter().any(|&(from, to)| past.distance(past.nearest_on(from, to)) <= NEAR_A_WALL);
                balance += if is_at_wall { a.distance(b) } else { -a.distance(b) };
            }
        }
        balance > 0.0
    }

    fn terrain_at(&self, point: Vec2, pieces: &[Piece]) -> Terrain {
        let first = self.facet(&pieces[0]).terrain;
        if pieces.iter().all(|piece| self.facet(piece).terrain == first) {
            return first;
        }
        // The top one there, as for the height.
        let rank = |piece: &Piece| {
            let depth = piece.shape.sides().map(|side| side.depth(point)).fold(0.0, f64::min);
            (depth.min(-1e-9), self.facet(piece).height_at(point), piece.facet)
        };
        let top = pieces.iter().max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        top.map_or(first, |piece| self.facet(piece).terrain)
    }

    fn blocks_over_plane(&self, plane: &Facet, pieces: &[Piece], own: &[u32]) -> Vec<(Convex, bool)> {
        // The lowest that the plane is anywhere in the cell is above this.
        let bottom = pieces[0].low - plane.slope.x.abs() - plane.slope.y.abs();
        let others = self.fragments.iter().filter(|other| {
            other.high >= bottom + self.clearable(other.part) && own.binary_search(&other.number).is_err()
        });
        let band = |other: &Fragment| Band {
            over: Some(plane),
            from: self.clearable(other.part),
            to: self.headroom(),
        };
        let shadows = others.map(|other| self.shadow(other, band(other)));
        shadows.filter(|shadow| !shadow.is_empty()).map(|shadow| (shadow, false)).collect()
    }

    /// What is too high for all the pieces is in the way throughout. The rest is so only where it touches a piece that
    /// it is too high for: the second step of a stair must not be judged from the floor beside it.
    fn blocks_over_pieces(&self, pieces: &[Piece]) -> Result<Vec<(Convex, bool)>, Error> {
        let (bottom, top) = (pieces[0].low, pieces.iter().map(|piece| piece.high).fold(f64::MIN, f64::max));
        let (mut blocks, to) = (Vec::new(), self.headroom());
        if pieces.len() > FEW_PARTS {
            self.workshop.spend(COMPARISON_WORK * pieces.len() * self.fragments.len())?;
        }
        for other in self.fragments.iter().filter(|other| other.low <= top + to) {
            let from = self.clearable(other.part);
            if other.high >= top + from {
                blocks.push(self.shadow(other, Band { over: None, from: top + from, to: bottom + to }));
            }
            let reach = other.extent.grown(HAIR);
            for piece in
                pieces.iter().filter(|piece| other.high >= piece.low + from && piece.facet != other.number)
            {
                if reach.meets(piece.shape.extent()) {
                    let mut shadow = self.shadow(other, Band { over: Some(self.facet(piece)), from, to });
                    piece.shape.sides().for_each(|side| shadow.keep(|at| side.depth(at.plan()) + HAIR));
                    blocks.push(shadow);
                }
            }
        }
        Ok(blocks.into_iter().filter(|block| !block.is_empty()).map(|block| (block, false)).collect())
    }
}
