//! Where a question goes: to a file, in process, or to a running server.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::{PutSceneRequest, World};
use footpath::tonic::transport::{Channel, Endpoint};
use footpath::tonic::{Response, Status};
use footpath::{Error, Limits, Navigator, read_scenes};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

pub type Client = NavigationServiceClient<Channel>;

#[derive(clap::Args)]
pub struct Source {
    /// A scene file or a level file; with --server, a scene's name
    #[arg(value_name = "SCENE")]
    scene: String,

    /// Ask the server at this host and port instead of reading a file
    #[arg(long, value_name = "ADDR")]
    server: Option<String>,

    /// The scene's state
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub variant: String,

    /// The kind of character
    #[arg(long, value_name = "NAME", default_value = "default")]
    pub profile: String,

    /// Set a flag of the scene, such as a door's; repeat it for more
    #[arg(long = "flag", value_name = "NAME")]
    flags: Vec<String>,
}

impl Source {
    pub fn world(&self) -> Option<World> {
        Some(World { flags: self.flags.clone(), ..Default::default() })
    }

    /// `request` is given the scene's name, and goes to whichever of `local` and `remote` applies.
    pub fn ask<Q, A>(
        &self,
        request: impl FnOnce(String) -> Q,
        local: impl FnOnce(&Navigator, &Q) -> Result<A, Error>,
        remote: impl AsyncFnOnce(&mut Client, Q) -> Result<Response<A>, Status>,
    ) -> anyhow::Result<A> {
        let Some(address) = &self.server else {
            let (navigator, name) = self.load()?;
            return Ok(local(&navigator, &request(name))?);
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut client = connect(address).await?;
            let response = remote(&mut client, request(self.scene.clone())).await;
            response
                .map(Response::into_inner)
                .map_err(|status| anyhow!("{} ({:?})", status.message(), status.code()))
        })
    }

    fn load(&self) -> anyhow::Result<(Navigator, String)> {
        let path = Path::new(&self.scene);
        if path.extension().is_none() && !path.exists() {
            bail!(
                "there is no file {:?}; to ask a server for a scene of that name, add --server ADDR",
                self.scene
            );
        }
        let Ok([file]) = <[_; 1]>::try_from(read_scenes([path], &Limits::default())?) else {
            bail!("{} does not hold exactly one scene; name one file", self.scene);
        };
        let (navigator, name) = (Navigator::new(), file.scene.name.clone());
        let stored =
            navigator.put_scene(PutSceneRequest { scene: Some(file.scene), ..Default::default() })?;
        for warning in stored.variants.get(&self.variant).iter().flat_map(|summary| &summary.warnings) {
            writeln!(io::stderr(), "warning: {warning}")?;
        }
        Ok((navigator, name))
    }
}

async fn connect(address: &str) -> anyhow::Result<Client> {
    let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    if !url.starts_with("http://") {
        bail!("--server must be HOST:PORT or an http:// URL, not {address:?}");
    }
    let endpoint =
        Endpoint::from_shared(url).with_context(|| format!("--server must be HOST:PORT, not {address:?}"))?;
    let channel = (endpoint.connect_timeout(CONNECT_TIMEOUT).timeout(ANSWER_TIMEOUT).connect().await)
        .map_err(|error| anyhow!("cannot reach a server at {address}: {}", anyhow!(error).root_cause()))?;
    // An unsmoothed route through a large maze is longer than the usual limit of 4 MiB.
    Ok(Client::new(channel).max_decoding_message_size(usize::MAX))
}
