//! Ground drawn as polygons, judged by brute force and by a visibility graph, with none of the product's code.

use fastrand::Rng;
use footpath::proto::{Movement, RouteResponse};
use serde_json::{Value, json};

use super::{Xy, outline, with};

/// The oracle's routes keep this far from corners, and so pass through no point where walls touch.
const OFFSET: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Piece {
    pub points: Vec<Xy>,
    /// The factor of its terrain, which is named after that. `None` for a wall.
    pub factor: Option<f64>,
}

/// Later pieces cover earlier ones.
#[derive(Clone, Debug)]
pub struct Shapes(pub Vec<Piece>);

pub fn distance(a: Xy, b: Xy) -> f64 {
    (a.0 - b.0).hypot(a.1 - b.1)
}

pub fn between(a: Xy, b: Xy, share: f64) -> Xy {
    (a.0 + (b.0 - a.0) * share, a.1 + (b.1 - a.1) * share)
}

/// Returns a point as a game holds it, in 32-bit floats.
pub fn rounded((x, y): Xy) -> Xy {
    (f64::from(x as f32), f64::from(y as f32))
}

pub fn toward(from: Xy, angle: f64, length: f64) -> Xy {
    (from.0 + length * angle.cos(), from.1 + length * angle.sin())
}

pub fn nearest_on((a, b): (Xy, Xy), point: Xy) -> Xy {
    between(
        a,
        b,
        (((point.0 - a.0) * (b.0 - a.0) + (point.1 - a.1) * (b.1 - a.1)) / distance(a, b).powi(2))
            .clamp(0.0, 1.0),
    )
}

/// The share of the way from `a` to `b` at which it meets an edge.
fn meeting(a: Xy, b: Xy, (c, d): (Xy, Xy)) -> Option<f64> {
    let cross = |u: Xy, v: Xy| u.0 * v.1 - u.1 * v.0;
    let (way, edge, gap) = ((b.0 - a.0, b.1 - a.1), (d.0 - c.0, d.1 - c.1), (c.0 - a.0, c.1 - a.1));
    let (own, other) = (cross(gap, edge) / cross(way, edge), cross(gap, way) / cross(way, edge));
    ((0.0..=1.0).contains(&own) && (-1e-12..=1.0 + 1e-12).contains(&other)).then_some(own)
}

impl Piece {
    pub fn rect((x, y): Xy, (width, height): Xy, factor: Option<f64>) -> Self {
        Self { points: vec![(x, y), (x + width, y), (x + width, y + height), (x, y + height)], factor }
    }

    fn edges(&self) -> impl Iterator<Item = (Xy, Xy)> {
        self.points.iter().copied().zip(self.points.iter().copied().cycle().skip(1))
    }

    fn holds(&self, (x, y): Xy) -> bool {
        self.edges()
            .filter(|(a, b)| (a.1 > y) != (b.1 > y) && x < a.0 + (b.0 - a.0) * (y - a.1) / (b.1 - a.1))
            .count()
            % 2
            == 1
    }
}

impl Shapes {
    /// Corners lie on whole numbers up to about 12, so that edges often touch, overlap and line up.
    pub fn random(random: &mut Rng, factors: &[f64]) -> Self {
        let mut pieces = vec![Piece::rect((0.0, 0.0), (12.0, 12.0), Some(1.0)); random.usize(0..=1)];
        let (grounds, walls) = (random.usize(2..8), random.usize(0..9));
        for index in 0..grounds + walls {
            let (factor, largest) =
                if index < grounds { (random.choice(factors).copied(), 8) } else { (None, 4) };
            let corner = (f64::from(random.u8(0..10)), f64::from(random.u8(0..10)));
            let mut piece = Piece::rect(
                corner,
                (f64::from(random.u8(1..=largest)), f64::from(random.u8(1..=largest))),
                factor,
            );
            match random.u8(0..5) {
                0 => _ = piece.points.remove(random.usize(0..4)),
                1 => piece.points[2].1 += 2.0,
                2 => piece.points.insert(3, (corner.0 + 0.5, corner.1 + 0.5)),
                _ => {}
            }
            if random.bool() {
                piece.points.reverse();
            }
            pieces.push(piece);
        }
        Self(pieces)
    }

    pub fn mapped(&self, map: impl Fn(Xy) -> Xy) -> Self {
        Self(
            self.0
                .iter()
                .map(|piece| Piece { points: piece.points.iter().copied().map(&map).collect(), ..*piece })
                .collect(),
        )
    }

    /// Walls must come last.
    pub fn scene(&self, profile: Value) -> Value {
        let shape = |piece: &Piece| json!({"polygon": outline(&piece.points), "terrain": piece.factor.map_or(String::new(), |factor| factor.to_string())});
        let list = |is_ground: bool| {
            self.0.iter().filter(|piece| piece.factor.is_some() == is_ground).map(shape).collect::<Vec<_>>()
        };
        let costs: serde_json::Map<_, _> = self
            .0
            .iter()
            .filter_map(|piece| Some((piece.factor?.to_string(), json!(piece.factor?))))
            .collect();
        json!({
            "kind": "walk_boxes",
            "variants": {"default": {"walkable": list(true), "blocked": list(false)}},
            "profiles": {"default": with(json!({"terrain_costs": costs}), profile)},
        })
    }

    pub fn edges(&self) -> impl Iterator<Item = (Xy, Xy)> {
        self.0.iter().flat_map(Piece::edges)
    }

    pub fn factor_at(&self, point: Xy) -> Option<f64> {
        self.0.iter().rfind(|piece| piece.holds(point))?.factor
    }

    /// The factors at points all round one.
    pub fn around(&self, point: Xy, radius: f64) -> impl Iterator<Item = Option<f64>> {
        (0..72).map(move |step| {
            self.factor_at(toward(point, 0.01 + f64::from(step) * std::f64::consts::TAU / 72.0, radius))
        })
    }

    /// A point well inside the ground, often on whole or half numbers.
    pub fn random_point(&self, random: &mut Rng) -> Option<Xy> {
        let parts = f64::from([1_u16, 2, 1000][random.usize(0..3)]);
        let mut number = || (random.f64() * 14.0 * parts).round() / parts;
        (0..50).map(|_| (number(), number())).find(|&point| {
            [1e-4, 1e-6].iter().all(|&radius| self.around(point, radius).all(|factor| factor.is_some()))
        })
    }

    /// `None` if it leaves the ground. It may stray by `leeway` to whichever side suits it.
    pub fn cost(&self, a: Xy, b: Xy, leeway: f64) -> Option<f64> {
        let mut shares: Vec<f64> =
            self.edges().filter_map(|edge| meeting(a, b, edge)).chain([0.0, 1.0]).collect();
        shares.sort_by(f64::total_cmp);
        let (length, across) = (distance(a, b), (b.1 - a.1).atan2(b.0 - a.0) + std::f64::consts::FRAC_PI_2);
        let parts = shares
            .windows(2)
            .filter(|ends| (ends[1] - ends[0]) * length > 1e-13 + 10.0 * leeway)
            .map(|ends| {
                let middle = between(a, b, ends[0] + (ends[1] - ends[0]) * 0.47);
                let sides = [leeway, -leeway].into_iter().take(if leeway == 0.0 { 1 } else { 2 });
                Some(
                    sides
                        .filter_map(|shift| self.factor_at(toward(middle, across, shift)))
                        .reduce(f64::min)?
                        * (ends[1] - ends[0])
                        * length,
                )
            });
        parts.sum()
    }

    /// Gives the cost of its walks.
    #[track_caller]
    pub fn assert_inside(&self, route: &RouteResponse) -> f64 {
        let walks = route.waypoints.windows(2).filter(|leg| leg[1].movement() != Movement::Link);
        walks
            .map(|leg| {
                self.cost((leg[0].x, leg[0].y), (leg[1].x, leg[1].y), 1e-6)
                    .unwrap_or_else(|| panic!("{leg:?} leaves {self:?}"))
            })
            .sum()
    }

    /// Points just off each place where two edges meet and a wall or another terrain is near. With a `spacing`, also
    /// points along each border between terrains.
    pub fn turning_points(&self, spacing: Option<f64>) -> Vec<Xy> {
        let mut places: Vec<Xy> = self
            .edges()
            .flat_map(|(a, b)| {
                self.edges()
                    .filter_map(move |edge| meeting(a, b, edge))
                    .chain([0.0])
                    .map(move |share| between(a, b, share))
            })
            .collect();
        places.sort_by_key(|place| ((place.0 * 1e7).round() as i64, (place.1 * 1e7).round() as i64));
        places.dedup_by(|a, b| distance(*a, *b) < 1e-7);
        let mut points = Vec::new();
        for place in places {
            let factors: Vec<_> = self.around(place, OFFSET).collect();
            let ground = factors.iter().flatten().count();
            if ground >= 36 && factors.iter().any(|factor| *factor != factors[0]) {
                let angles = (0..5).map(|step| {
                    place.0 + 0.3 * place.1 + f64::from(step) * std::f64::consts::TAU / 5.0 + 0.3
                });
                points.extend(angles.map(|angle| toward(place, angle, OFFSET)));
            }
        }
        for ((a, b), spacing) in self.edges().zip(spacing.into_iter().cycle()) {
            let (count, across) = ((distance(a, b) / spacing) as u32, (b.1 - a.1).atan2(b.0 - a.0) + 1.5);
            for step in 1..count {
                let sides = [OFFSET, -OFFSET]
                    .map(|shift| toward(between(a, b, f64::from(step) / f64::from(count)), across, shift));
                if let [Some(left), Some(right)] = sides.map(|side| self.factor_at(side))
                    && left != right
                {
                    points.push(sides[usize::from(right < left)]);
                }
            }
        }
        points.retain(|&point| self.factor_at(point).is_some());
        points
    }

    /// The least cost to any of the goals, turning only at `points`. A link is its entry, its exit and its cost.
    pub fn cheapest(&self, start: Xy, goals: &[Xy], points: &[Xy], links: &[(Xy, Xy, f64)]) -> Option<f64> {
        // Moved a little, so that no straight line joins two of them through a point where walls touch.
        let ends = [start]
            .into_iter()
            .chain(goals.iter().copied())
            .chain(links.iter().flat_map(|link| [link.0, link.1]));
        let nodes: Vec<Xy> = ends
            .zip(1..)
            .map(|(end, index)| toward(end, f64::from(index), 1e-7))
            .chain(points.iter().copied())
            .collect();
        let (mut costs, mut is_done) = (vec![f64::INFINITY; nodes.len()], vec![false; nodes.len()]);
        let least = self.0.iter().filter_map(|piece| piece.factor).fold(f64::INFINITY, f64::min);
        costs[0] = 0.0;
        loop {
            let node = (0..nodes.len())
                .filter(|&node| !is_done[node] && costs[node].is_finite())
                .min_by(|&a, &b| costs[a].total_cmp(&costs[b]))?;
            if (1..=goals.len()).contains(&node) {
                return Some(costs[node]);
            }
            is_done[node] = true;
            if let Some(link) = node
                .checked_sub(1 + goals.len())
                .filter(|end| end % 2 == 0)
                .and_then(|end| links.get(end / 2))
            {
                costs[node + 1] = costs[node + 1].min(costs[node] + link.2);
            }
            for other in (0..nodes.len()).filter(|&other| !is_done[other]) {
                if costs[node] + least * distance(nodes[node], nodes[other]) < costs[other] - 1e-7 {
                    costs[other] = costs[other].min(
                        costs[node] + self.cost(nodes[node], nodes[other], 0.0).unwrap_or(f64::INFINITY),
                    );
                }
            }
        }
    }
}
