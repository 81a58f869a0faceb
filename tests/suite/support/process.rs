//! The built `footpath` command, as a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use footpath::proto::navigation_service_client::NavigationServiceClient;
use footpath::proto::scene_service_client::SceneServiceClient;
use footpath::proto::*;
use tonic::transport::Channel;

pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_footpath"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("FOOTPATH_")) {
        command.env_remove(name);
    }
    command.args(arguments.split_whitespace());
    command
}

/// What the command printed: to standard output if it should succeed, and otherwise to standard error.
#[track_caller]
pub fn output(command: &mut Command, exit_code: i32) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(exit_code), "{command:?}: {output:?}");
    String::from_utf8(if exit_code == 0 { output.stdout } else { output.stderr }).unwrap()
}

#[track_caller]
pub fn run(arguments: &str, exit_code: i32) -> String {
    output(&mut command(arguments), exit_code)
}

/// `serve` on a free port, in a folder.
pub fn serve_in(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut serve = command(&format!("serve {arguments}"));
    serve.current_dir(folder).env("FOOTPATH_LISTEN", "127.0.0.1:0").env("FOOTPATH_RELOAD_INTERVAL", "20ms");
    serve
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(done) = attempt() {
            return done;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn send_signal(signal: &str, process: impl std::fmt::Display) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]).status().unwrap().success()
    );
}

/// Dropping it kills the server without warning.
pub struct Serving {
    child: Child,
    /// Standard output and standard error.
    said: Arc<Mutex<String>>,
    readers: Vec<std::thread::JoinHandle<()>>,
    pub address: String,
}

impl Serving {
    /// In the project's folder, with no store.
    pub fn start(arguments: &str) -> Self {
        Self::of(&mut serve_in(".", &format!("--store memory {arguments}")))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let said = Arc::new(Mutex::new(String::new()));
        let pipes: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        let readers = pipes.map(|pipe| {
            let said = Arc::clone(&said);
            std::thread::spawn(move || {
                for line in BufReader::new(pipe).lines() {
                    *said.lock().unwrap() += &(line.unwrap() + "\n");
                }
            })
        });
        let mut serving = Self { child, said, readers: readers.into(), address: String::new() };
        serving.address = serving.address_after("Listening on ").replace("0.0.0.0", "127.0.0.1");
        serving
    }

    pub fn said(&self) -> String {
        self.said.lock().unwrap().clone()
    }

    pub fn has_ended(&self) -> bool {
        self.readers.iter().all(|reader| reader.is_finished())
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        eventually(|| {
            let has_ended = self.has_ended();
            let is_said = self.said().contains(text);
            assert!(is_said || !has_ended, "the server never said {text:?}, but: {}", self.said());
            is_said.then_some(())
        })
    }

    fn address_after(&self, text: &str) -> String {
        self.wait_for(text);
        self.said().split_once(text).unwrap().1.split(['"', '/', '\n']).next().unwrap().to_owned()
    }

    /// The whole response of the metrics port.
    pub fn get(&self, path: &str) -> String {
        let mut stream = std::net::TcpStream::connect(self.address_after("Metrics on http://")).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    }

    pub fn signal(&self, signal: &str) {
        send_signal(signal, self.child.id());
    }

    /// Waits for a clean exit, and gives all that it said.
    pub fn ended(mut self) -> String {
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.said());
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        self.said()
    }

    /// Runs a client command against it.
    #[track_caller]
    pub fn run(&self, arguments: &str, exit_code: i32) -> String {
        output(command(arguments).env("FOOTPATH_SERVER", &self.address), exit_code)
    }

    pub fn channel(&self) -> Channel {
        Channel::from_shared(format!("http://{}", self.address)).unwrap().connect_lazy()
    }

    pub fn scenes(&self) -> SceneServiceClient<Channel> {
        SceneServiceClient::new(self.channel())
    }

    pub fn navigation(&self) -> NavigationServiceClient<Channel> {
        NavigationServiceClient::new(self.channel())
    }

    /// The revision and the cell size of a scene, which these tests use to tell its contents apart.
    pub async fn state_of(&self, name: &str) -> Option<(u32, u32)> {
        match self
            .scenes()
            .get_scene(GetSceneRequest { scene: name.into() })
            .await
            .map(|found| found.into_inner())
        {
            Ok(found) => Some((found.revision, found.scene.unwrap().cell_size.unwrap() as u32)),
            Err(status) if status.code() == tonic::Code::NotFound => None,
            Err(status) => panic!("{status}"),
        }
    }

    pub async fn reaches(&self, name: &str, state: Option<(u32, u32)>) {
        let started = Instant::now();
        while self.state_of(name).await != state {
            assert!(
                started.elapsed() < Duration::from_secs(60),
                "{name} never reached {state:?}: {}",
                self.said()
            );
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Gives the new revision.
    pub async fn put(&self, name: &str, cell_size: u32) -> Result<u32, tonic::Status> {
        Ok(self.scenes().put_scene(small_scene(name, cell_size)).await?.into_inner().revision)
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn small_scene(name: &str, cell_size: u32) -> PutSceneRequest {
    super::put_request(
        serde_json::json!({"name": name, "cell_size": cell_size, "variants": {"default": {"mask": {"rows": ["..."]}}}}),
    )
}

/// Saves the file of [`small_scene`] in one step.
pub fn save_scene(folder: impl AsRef<Path>, name: &str, cell_size: u32) {
    let draft = folder.as_ref().join(".draft");
    std::fs::write(&draft, format!("cell_size = {cell_size}\nvariants.default.mask.rows = ['...']")).unwrap();
    std::fs::rename(draft, folder.as_ref().join(format!("{name}.toml"))).unwrap();
}
