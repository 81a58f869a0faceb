//! Lays a grid, a cost field and a route out as figures.

use std::collections::BTreeMap;

use super::figures::{
    self, BACKGROUND, Colour, Drawing, Figure, LINK, OTHER_FLOOR, Pixel, ROUTE, SNAP, START,
};
use crate::cli::top_down::{from_above, islands_by_size, walkable_cells};
use crate::proto::{CostField, GetGridResponse, Movement, Point, RouteResponse, UpAxis};
use crate::search::dijkstra::{AT_SOURCE, HEADINGS};

const USUAL_SIZE: u32 = 1024;
/// A point is clamped to this many pixels from the picture's corner.
const FARTHEST: f64 = 1e6;
/// The arrows of a flow field are at least this many pixels apart.
const ARROW_SPACING: f64 = 12.0;

/// A route is on another floor where it is more than this many cells above or below the one that shows.
const FLOOR_GAP: f64 = 4.0;

/// A cell that a flood has reached, on the highest of its floors that shows.
struct Reached {
    column: usize,
    row: usize,
    cost: f32,
    step: u8,
}

pub struct Style {
    /// The number of pixels along the longer side.
    pub size: Option<u32>,
    pub by_island: bool,
    /// Whether a cost field shows its steps.
    pub has_arrows: bool,
    /// How many of each cell's floors may show, from the lowest.
    pub floors: usize,
}

struct Painter<'a> {
    grid: &'a GetGridResponse,
    style: &'a Style,
    /// The number of pixels in a world unit.
    scale: f64,
    /// The width of a thin line, in pixels.
    pen: f32,
    /// The number of the largest island.
    mainland: u32,
    drawing: Drawing,
}

/// Draws a grid, any cost field, and any route with the start and the goal that were asked for.
pub fn draw(
    grid: &GetGridResponse,
    field: Option<&CostField>,
    route: Option<(&RouteResponse, [Point; 2])>,
    style: &Style,
) -> Drawing {
    let bounds = grid.bounds.unwrap_or_default();
    let cells = grid.window.map(|window| window.columns.max(window.rows));
    let size = style.size.or(cells.map(|cells| (USUAL_SIZE / cells).max(1) * cells)).unwrap_or(USUAL_SIZE);
    let scale = f64::from(size) / bounds.width.max(bounds.height).max(f64::MIN_POSITIVE.sqrt());
    let [width, height] =
        [bounds.width, bounds.height].map(|length| ((length * scale).round() as u32).max(1));
    let pen = (size as f32 / 700.0).max(0.5);
    let drawing = Drawing { width, height, figures: Vec::new() };
    let mainland = islands_by_size(grid).first().map_or(0, |&(island, _)| island);
    let mut painter = Painter { grid, style, scale, pen, mainland, drawing };
    let reached = field.map_or(Vec::new(), |field| reached_cells(field, style.floors));
    painter.cells(&reached);
    painter.steps(&reached);
    painter.walk_boxes();
    for link in &grid.links {
        let ends = [link.entry, link.exit].map(Option::unwrap_or_default);
        painter.line(LINK, &ends, 1.5, true);
        ends.iter().for_each(|&end| painter.dot(LINK, end, 3.0));
    }
    if let Some((route, asked)) = route {
        painter.route(route, asked);
    }
    painter.drawing
}

fn reached_cells(field: &CostField, floors: usize) -> Vec<Reached> {
    let (columns, mut first) = (field.columns as usize, 0);
    let cells = (0..columns * field.rows as usize).filter_map(|cell| {
        let count = field.counts.get(cell).map_or(1, |&count| count as usize);
        first += count;
        let shown = first - count + count.min(floors).checked_sub(1)?;
        let (column, row) = (field.column as usize + cell % columns, field.row as usize + cell / columns);
        Some(Reached { column, row, cost: field.costs[shown], step: field.steps[shown] })
    });
    cells.filter(|cell| cell.cost >= 0.0).collect()
}

impl Painter<'_> {
    /// Converts an offset from the corner of the bounds, in world units, to a pixel.
    fn offset_in_pixels(&self, x: f64, y: f64) -> Pixel {
        let grid = self.grid;
        let rows_run_up = grid.up() == if grid.floors.is_some() { UpAxis::Z } else { UpAxis::Y };
        let y = if rows_run_up { grid.bounds.unwrap_or_default().height - y } else { y };
        let in_pixels = |length: f64| (length * self.scale).clamp(-FARTHEST, FARTHEST) as f32;
        (in_pixels(x), in_pixels(y))
    }

    fn pixel(&self, point: Point) -> Pixel {
        let point = from_above(self.grid, point);
        let bounds = self.grid.bounds.unwrap_or_default();
        self.offset_in_pixels(point.x - bounds.x, point.y - bounds.y)
    }

    /// Returns the colour of each cell, row after row.
    fn cell_colours(&self, columns: usize, rows: usize) -> Vec<Colour> {
        let grid = self.grid;
        let terrains = figures::of_terrains(&grid.terrain_names);
        let terrain = |cell: usize| terrains[usize::from(grid.terrain[cell])];
        let heights = grid.floors.iter().flat_map(|floors| &floors.heights).map(|&height| f64::from(height));
        let (low, high) =
            heights.fold((f64::MAX, f64::MIN), |(low, high), height| (low.min(height), high.max(height)));
        let mut colours = match grid.floors {
            Some(_) => vec![BACKGROUND; columns * rows],
            None => (0..columns * rows).map(|cell| figures::dimmed(terrain(cell))).collect(),
        };
        for (index, walkable) in
            walkable_cells(grid).enumerate().filter(|(_, walkable)| walkable.floor < self.style.floors)
        {
            let cell = walkable.row * columns + walkable.column;
            let by_height =
                || figures::of_height(if high > low { (walkable.height - low) / (high - low) } else { 0.5 });
            colours[cell] = match grid.floors {
                _ if self.style.by_island => figures::of_island(grid.islands[index], self.mainland),
                Some(_) if grid.terrain_names[usize::from(grid.terrain[index])] == "ground" => by_height(),
                Some(_) => figures::mix(by_height(), terrain(index), 0.5),
                None => terrain(cell),
            };
        }
        colours
    }

    /// Marks a flood's sources, and for a flow field adds an arrow for as many cells as there is room for.
    fn steps(&mut self, reached: &[Reached]) {
        let size = self.grid.cell_size;
        let stride = (ARROW_SPACING / (size * self.scale)).ceil().max(1.0) as usize;
        for &Reached { column, row, step, .. } in reached {
            let at = |(x, y): (f64, f64)| {
                self.offset_in_pixels((column as f64 + 0.5 + x) * size, (row as f64 + 0.5 + y) * size)
            };
            let has_arrow = self.style.has_arrows && column % stride == 0 && row % stride == 0;
            let figure = match HEADINGS.get(usize::from(step)) {
                _ if step == AT_SOURCE => {
                    (START, Figure::Dot { centre: at((0.0, 0.0)), radius: 4.5 * self.pen })
                }
                _ if !has_arrow => continue,
                None => (LINK, Figure::Dot { centre: at((0.0, 0.0)), radius: 2.0 * self.pen }),
                Some(&(dx, dy)) => {
                    let [x, y] = [dx, dy]
                        .map(|part| f64::from(part) * 0.3 * stride as f64 / f64::from(dx).hypot(dy.into()));
                    let corners = [(x, y), (-x - y / 2.0, -y + x / 2.0), (-x + y / 2.0, -y - x / 2.0)];
                    (BACKGROUND, Figure::Polygon(corners.map(at).into()))
                }
            };
            self.drawing.figures.push(figure);
        }
    }

    fn cells(&mut self, reached: &[Reached]) {
        let Some(window) = self.grid.window else { return };
        let mut colours = self.cell_colours(window.columns as usize, window.rows as usize);
        let most = reached.iter().map(|cell| cell.cost).fold(f32::MIN_POSITIVE, f32::max);
        for cell in reached {
            colours[cell.row * window.columns as usize + cell.column] =
                figures::of_cost((cell.cost / most).into());
        }
        let corner = |column: usize, row: usize| {
            self.offset_in_pixels(column as f64 * self.grid.cell_size, row as f64 * self.grid.cell_size)
        };
        let mut by_colour: BTreeMap<Colour, Vec<[Pixel; 2]>> = BTreeMap::new();
        for (row, cells) in colours.chunks(window.columns as usize).enumerate() {
            let mut column = 0;
            for run in cells.chunk_by(PartialEq::eq) {
                if run[0] != BACKGROUND {
                    by_colour
                        .entry(run[0])
                        .or_default()
                        .push([corner(column, row), corner(column + run.len(), row + 1)]);
                }
                column += run.len();
            }
        }
        self.drawing
            .figures
            .extend(by_colour.into_iter().map(|(colour, boxes)| (colour, Figure::Boxes(boxes))));
    }

    fn walk_boxes(&mut self) {
        let (grid, by_island, mainland) = (self.grid, self.style.by_island, self.mainland);
        let terrains: BTreeMap<_, _> =
            grid.terrain_names.iter().zip(figures::of_terrains(&grid.terrain_names)).collect();
        let boxes = grid.polygons.iter().map(|each| {
            (
                if by_island { figures::of_island(each.island, mainland) } else { terrains[&each.terrain] },
                &each.points,
            )
        });
        for (colour, corners) in boxes.clone() {
            let corners = corners.iter().map(|&corner| self.pixel(corner)).collect();
            self.drawing.figures.push((colour, Figure::Polygon(corners)));
        }
        for (colour, corners) in boxes {
            let outline: Vec<Point> = corners.iter().chain(corners.first()).copied().collect();
            self.line(figures::mix(colour, START, 0.25), &outline, 0.7, false);
        }
    }

    fn route(&mut self, route: &RouteResponse, [start, goal]: [Point; 2]) {
        let waypoints = &route.waypoints;
        for (asked, given) in [start, goal].into_iter().zip([waypoints.first(), waypoints.last()]) {
            self.line(SNAP, &[asked, given.map_or(asked, |given| given.point())], 1.0, true);
            self.dot(SNAP, asked, 2.5);
        }
        let mut shown = vec![None; self.grid.floors.as_ref().map_or(0, |floors| floors.counts.len())];
        let columns = self.grid.window.map_or(0, |window| window.columns as usize);
        for cell in walkable_cells(self.grid)
            .filter(|cell| self.grid.floors.is_some() && cell.floor < self.style.floors)
        {
            shown[cell.row * columns + cell.column] = Some(cell.height);
        }
        let stretches = Vec::from_iter(waypoints.windows(2).flat_map(|leg| {
            let leaves_ground = !matches!(leg[1].movement(), Movement::Walk | Movement::Slide);
            self.stretches([leg[0].point(), leg[1].point()], if leaves_ground { &[] } else { &shown })
                .into_iter()
                .map(move |stretch| (stretch, leaves_ground))
        }));
        let (hidden, seen): (Vec<_>, Vec<_>) =
            stretches.into_iter().partition(|((_, is_hidden), _)| *is_hidden);
        hidden.iter().for_each(|((ends, _), _)| self.line(OTHER_FLOOR, ends, 1.2, false));
        seen.iter().for_each(|((ends, _), _)| self.line(BACKGROUND, ends, 4.0, false));
        seen.iter().for_each(|((ends, _), leaves_ground)| self.line(ROUTE, ends, 2.2, *leaves_ground));
        for (end, colour) in [(waypoints.last(), ROUTE), (waypoints.first(), START)] {
            end.iter().for_each(|end| self.dot(colour, end.point(), 4.5));
        }
    }

    /// Adds a line whose `width` is a multiple of [`Self::pen`].
    /// Cuts a leg where it passes under or over the floors that show, and says of each stretch whether it is on another. `shown` has
    /// the height that shows in each cell, and is empty if there are no floors.
    fn stretches(&self, [from, to]: [Point; 2], shown: &[Option<f64>]) -> Vec<([Point; 2], bool)> {
        let (grid, bounds) = (self.grid, self.grid.bounds.unwrap_or_default());
        let along = |share: f64| {
            Point::new_3d(
                from.x + share * (to.x - from.x),
                from.y + share * (to.y - from.y),
                from.z + share * (to.z - from.z),
            )
        };
        let is_hidden = |point: Point| {
            let Point { x, y, z } = from_above(grid, point);
            let [column, row] = [x - bounds.x, y - bounds.y].map(|offset| (offset / grid.cell_size) as usize);
            let height = shown
                .get(row * grid.window.map_or(0, |window| window.columns as usize) + column)
                .copied()
                .flatten();
            height.is_some_and(|height| (height - z).abs() > FLOOR_GAP * grid.cell_size)
        };
        let length = (to.x - from.x).abs() + (to.y - from.y).abs() + (to.z - from.z).abs();
        let count = if shown.is_empty() { 1.0 } else { (length / grid.cell_size).ceil().max(1.0) };
        let steps = Vec::from_iter(
            (0..count as u32).map(f64::from).map(|step| (step, is_hidden(along((step + 0.5) / count)))),
        );
        let runs = steps.chunk_by(|a, b| a.1 == b.1);
        runs.map(|run| ([along(run[0].0 / count), along((run[0].0 + run.len() as f64) / count)], run[0].1))
            .collect()
    }

    fn line(&mut self, colour: Colour, points: &[Point], width: f32, is_dashed: bool) {
        let points = points.iter().map(|&point| self.pixel(point)).collect();
        self.drawing.figures.push((colour, Figure::Line { points, width: width * self.pen, is_dashed }));
    }

    /// Adds a dot whose `radius` is a multiple of [`Self::pen`].
    fn dot(&mut self, colour: Colour, at: Point, radius: f32) {
        for (colour, radius) in [(BACKGROUND, radius + 1.0), (colour, radius)] {
            self.drawing
                .figures
                .push((colour, Figure::Dot { centre: self.pixel(at), radius: radius * self.pen }));
        }
    }
}
