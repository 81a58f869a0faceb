//! `footpath push`, `list` and `delete`.

use std::path::PathBuf;

use anyhow::{Context, bail};

use super::limits::LimitFlags;
use super::remote::{Connection, ConnectionFlags};
use super::{print, report};
use crate::proto::{DeleteSceneRequest, ListScenesRequest, ListScenesResponse, PutSceneRequest, SceneInfo};
use crate::read_scenes;

const PUSH_EXAMPLES: &str = "\
Examples:
  footpath push town.toml
  footpath push town.toml --expected-revision 7
  FOOTPATH_TOKEN=... footpath push --server https://nav.example.com:50051 scenes";

const LIST_EXAMPLES: &str = "\
Examples:
  footpath list
  footpath list --server 10.0.0.7:50051 --json";

const DELETE_EXAMPLES: &str = "\
Examples:
  footpath delete town
  footpath delete town --expected-revision 7";

#[derive(clap::Args)]
pub struct ServerFlags {
    /// The server: HOST:PORT, or https://HOST:PORT for TLS
    #[arg(long, value_name = "ADDR", env = "FOOTPATH_SERVER", default_value = "127.0.0.1:50051")]
    server: String,

    #[command(flatten)]
    remote: ConnectionFlags,
}

impl ServerFlags {
    pub fn connect(&self) -> anyhow::Result<Connection> {
        self.remote.connect(&self.server)
    }
}

/// Send scene files to a running server
#[derive(clap::Args)]
#[command(after_help = PUSH_EXAMPLES)]
pub struct Push {
    /// Folders, scene files and bare level files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Refuse unless the one scene is at this revision; 0 means that it must not exist
    #[arg(long, value_name = "N")]
    expected_revision: Option<u32>,

    #[command(flatten)]
    server: ServerFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Push {
    pub fn run(self) -> anyhow::Result<()> {
        let files = read_scenes(&self.paths, &self.limits.limits())?;
        let expected_revision = self.expected_revision;
        match files.len() {
            0 => bail!("there are no scene files or level files there"),
            count @ 2.. if expected_revision.is_some() => {
                bail!("--expected-revision is for one scene, not {count}")
            }
            _ => {}
        }
        let mut connection = self.server.connect()?;
        for mut file in files {
            let name = file.scene.name.clone();
            let path = file.path.display().to_string();
            let request = PutSceneRequest {
                scene: Some(std::mem::take(&mut file.scene)),
                expected_revision,
                ..Default::default()
            };
            let mut stored = connection.call(&request).with_context(|| path.clone())?;
            file.annotate(&mut stored.variants);
            print(&report::scene(
                &format!("Pushed {name} from {path}: revision {}", stored.revision),
                &stored.variants,
            ))?;
        }
        Ok(())
    }
}

/// List a running server's scenes
#[derive(clap::Args)]
#[command(after_help = LIST_EXAMPLES)]
pub struct List {
    /// Print them as one JSON ListScenesResponse
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerFlags,
}

impl List {
    pub fn run(self) -> anyhow::Result<()> {
        let all =
            ListScenesResponse { scenes: all_scenes(&mut self.server.connect()?)?, ..Default::default() };
        Ok(print(&if self.json { serde_json::to_string_pretty(&all)? } else { report::scenes(&all.scenes) })?)
    }
}

pub fn all_scenes(connection: &mut Connection) -> anyhow::Result<Vec<SceneInfo>> {
    let (mut scenes, mut page_token) = (Vec::new(), String::new());
    loop {
        let page = connection.call(&ListScenesRequest { page_size: 0, page_token })?;
        scenes.extend(page.scenes);
        page_token = page.next_page_token;
        if page_token.is_empty() {
            return Ok(scenes);
        }
    }
}

/// Delete a scene from a running server
#[derive(clap::Args)]
#[command(after_help = DELETE_EXAMPLES)]
pub struct Delete {
    /// The scene's name
    scene: String,

    /// Refuse unless the scene is at this revision
    #[arg(long, value_name = "N")]
    expected_revision: Option<u32>,

    #[command(flatten)]
    server: ServerFlags,
}

impl Delete {
    pub fn run(self) -> anyhow::Result<()> {
        let request =
            DeleteSceneRequest { scene: self.scene.clone(), expected_revision: self.expected_revision };
        self.server.connect()?.call(&request)?;
        Ok(print(&format!("Deleted {}", self.scene))?)
    }
}
