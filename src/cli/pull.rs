//! `footpath pull`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::limits::LimitFlags;
use super::manage::{ServerFlags, all_scenes};
use super::print;
use super::remote::Connection;
use crate::import::{ListedFile, Syntax, is_level_file, read_file_of_scenes, write_scene};
use crate::proto::{GetSceneRequest, ListScenesRequest};
use crate::{Error, Limits};

const PULL_EXAMPLES: &str = "\
Examples:
  footpath pull playground
  footpath pull playground --output scenes/playground.toml
  footpath pull --all --output backup";

/// These characters are escaped in a file's name, because some system forbids them or hides the file for
/// them.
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
    server: ServerFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Pull {
    pub fn run(self) -> anyhow::Result<()> {
        let folder = self.output.as_deref().filter(|path| {
            self.all || path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
        });
        let syntax = match self.output.as_deref().filter(|_| folder.is_none()).map(Syntax::of) {
            Some(None) => bail!("--output must be a folder, or end in .toml or .json"),
            Some(Some(Syntax::Toml)) if self.json => bail!("--json cannot write a .toml file"),
            Some(Some(syntax)) => syntax,
            None if self.json => Syntax::Json,
            None => Syntax::Toml,
        };
        let mut connection = self.server.connect()?;
        let names: Vec<String> = match &self.scene {
            Some(name) => vec![name.clone()],
            None => all_scenes(&mut connection)?.into_iter().map(|scene| scene.name).collect(),
        };
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        let (mut stems, mut failures) = (HashSet::new(), 0);
        for name in names {
            let in_folder = folder.map(|folder| {
                let mut stem: String =
                    utf8_percent_encode(&name, UNFIT_FOR_FILES).flat_map(str::chars).take(200).collect();
                // Some systems take two names that differ only in case for one.
                while !stems.insert(stem.to_lowercase()) {
                    stem += "_";
                }
                folder.join(stem)
            });
            match self.pull(&mut connection, &name, syntax, in_folder) {
                // A backup saves all that it can, unless the server has gone.
                Err(error) if self.all && connection.call(&ListScenesRequest::default()).is_ok() => {
                    writeln!(io::stderr(), "error: {name}: {error:#}")?;
                    failures += 1;
                }
                result => result?,
            }
        }
        ensure!(failures == 0, "{failures} of the scenes could not be pulled");
        Ok(())
    }

    /// Pulls one scene. If it goes to a folder, `stem` is its file's path without an extension.
    fn pull(
        &self,
        connection: &mut Connection,
        name: &str,
        mut syntax: Syntax,
        stem: Option<PathBuf>,
    ) -> anyhow::Result<()> {
        let (found, limits) =
            (connection.call(&GetSceneRequest { scene: name.to_owned() })?, self.limits.limits());
        let scene = found.scene.unwrap_or_default();
        let mut text = write_scene(&scene, syntax)?;
        // A TOML file may hold far fewer values than a JSON one.
        if stem.is_some() && syntax == Syntax::Toml && syntax.check_size(text.as_bytes(), &limits).is_err() {
            syntax = Syntax::Json;
            text = write_scene(&scene, syntax)?;
        }
        match syntax.check_size(text.as_bytes(), &limits) {
            Err(_) if self.all => writeln!(
                io::stderr(),
                "warning: to read the file of {name}, give `push` or `serve` --max-scene-bytes {}",
                text.len()
            )?,
            result => result
                .map_err(Error::from)
                .with_context(|| format!("the file of {name} could not be read back"))?,
        }
        let in_folder =
            stem.map(|stem| stem.with_extension(if syntax == Syntax::Json { "json" } else { "toml" }));
        let Some(path) = in_folder.as_ref().or(self.output.as_ref()) else {
            print(text.trim_end())?;
            return Ok(writeln!(io::stderr(), "Pulled {name}: revision {}", found.revision)?);
        };
        ensure!(
            !is_level_file(path, &limits),
            "{} is a level editor's file, whose layers a scene file cannot hold; choose another --output",
            path.display()
        );
        let levels = sources_of(path, &limits);
        replace_file(path, &text).with_context(|| format!("cannot write {}", path.display()))?;
        print(&format!("Pulled {name} to {}: revision {}", path.display(), found.revision))?;
        Ok(levels.iter().try_for_each(|level| warn_of_unused(level))?)
    }
}

/// Replaces a file atomically. A failure leaves the old file whole, and a server that watches it never sees a
/// part.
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

/// Returns the level files that a scene file names now.
fn sources_of(path: &Path, limits: &Limits) -> Vec<PathBuf> {
    let file = ListedFile { path: path.to_owned(), is_in_folder: false };
    let mut sources = Vec::new();
    // Only the names matter, and a file that is missing or broken may have none.
    let _ = read_file_of_scenes(&file, limits, &mut |source| sources.push(source.to_owned()));
    sources.retain(|source| is_level_file(source, limits));
    sources
}

fn warn_of_unused(level: &Path) -> io::Result<()> {
    let advice = "move it out of any folder that is served, or it will be taken for a scene of its own";
    writeln!(
        io::stderr(),
        "warning: the file no longer uses {}, but holds its cells; {advice}",
        level.display()
    )
}
