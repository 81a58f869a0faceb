//! Level files: Moving AI `.map`, `.walk` and Wavefront `.obj`.

use std::path::Path;

use super::text::{Misread, decode, decode_leniently};
use crate::error::quoted;
use crate::field::Field;
use crate::limits::Limits;
use crate::proto;
use crate::scene::Mask;

/// What every reader ends in.
pub enum Level {
    /// With the size of a cell.
    Cells(proto::Mask, f64),
    Mesh(proto::TriangleMesh),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelFormat {
    MovingAi,
    Walk,
    Obj,
}

/// What a format's header says.
struct Header {
    width: usize,
    height: usize,
    cell_size: f64,
    ground: &'static str,
    blocked: &'static str,
}

/// Lines with their numbers, without trailing white space.
type Lines<'a> = dyn Iterator<Item = (usize, &'a str)> + 'a;

impl LevelFormat {
    pub const EXTENSIONS: &str = ".map, .walk or .obj";

    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "map" => Some(Self::MovingAi),
            "walk" => Some(Self::Walk),
            "obj" => Some(Self::Obj),
            _ => None,
        }
    }

    pub fn read(self, bytes: &[u8], limits: &Limits) -> Result<Level, Misread> {
        let header = match self {
            Self::MovingAi => moving_ai_header,
            Self::Walk => walk_header,
            Self::Obj => return super::obj::read(&decode_leniently(bytes)?, limits).map(Level::Mesh),
        };
        let text = decode(bytes)?;
        let mut lines =
            (1..).zip(text.trim_end().lines().map(str::trim_end)).skip_while(|(_, line)| line.is_empty());
        let (last_line, header) = header(&mut lines)?;
        limits
            .check_grid_size(header.width as f64, header.height as f64, &Field::Root)
            .map_err(|fault| Misread::at(last_line, fault.problem))?;
        let rows = read_rows(&mut lines, &header, last_line)?;
        Ok(Level::Cells(proto::Mask { rows, ..Default::default() }, header.cell_size))
    }
}

fn moving_ai_header(lines: &mut Lines) -> Result<(usize, Header), Misread> {
    const EXPECTED: &str =
        "a Moving AI map begins with the lines `type octile`, `height H`, `width W` and `map`";
    let (mut width, mut height, mut last_line) = (None, None, 1);
    for (number, line) in lines {
        last_line = number;
        let lower = line.to_ascii_lowercase();
        match (lower.split_whitespace().take(3).collect::<Vec<_>>().as_slice(), width, height) {
            ([] | ["type", "octile"], ..) => {}
            (["width", count], None, _) => width = Some(side(count, "width", number)?),
            (["height", count], _, None) => height = Some(side(count, "height", number)?),
            (["map"], Some(width), Some(height)) => {
                return Ok((
                    number,
                    Header { width, height, cell_size: 1.0, ground: ".GS", blocked: "@OTW" },
                ));
            }
            _ => return Err(Misread::at(number, format!("unexpected {}; {EXPECTED}", quoted(line)))),
        }
    }
    Err(Misread::at(last_line, format!("the file ends too soon; {EXPECTED}")))
}

fn walk_header(lines: &mut Lines) -> Result<(usize, Header), Misread> {
    let (number, line) = lines.next().unwrap_or((1, ""));
    match line.split_whitespace().take(4).collect::<Vec<_>>().as_slice() {
        [word, width, height] if word.eq_ignore_ascii_case("walk") => {
            let (width, height) = (side(width, "width", number)?, side(height, "height", number)?);
            Ok((number, Header { width, height, cell_size: 10.0, ground: "#", blocked: "." }))
        }
        _ => Err(Misread::at(number, format!("expected `walk WIDTH HEIGHT`, not {}", quoted(line)))),
    }
}

fn side(text: &str, name: &str, line: usize) -> Result<usize, Misread> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| {
        Misread::at(line, format!("the {name} must be a whole number above 0, not {}", quoted(text)))
    })
}

fn read_rows(lines: &mut Lines, header: &Header, header_line: usize) -> Result<Vec<String>, Misread> {
    let Header { width, height, ground, blocked, .. } = *header;
    let mut marks = [None; 128];
    ground.bytes().for_each(|byte| marks[usize::from(byte)] = Some(Mask::GROUND));
    blocked.bytes().for_each(|byte| marks[usize::from(byte)] = Some(Mask::BLOCKED));

    let mut rows = Vec::new();
    for (number, line) in lines {
        if rows.len() == height {
            return Err(Misread::at(
                number,
                format!("there are more rows than the header's height of {height}"),
            ));
        }
        let mut row = String::with_capacity(width);
        for (column, character) in (1..).zip(line.chars()) {
            let Some(&Some(mark)) = marks.get(character as usize) else {
                let expected = format!("ground is one of `{ground}`, and blocked one of `{blocked}`");
                return Err(Misread::at(
                    number,
                    format!("unknown {character:?} in column {column}; {expected}"),
                ));
            };
            row.push(mark.into());
        }
        if row.len() != width {
            let problem = format!("this row has {} cells, but the header's width is {width}", row.len());
            return Err(Misread::at(number, problem));
        }
        rows.push(row);
    }
    if rows.len() < height {
        let problem = format!("the file ends after {} rows, but the header's height is {height}", rows.len());
        return Err(Misread::at(header_line + rows.len(), problem));
    }
    Ok(rows)
}
