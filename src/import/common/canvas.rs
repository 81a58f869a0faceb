//! Collects what selectors choose, in an editor's pixels, into a walk area.
//!
//! On a grid, tiles and ground become one mask. Walls that are objects stay shapes, so that a patch can remove them
//! and a thin one is warned of. So does whatever depends on a flag, and on walk boxes everything.

use std::collections::{BTreeMap, HashMap};

use super::level::{Diagnostics, Level, ReadOptions};
use crate::field::Field;
use crate::geom::{
    Extent, Frame, Geometry, SelfCrossing, Vec2, cells_to_cover, cells_within, find_self_crossing,
};
use crate::proto::{self, SceneKind, Selector, shape};
use crate::scene::{Mask, values};

/// This marks a cell of the map that no selector has chosen.
const UNCHOSEN: u8 = 0;
/// Comparing two edges of a polygon costs this many units of drawing work.
const COMPARISON_WORK: u64 = 16;

pub struct Canvas<'a> {
    options: ReadOptions<'a>,
    extent: Extent,
    /// The user's selectors come first, and the conventions follow.
    pub selectors: Vec<Selector>,
    /// For each selector, this holds how many shapes it has chosen on the map, and the mark that it writes in the
    /// mask.
    chosen: Vec<(usize, u8)>,
    legend: BTreeMap<String, String>,
    /// The mask has this frame, and begins at this column and row of the scene. Walk boxes have no mask.
    grid: Option<(Frame, [i32; 2])>,
    marks: Vec<u8>,
    /// The first list holds the walkable shapes, and the second the blocked ones.
    shapes: [Vec<proto::Shape>; 2],
    /// This finds the index of each rectangle that the next row of tiles could make taller. The key is its
    /// selector, and the bits of its left, right and bottom edges.
    growing: HashMap<(usize, [u64; 3]), usize>,
    work: u64,
    /// The polygons and lines in `shapes` have this many points in all.
    points: usize,
    /// This many walls took no cell of the mask.
    too_thin: usize,
    /// This many walls are lines that run between two rows or columns of cells, and take one of those.
    between_cells: usize,
    /// Some tiles fit the cells in size, but lie this far off them along an axis.
    offset: Option<f64>,
}

impl<'a> Canvas<'a> {
    /// Makes an empty canvas for a map that covers `extent`. `own_size` is the cell size if the scene sets none.
    pub fn new(
        options: ReadOptions<'a>,
        conventions: Vec<Selector>,
        extent: Extent,
        own_size: f64,
    ) -> Result<Self, String> {
        let selectors: Vec<Selector> = options.selectors.iter().cloned().chain(conventions).collect();
        let (mut legend, mut free_marks) =
            (BTreeMap::<&str, u8>::from([("", Mask::GROUND), ("ground", Mask::GROUND)]), Mask::free_marks());
        let mut chosen = Vec::new();
        for selector in &selectors {
            let mark = match legend.get(selector.terrain.as_str()) {
                _ if !selector.makes_ground() => Mask::BLOCKED,
                Some(&mark) => mark,
                None => {
                    free_marks.next().ok_or("the selectors have more terrains than a mask has characters")?
                }
            };
            legend.entry(&selector.terrain).or_insert(mark);
            chosen.push((0, mark));
        }
        let legend = legend.into_iter().filter(|&(_, mark)| mark != Mask::GROUND);
        let legend = legend.map(|(terrain, mark)| (char::from(mark).into(), terrain.to_owned())).collect();
        let grid = (options.scene.kind != SceneKind::WalkBoxes)
            .then(|| frame(options, extent, own_size))
            .transpose()?;
        let (marks, shapes, growing) =
            (vec![b' '; grid.map_or(0, |grid| grid.0.cell_count())], Default::default(), HashMap::new());
        let mut canvas = Self {
            options,
            extent,
            selectors,
            chosen,
            legend,
            grid,
            marks,
            shapes,
            growing,
            work: 0,
            points: 0,
            too_thin: 0,
            between_cells: 0,
            offset: None,
        };
        canvas.paint(&Geometry::Rect(extent), |_| UNCHOSEN);
        Ok(canvas)
    }

    /// Applies `change` to the mark of each cell under the geometry. Returns false if there is a mask and the
    /// geometry takes no cell of it.
    fn paint(&mut self, geometry: &Geometry, change: impl Fn(u8) -> u8) -> bool {
        let (Some((frame, _)), mut takes_any) = (&self.grid, false) else { return true };
        let Ok(()) = geometry.for_each_span(frame, |row, columns| {
            let row = &mut self.marks[row as usize * frame.columns as usize..];
            row[columns.start as usize..columns.end as usize]
                .iter_mut()
                .for_each(|mark| *mark = change(*mark));
            takes_any = true;
            Ok::<(), std::convert::Infallible>(())
        });
        takes_any
    }

    /// Counts units of drawing work, and fails once the total is past `max_drawing_work`.
    pub fn spend(&mut self, work: u64) -> Result<(), String> {
        let limit = self.options.limits.max_drawing_work;
        self.work = self.work.saturating_add(work);
        if self.work > limit {
            Err(Field::Root.past_limit("the work of drawing it", limit, "max_drawing_work").problem)
        } else {
            Ok(())
        }
    }

    /// Draws a grid of tiles, each of `size`, from `corner`. `choose` is given each tile's number, counted row
    /// after row, and returns the index of its selector.
    pub fn draw_cells(
        &mut self,
        corner: Vec2,
        size: Vec2,
        (columns, rows): (usize, usize),
        mut choose: impl FnMut(&mut Self, usize) -> Result<Option<usize>, String>,
    ) -> Result<(), String> {
        let at = |column: usize, row: usize| {
            Vec2::new(corner.x + column as f64 * size.x, corner.y + row as f64 * size.y)
        };
        let off_by =
            |length: f64| Some(length.rem_euclid(self.grid?.0.cell_size)).filter(|&rest| rest != 0.0);
        let offset = self
            .grid
            .filter(|_| off_by(size.x).or(off_by(size.y)).is_none())
            .and_then(|(frame, _)| off_by(corner.x - frame.origin.x).or(off_by(corner.y - frame.origin.y)));
        for row in (0..rows).filter(|_| columns > 0) {
            let (mut first, mut current) = (0, None);
            for column in 0..=columns {
                let selector = if column < columns { choose(self, row * columns + column)? } else { None };
                if selector != current {
                    if let Some(selector) = current {
                        self.offset = self.offset.or(offset);
                        self.draw(
                            selector,
                            Geometry::Rect(Extent { low: at(first, row), high: at(column, row + 1) }),
                            None,
                        )?;
                    }
                    (first, current) = (column, selector);
                }
            }
        }
        Ok(())
    }

    /// Draws a shape for the selector with this index. `name` is `None` for tiles, and for an object is its name,
    /// which may be empty.
    pub fn draw(&mut self, selector: usize, geometry: Geometry, name: Option<&str>) -> Result<(), String> {
        let Extent { low, high } = geometry.extent();
        let corners = if let Geometry::Polygon(points) | Geometry::Line(points) = &geometry {
            &points[..]
        } else {
            &[low, high]
        };
        for value in corners.iter().flat_map(|corner| [corner.x, corner.y]) {
            values::coordinate(value, &Field::Root, self.options.limits)
                .map_err(|fault| format!("its position: {}", fault.problem))?;
        }
        let limit = self.options.limits.max_outline_points;
        Field::Root
            .at_most(corners.len(), "points", limit, "max_outline_points")
            .map_err(|fault| fault.problem)?;
        self.chosen[selector].0 += usize::from(geometry.extent().meets(self.extent.grown(-1e-6)));
        let (mark, has_flag) = (self.chosen[selector].1, self.selectors[selector].has_flag());
        self.between_cells += usize::from(mark == Mask::BLOCKED && self.runs_between_cells(&geometry));
        let stays_a_shape = has_flag || self.grid.is_none() || (mark == Mask::BLOCKED && name.is_some());
        if stays_a_shape && !self.crosses_itself(&geometry)? {
            return self.keep(selector, geometry, name);
        }
        let Some((frame, _)) = self.grid.filter(|_| !has_flag) else {
            return Err("its polygon crosses itself; put its corners in order, or split it in two".to_owned());
        };
        self.spend(geometry.drawing_work(&frame, 16))?;
        let takes_any =
            self.paint(&geometry, |old| if old == Mask::BLOCKED || old == b' ' { old } else { mark });
        self.too_thin += usize::from(
            !takes_any && mark == Mask::BLOCKED && geometry.extent().grown(-1e-6).meets(self.extent),
        );
        Ok(())
    }

    /// Whether a line runs along the edges of the file's own cells. One who has set a cell size has chosen how much it takes.
    fn runs_between_cells(&self, geometry: &Geometry) -> bool {
        let (Geometry::Line(points), Some((frame, _)), None) =
            (geometry, self.grid, self.options.scene.cell_size)
        else {
            return false;
        };
        let is_on_edge =
            |a: f64, b: f64, cells: i32| a == b && a.fract() == 0.0 && (0.0..f64::from(cells)).contains(&a);
        points.windows(2).any(|leg| {
            let [a, b] = [leg[0], leg[1]].map(|point| frame.in_cells(point));
            is_on_edge(a.x, b.x, frame.columns) || is_on_edge(a.y, b.y, frame.rows)
        })
    }

    fn crosses_itself(&mut self, geometry: &Geometry) -> Result<bool, String> {
        let Geometry::Polygon(points) = geometry else { return Ok(false) };
        let allowed = self.options.limits.max_drawing_work / COMPARISON_WORK + 1;
        let mut left = allowed;
        let crossing = find_self_crossing(points, &mut left);
        self.spend((allowed - left) * COMPARISON_WORK).map(|()| crossing != SelfCrossing::None)
    }

    /// Adds the geometry as a shape, or joins a run of tiles to the rectangle above it.
    fn keep(&mut self, selector: usize, geometry: Geometry, name: Option<&str>) -> Result<(), String> {
        let (own, count) = (&self.selectors[selector], self.shapes[0].len() + self.shapes[1].len());
        let shapes = &mut self.shapes[usize::from(!own.makes_ground())];
        if let (Geometry::Rect(Extent { low, high }), None) = (&geometry, name) {
            let key = |y: f64| (selector, [low.x, high.x, y].map(f64::to_bits));
            let place = self.growing.remove(&key(low.y)).unwrap_or(shapes.len());
            self.growing.insert(key(high.y), place);
            if let Some(shape::Geometry::Rect(rect)) =
                shapes.get_mut(place).and_then(|shape| shape.geometry.as_mut())
            {
                rect.height = high.y - rect.y;
                return Ok(());
            }
        }
        if self.grid.is_none() && own.makes_ground() && matches!(geometry, Geometry::Line(_)) {
            return Err("a line has no width to walk on".to_owned());
        }
        Field::Root
            .at_most(count + 1, "shapes", self.options.limits.max_shapes, "max_shapes")
            .map_err(|fault| fault.problem)?;
        self.points +=
            if let Geometry::Polygon(points) | Geometry::Line(points) = &geometry { points.len() } else { 0 };
        let (bytes, limit) = (self.points * size_of::<proto::Point>(), self.options.limits.max_scene_bytes);
        Field::Root
            .at_most(bytes, "bytes of shapes", limit, "max_scene_bytes")
            .map_err(|fault| fault.problem)?;
        let name =
            name.filter(|name| values::name(name, &Field::Root).is_ok()).unwrap_or_default().to_owned();
        let Selector { terrain, when, unless, .. } = own.clone();
        shapes.push(proto::Shape { geometry: Some(message(geometry)), name, terrain, when, unless });
        Ok(())
    }

    /// Returns how many of the selectors the user gave.
    pub fn given(&self) -> usize {
        self.options.selectors.len()
    }

    /// Tells whether any of the first `count` conventions has chosen something on the map.
    pub fn conventions_have_chosen(&self, count: usize) -> bool {
        self.chosen[self.given()..][..count].iter().any(|chosen| chosen.0 > 0)
    }

    /// Tells whether a selector has chosen something that makes the map more than open ground.
    fn has_walls(&self) -> bool {
        let decides = |selector: &Selector| selector.walkable || selector.terrain.is_empty();
        self.selectors.iter().zip(&self.chosen).any(|(selector, chosen)| chosen.0 > 0 && decides(selector))
    }

    pub fn finish(self) -> Level {
        debug_assert_eq!(self.selectors.len(), self.chosen.len());
        let is_open = !self.selectors.iter().any(|selector| selector.walkable && !selector.has_flag());
        let diagnostics = self.diagnostics(is_open);
        let [mut walkable, blocked] = self.shapes;
        let mask = self.grid.map(|(frame, [column, row])| {
            let unchosen = if is_open { Mask::GROUND } else { Mask::BLOCKED };
            let text = |row: &[u8]| {
                row.iter().map(|&mark| char::from(if mark == UNCHOSEN { unchosen } else { mark })).collect()
            };
            proto::Mask {
                rows: self.marks.chunks(frame.columns as usize).map(text).collect(),
                legend: self.legend,
                column,
                row,
            }
        });
        if mask.is_none() && is_open {
            walkable.insert(
                0,
                proto::Shape { geometry: Some(message(Geometry::Rect(self.extent))), ..Default::default() },
            );
        }
        let area = proto::WalkArea { mask, walkable, blocked, ..Default::default() };
        Level { area, cell_size: self.grid.map(|(frame, _)| frame.cell_size), diagnostics }
    }

    fn diagnostics(&self, is_open: bool) -> Diagnostics {
        let (given, mut diagnostics) = (self.options.selectors.len(), Diagnostics::default());
        let each = || self.selectors.iter().zip(&self.chosen).enumerate();
        let used: Vec<String> = each()
            .skip(given)
            .filter(|(_, (_, chosen))| chosen.0 > 0)
            .map(|(_, (selector, _))| selector.to_toml())
            .collect();
        diagnostics
            .notes
            .extend((!used.is_empty()).then(|| format!("by convention, select = [{}]", used.join(", "))));
        let unused = each().take(given).filter(|(_, (_, chosen))| chosen.0 == 0);
        diagnostics.warnings.extend(
            unused.map(|(index, (selector, _))| {
                format!("select[{index}] {} chooses nothing", selector.to_toml())
            }),
        );
        diagnostics.warnings.extend(
            (is_open && !self.has_walls()).then(|| "nothing in the level file blocks the way".to_owned()),
        );
        diagnostics.warnings.extend((self.too_thin > 0).then(|| {
            format!(
                "{} of the level file's walls are too thin to take a cell; set a smaller cell_size",
                self.too_thin
            )
        }));
        diagnostics.warnings.extend((self.between_cells > 0).then(|| {
            format!(
                "{} of the level file's lines run between tiles, and each blocks the whole tiles on one side; set kind = \
                 \"walk_boxes\" to keep them thin, or a smaller cell_size",
                self.between_cells
            )
        }));
        diagnostics.warnings.extend(self.offset.map(|offset| {
            format!(
                "a layer's tiles lie {offset} off the cells, so their walls are moved to the nearest; set a cell_size that divides \
                 that offset, or kind = \"walk_boxes\""
            )
        }));
        diagnostics
    }
}

/// Returns the cells of the scene's grid that the map lies on, with the column and row of the first.
fn frame(options: ReadOptions, extent: Extent, own_size: f64) -> Result<(Frame, [i32; 2]), String> {
    let cell_size = options.scene.cell_size.unwrap_or(own_size);
    let corner = options.scene.bounds.map_or(Vec2::new(0.0, 0.0), |bounds| Vec2::new(bounds.x, bounds.y));
    let (low, high) = (corner.to(extent.low), corner.to(extent.high));
    let first = Vec2::new(cells_within(low.x, cell_size), cells_within(low.y, cell_size));
    let size = first.to(Vec2::new(cells_to_cover(high.x, cell_size), cells_to_cover(high.y, cell_size)));
    (options.limits.check_grid_size(size.x, size.y, &Field::Root))
        .map_err(|fault| fault.advise("set a larger cell_size in a scene file").problem)?;
    if !(size.x >= 1.0 && size.y >= 1.0 && first.x.abs().max(first.y.abs()) < f64::from(i32::MAX / 2)) {
        return Err(format!("it is empty, or too far from zero for cells of {cell_size}"));
    }
    let frame = Frame {
        origin: corner.along(first, cell_size),
        cell_size,
        columns: size.x as i32,
        rows: size.y as i32,
        mask_shift: (0, 0),
    };
    Ok((frame, [first.x as i32, first.y as i32]))
}

fn message(geometry: Geometry) -> shape::Geometry {
    let outline = |points: Vec<Vec2>| proto::Outline {
        points: points.into_iter().map(|at| proto::Point::new(at.x, at.y)).collect(),
    };
    match geometry {
        Geometry::Rect(Extent { low, high }) => shape::Geometry::Rect(proto::Rect {
            x: low.x,
            y: low.y,
            width: high.x - low.x,
            height: high.y - low.y,
        }),
        Geometry::Circle { centre, radius } => {
            shape::Geometry::Circle(proto::Circle { x: centre.x, y: centre.y, radius })
        }
        Geometry::Polygon(points) => shape::Geometry::Polygon(outline(points)),
        Geometry::Line(points) => shape::Geometry::Line(outline(points)),
    }
}

/// Returns the side of the largest square that divides tiles of all these sides: their greatest common divisor.
pub fn common_side(sides: impl IntoIterator<Item = u32>) -> u32 {
    fn divisor(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { divisor(b, a % b) }
    }
    sides.into_iter().fold(0, divisor)
}
