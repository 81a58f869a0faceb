//! `footpath push`, `pull`, `list` and `delete`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::limits::LimitFlags;
use super::remote::{Connection, Remote, answer};
use super::{print, report};
use crate::import::{Syntax, write_scene};
use crate::proto::scene_service_client::SceneServiceClient;
use crate::proto::{
    DeleteSceneRequest, GetSceneRequest, ListScenesRequest, ListScenesResponse, PutSceneRequest, SceneInfo,
};
use crate::read_scenes;

const PUSH_EXAMPLES: &str = "\
Examples:
  footpath push town.toml
  footpath push town.toml --expected-revision 7
  FOOTPATH_TOKEN=... footpath push --server https://nav.example.com:50051 scenes";

const PULL_EXAMPLES: &str = "\
Examples:
  footpath pull playground
  footpath pull playground --output scenes/playground.toml
  footpath pull --all --output backup";

const LIST_EXAMPLES: &str = "\
Examples:
  footpath list
  footpath list --server 10.0.0.7:50051 --json";

const DELETE_EXAMPLES: &str = "\
Examples:
  footpath delete town
  footpath delete town --expected-revision 7";

/// What some system does not allow in a file's name, or hides a file for.
const UNFIT_FOR_FILES: &AsciiSet = &CONTROLS
    .add(b'/')
    .add(b'\\')
    .add(b':')
    .add(b'*')
    .add(b'?')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'|')
    .add(b'%')
    .add(b'.');

type Client = SceneServiceClient<Connection>;

#[derive(clap::Args)]
struct Target {
    /// The server: HOST:PORT, or https://HOST:PORT for TLS
    #[arg(long, value_name = "ADDR", env = "FOOTPATH_SERVER", default_value = "127.0.0.1:50051")]
    server: String,

    #[command(flatten)]
    remote: Remote,
}

impl Target {
    fn with<T>(&self, work: impl AsyncFnOnce(&mut Client) -> anyhow::Result<T>) -> anyhow::Result<T> {
        self.remote.with(&self.server, async |connection| {
            work(&mut Client::new(connection).max_decoding_message_size(usize::MAX)).await
        })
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
    target: Target,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Push {
    pub fn run(self) -> anyhow::Result<()> {
        let (files, expected_revision) =
            (read_scenes(&self.paths, &self.limits.limits())?, self.expected_revision);
        match files.len() {
            0 => bail!("there are no scene files or level files there"),
            count @ 2.. if expected_revision.is_some() => {
                bail!("--expected-revision is for one scene, not {count}")
            }
            _ => {}
        }
        self.target.with(async |client| {
            for file in files {
                let (name, path) = (file.scene.name.clone(), file.path.display());
                let request =
                    PutSceneRequest { scene: Some(file.scene), expected_revision, ..Default::default() };
                let stored = answer(client.put_scene(request).await).with_context(|| path.to_string())?;
                print(&report::scene(
                    &format!("Pushed {name} from {path}: revision {}", stored.revision),
                    &stored.variants,
                ))?;
            }
            Ok(())
        })
    }
}

/// Fetch a running server's scenes as scene files
#[derive(clap::Args)]
#[command(after_help = PULL_EXAMPLES)]
pub struct Pull {
    /// The scene's name
    #[arg(required_unless_present = "all")]
    scene: Option<String>,

    /// Fetch every scene into the folder that --output names
    #[arg(long, conflicts_with = "scene", requires = "output")]
    all: bool,

    /// A .toml or .json file, or a folder, to write to [default: standard output]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Write JSON and not TOML
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Pull {
    pub fn run(self) -> anyhow::Result<()> {
        let folder = self.output.as_deref().filter(|path| self.all || path.is_dir());
        let syntax = match self.output.as_deref().filter(|_| folder.is_none()).map(Syntax::of) {
            Some(None) => bail!("--output must be a folder, or end in .toml or .json"),
            Some(Some(Syntax::Toml)) if self.json => bail!("--json cannot write a .toml file"),
            Some(Some(syntax)) => syntax,
            None if self.json => Syntax::Json,
            None => Syntax::Toml,
        };
        self.target.with(async |client| {
            let names: Vec<String> = match &self.scene {
                Some(name) => vec![name.clone()],
                None => all_scenes(client).await?.into_iter().map(|scene| scene.name).collect(),
            };
            if let Some(folder) = folder {
                std::fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make the folder {}", folder.display()))?;
            }
            let mut stems = std::collections::HashSet::new();
            for name in names {
                let found = answer(client.get_scene(GetSceneRequest { scene: name.clone() }).await)?;
                let text = write_scene(&found.scene.unwrap_or_default(), syntax, &self.limits.limits())
                    .with_context(|| format!("the file of {name} could not be read back"))?;
                let in_folder = folder.map(|folder| {
                    let mut stem: String =
                        utf8_percent_encode(&name, UNFIT_FOR_FILES).flat_map(str::chars).take(200).collect();
                    // Some systems take two names that differ only in case for one.
                    while !stems.insert(stem.to_lowercase()) {
                        stem += "_";
                    }
                    folder.join(format!("{stem}.{}", if self.json { "json" } else { "toml" }))
                });
                match in_folder.as_ref().or(self.output.as_ref()) {
                    Some(path) => {
                        replace_file(path, &text)
                            .with_context(|| format!("cannot write {}", path.display()))?;
                        print(&format!("Pulled {name} to {}: revision {}", path.display(), found.revision))?;
                    }
                    None => {
                        print(text.trim_end())?;
                        writeln!(io::stderr(), "Pulled {name}: revision {}", found.revision)?;
                    }
                }
            }
            Ok(())
        })
    }
}

/// A failure leaves the old file whole, and a server that watches it never sees a part.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let draft = path.with_file_name(format!(".footpath-pull-{}", std::process::id()));
    let written = std::fs::File::create(&draft).and_then(|mut file| {
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    written.and_then(|()| std::fs::rename(&draft, &path)).inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

/// List a running server's scenes
#[derive(clap::Args)]
#[command(after_help = LIST_EXAMPLES)]
pub struct List {
    /// Print them as one JSON ListScenesResponse
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    target: Target,
}

impl List {
    pub fn run(self) -> anyhow::Result<()> {
        let all = ListScenesResponse { scenes: self.target.with(all_scenes)?, ..Default::default() };
        Ok(print(&if self.json { serde_json::to_string_pretty(&all)? } else { report::scenes(&all.scenes) })?)
    }
}

async fn all_scenes(client: &mut Client) -> anyhow::Result<Vec<SceneInfo>> {
    let (mut scenes, mut page_token) = (Vec::new(), String::new());
    loop {
        let page = answer(client.list_scenes(ListScenesRequest { page_size: 0, page_token }).await)?;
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
    target: Target,
}

impl Delete {
    pub fn run(self) -> anyhow::Result<()> {
        let request =
            DeleteSceneRequest { scene: self.scene.clone(), expected_revision: self.expected_revision };
        self.target.with(async |client| answer(client.delete_scene(request).await))?;
        Ok(print(&format!("Deleted {}", self.scene))?)
    }
}
