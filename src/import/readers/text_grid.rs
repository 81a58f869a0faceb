//! Reads the level files that draw their cells as text: Moving AI `.map` and `.walk`.

use crate::error::quoted;
use crate::field::Field;
use crate::import::common::parse_error::ParseError;
use crate::import::common::text::decode;
use crate::limits::Limits;
use crate::proto;
use crate::scene::Mask;

/// The size that a file's header gives, with the cell size and the characters that its format has.
struct Header {
    width: usize,
    height: usize,
    cell_size: f64,
    ground: &'static str,
    blocked: &'static str,
}

/// This yields each line with its number, and without trailing white space.
type Lines<'a> = dyn Iterator<Item = (usize, &'a str)> + 'a;

pub fn read_moving_ai(bytes: &[u8], limits: &Limits) -> Result<(proto::Mask, f64), ParseError> {
    read(bytes, moving_ai_header, limits)
}

pub fn read_walk(bytes: &[u8], limits: &Limits) -> Result<(proto::Mask, f64), ParseError> {
    read(bytes, walk_header, limits)
}

/// Returns the mask and its cell size. `header` reads the header, and returns it with the number of its last line.
fn read(
    bytes: &[u8],
    header: fn(&mut Lines) -> Result<(usize, Header), ParseError>,
    limits: &Limits,
) -> Result<(proto::Mask, f64), ParseError> {
    let text = decode(bytes)?;
    let mut lines =
        (1..).zip(text.trim_end().lines().map(str::trim_end)).skip_while(|(_, line)| line.is_empty());
    let (last_line, header) = header(&mut lines)?;
    limits
        .check_grid_size(header.width as f64, header.height as f64, &Field::Root)
        .map_err(|fault| ParseError::at_line(last_line, fault.problem))?;
    let rows = read_rows(&mut lines, &header, last_line)?;
    Ok((proto::Mask { rows, ..Default::default() }, header.cell_size))
}

fn moving_ai_header(lines: &mut Lines) -> Result<(usize, Header), ParseError> {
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
            _ => return Err(ParseError::at_line(number, format!("unexpected {}; {EXPECTED}", quoted(line)))),
        }
    }
    Err(ParseError::at_line(last_line, format!("the file ends too soon; {EXPECTED}")))
}

fn walk_header(lines: &mut Lines) -> Result<(usize, Header), ParseError> {
    let (number, line) = lines.next().unwrap_or((1, ""));
    match line.split_whitespace().take(4).collect::<Vec<_>>().as_slice() {
        [word, width, height] if word.eq_ignore_ascii_case("walk") => {
            let (width, height) = (side(width, "width", number)?, side(height, "height", number)?);
            Ok((number, Header { width, height, cell_size: 10.0, ground: "#", blocked: "." }))
        }
        _ => Err(ParseError::at_line(number, format!("expected `walk WIDTH HEIGHT`, not {}", quoted(line)))),
    }
}

fn side(text: &str, name: &str, line: usize) -> Result<usize, ParseError> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| {
        ParseError::at_line(line, format!("the {name} must be a whole number above 0, not {}", quoted(text)))
    })
}

fn read_rows(lines: &mut Lines, header: &Header, header_line: usize) -> Result<Vec<String>, ParseError> {
    let Header { width, height, ground, blocked, .. } = *header;
    let mut marks = [None; 128];
    ground.bytes().for_each(|byte| marks[usize::from(byte)] = Some(Mask::GROUND));
    blocked.bytes().for_each(|byte| marks[usize::from(byte)] = Some(Mask::BLOCKED));

    let mut rows = Vec::new();
    for (number, line) in lines {
        if rows.len() == height {
            return Err(ParseError::at_line(
                number,
                format!("there are more rows than the header's height of {height}"),
            ));
        }
        let mut row = String::with_capacity(width);
        for (column, character) in (1..).zip(line.chars()) {
            let Some(&Some(mark)) = marks.get(character as usize) else {
                let expected = format!("ground is one of `{ground}`, and blocked one of `{blocked}`");
                return Err(ParseError::at_line(
                    number,
                    format!("unknown {character:?} in column {column}; {expected}"),
                ));
            };
            row.push(mark.into());
        }
        if row.len() != width {
            let problem = format!("this row has {} cells, but the header's width is {width}", row.len());
            return Err(ParseError::at_line(number, problem));
        }
        rows.push(row);
    }
    if rows.len() < height {
        let problem = format!("the file ends after {} rows, but the header's height is {height}", rows.len());
        return Err(ParseError::at_line(header_line + rows.len(), problem));
    }
    Ok(rows)
}
