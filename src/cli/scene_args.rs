//! The arguments that choose a scene, which is either loaded from a file or asked for on a running server.

use std::io::{self, Write};
use std::path::Path;

use anyhow::bail;

use super::manage::all_scenes;
use super::points::obstacle;
use super::remote::{Call, Connection, ConnectionFlags};
use crate::error::choices;
use crate::import::SceneReader;
use crate::proto::{Obstacle, PutSceneRequest, SceneKind, World};
use crate::{Error, Limits, Navigator};

pub enum SceneLocation {
    /// The scene was read from a file into this navigator, under this name.
    File(Box<Navigator>, String),
    /// The scene is on this server, under this name.
    Server(Box<Connection>, String),
}

#[derive(clap::Args)]
pub struct SceneArgs {
    /// A scene file or a level file; with --server, a scene's name
    #[arg(value_name = "SCENE")]
    scene: String,

    /// Ask the server at this host and port instead of reading a file [default: FOOTPATH_SERVER, if SCENE is no file]
    #[arg(long, value_name = "ADDR")]
    server: Option<String>,

    /// Which level of an LDtk project
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    level: Option<String>,

    /// The scene's state
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub variant: String,

    /// The kind of character
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub profile: String,

    /// Set a flag of the scene, such as a door's; repeat it for more
    #[arg(long = "flag", value_name = "NAME")]
    flags: Vec<String>,

    /// Add a hard obstacle, as X,Y or X,Y,Z with an optional :RADIUS; repeat it for more
    #[arg(long = "obstacle", value_name = "POINT[:RADIUS]", value_parser = obstacle, allow_hyphen_values = true)]
    obstacles: Vec<(Obstacle, bool)>,

    #[command(flatten)]
    remote: ConnectionFlags,
}

impl SceneArgs {
    pub fn world(&self) -> Option<World> {
        Some(World {
            flags: self.flags.clone(),
            obstacles: self.obstacles.iter().map(|(obstacle, _)| obstacle.clone()).collect(),
            ..Default::default()
        })
    }

    /// Asks one query. `request` builds it from the scene's name, and `local` answers it if the scene is a
    /// file. `is_3d` says whether the points were typed with three coordinates, if any were typed.
    pub fn ask<Q: Call>(
        &self,
        is_3d: Option<bool>,
        request: impl FnOnce(String) -> Q,
        local: impl FnOnce(&Navigator, &Q) -> Result<Q::Response, Error>,
    ) -> anyhow::Result<Q::Response> {
        match self.open(is_3d, None)? {
            SceneLocation::File(navigator, name) => Ok(local(&navigator, &request(name))?),
            SceneLocation::Server(mut connection, name) => connection.call(&request(name)),
        }
    }

    /// Loads the scene's file, or connects to its server. `is_3d` is `None` if no points were typed.
    /// `output` is a file that the command will write, so the scene must not be read from it.
    pub fn open(&self, is_3d: Option<bool>, output: Option<&Path>) -> anyhow::Result<SceneLocation> {
        let from_variable =
            || std::env::var("FOOTPATH_SERVER").ok().filter(|_| !Path::new(&self.scene).exists());
        self.server
            .clone()
            .or_else(from_variable)
            .map_or_else(|| self.load(is_3d, output), |address| self.connect(&address, is_3d))
    }

    fn connect(&self, address: &str, is_3d: Option<bool>) -> anyhow::Result<SceneLocation> {
        let mut connection = self.remote.connect(address)?;
        // Any error that matters will come from the query too, in better words.
        let scenes = all_scenes(&mut connection).unwrap_or_default();
        if let Some(scene) = scenes.iter().find(|scene| scene.name == self.scene) {
            self.check_dimensions(scene.kind(), is_3d)?;
        }
        Ok(SceneLocation::Server(connection.into(), self.scene.clone()))
    }

    fn load(&self, is_3d: Option<bool>, output: Option<&Path>) -> anyhow::Result<SceneLocation> {
        let path = Path::new(&self.scene);
        if path.extension().is_none() && !path.exists() {
            bail!(
                "there is no file {:?}; to ask a server for a scene of that name, add --server ADDR",
                self.scene
            );
        }
        let limits = Limits::default();
        let mut reading = SceneReader::new(&limits);
        let mut files = reading.read_all([path])?;
        if let Some(output) = output.filter(|output| reading.has_read(output)) {
            bail!("the scene is read from {}; give --output another name", output.display());
        }
        let levels = choices(
            files
                .iter()
                .map(|file| file.scene.name.split_once('/').map_or(&*file.scene.name, |(_, level)| level)),
        );
        let is_wanted = |name: &str| {
            self.level
                .as_ref()
                .is_none_or(|level| name.to_lowercase().ends_with(&format!("/{}", level.to_lowercase())))
        };
        files.retain(|file| is_wanted(&file.scene.name));
        let mut file = match <[_; 1]>::try_from(files) {
            Ok([file]) => file,
            Err(_) if path.is_dir() => bail!("{} does not hold exactly one scene; name one file", self.scene),
            Err(_) => {
                bail!("--level must name one of the levels of the LDtk project {}; {levels}", self.scene)
            }
        };
        self.check_dimensions(file.scene.kind(), is_3d)?;
        let (navigator, name) = (Navigator::new(), file.scene.name.clone());
        let mut stored = navigator.put_scene(PutSceneRequest {
            scene: Some(std::mem::take(&mut file.scene)),
            ..Default::default()
        })?;
        file.annotate(&mut stored.variants);
        if let Some(summary) = stored.variants.get(&self.variant) {
            summary.notes.iter().try_for_each(|note| writeln!(io::stderr(), "note: {note}"))?;
            summary.warnings.iter().try_for_each(|warning| writeln!(io::stderr(), "warning: {warning}"))?;
        }
        Ok(SceneLocation::File(navigator.into(), name))
    }

    /// Checks that the points and the obstacles suit the scene's kind. On surfaces, two numbers are most likely meant as x and z,
    /// but would be taken as x and y.
    fn check_dimensions(&self, kind: SceneKind, is_3d: Option<bool>) -> anyhow::Result<()> {
        let mut typed = self.obstacles.iter().map(|&(_, has_z)| has_z).chain(is_3d);
        match typed.find(|&has_z| has_z != (kind == SceneKind::Surfaces)) {
            Some(false) => bail!("the scene has surfaces; give its points as X,Y,Z"),
            Some(true) => bail!("the scene is flat; give its points as X,Y"),
            None => Ok(()),
        }
    }
}
