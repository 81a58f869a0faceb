//! Short ways to send a level file, and to see what it became.

use footpath::proto::*;
use footpath::{Error, Navigator};
use serde_json::{Value, json};

use super::{SCENE, message, put_request, with};

pub struct Served {
    pub navigator: Navigator,
    pub summary: GridSummary,
}

/// The first file is the source. `source` and `scene` have more fields for those.
pub fn serve(files: &[(&str, &[u8])], source: Value, scene: Value) -> Result<Served, Error> {
    let area = json!({"source": with(json!({"file": files[0].0}), source)});
    let files = files.iter().map(|(name, bytes)| (name.to_string(), bytes.to_vec())).collect();
    let (navigator, request) =
        (Navigator::new(), put_request(with(scene, json!({"variants": {"default": area}}))));
    let summary =
        navigator.put_scene(PutSceneRequest { files, ..request })?.variants.remove("default").unwrap();
    Ok(Served { navigator, summary })
}

impl Served {
    /// As [`picture_of`].
    pub fn picture(&self, request: Value) -> String {
        picture_of(&self.navigator.get_grid(&message(with(json!({"scene": SCENE}), request))).unwrap())
    }

    pub fn is_legal(&self, x: f64, y: f64) -> bool {
        !self
            .navigator
            .nearest_legal(&message(json!({"scene": SCENE, "point": {"x": x, "y": y}})))
            .unwrap()
            .snapped
    }
}

/// Rows joined by `/`, with `.` for ground and `#` for the rest.
pub fn picture_of(grid: &GetGridResponse) -> String {
    let GridSummary { columns, rows, .. } = grid.summary.clone().unwrap();
    let mark = |cell: u32| if grid.walkable[cell as usize / 8] >> (cell % 8) & 1 == 1 { '.' } else { '#' };
    (0..rows)
        .map(|row| (0..columns).map(|column| mark(row * columns + column)).collect())
        .collect::<Vec<String>>()
        .join("/")
}
