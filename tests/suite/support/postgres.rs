//! A real PostgreSQL on loopback. Each test has its own, so that it can stop and start it.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::certificates::write_certificates;
use super::process::{output, send_signal};

pub const PASSWORD: &str = "hunter2";
const NOBODY: u32 = 65534;

pub struct Postgres {
    /// It also holds the files of [`write_certificates`].
    pub folder: TempDir,
    pub port: u16,
    /// PostgreSQL refuses to run as root.
    user: Option<u32>,
}

/// From the `PATH`, or from where Debian keeps it.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path().join("bin"));
    let path = std::env::var_os("PATH").unwrap();
    let mut folders = std::env::split_paths(&path).chain(versions);
    folders.find(|folder| folder.join(name).exists()).expect("install the PostgreSQL server").join(name)
}

impl Postgres {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        write_certificates(folder.path());
        std::fs::write(folder.path().join("password"), PASSWORD).unwrap();
        for path in
            folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder.path().into()])
        {
            chown(&path, user, user).unwrap();
            std::fs::set_permissions(
                &path,
                PermissionsExt::from_mode(if path.is_dir() { 0o700 } else { 0o600 }),
            )
            .unwrap();
        }
        // Below the ports that the system hands out, so that nothing takes it during a restart.
        let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
        let port = std::iter::repeat_with(|| fastrand::u16(10_000..32_000)).find(is_free).unwrap();
        let postgres = Self { folder, port, user };
        postgres.run("initdb", "-D data -U footpath -A scram-sha-256 --auth-local=trust --pwfile=password -E UTF8 --no-locale --no-sync");
        let home = postgres.path().display();
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = '{home}'\nssl = on\n\
             ssl_cert_file = '../server.pem'\nssl_key_file = '../server.key'\nssl_ca_file = '../ca.pem'"
        );
        std::fs::write(postgres.path().join("data/postgresql.conf"), settings).unwrap();
        postgres.start();
        postgres
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://footpath:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    pub fn start(&self) {
        self.run("pg_ctl", "-D data -l log -w start");
    }

    /// As in a crash.
    pub fn stop(&self) {
        self.run("pg_ctl", "-D data -m immediate -w stop");
    }

    /// `STOP` makes it silent, as when a network drops its packets, and `CONT` ends that.
    pub fn signal_all(&self, signal: &str) {
        let status = std::fs::read_to_string(self.path().join("data/postmaster.pid")).unwrap();
        let parent = status.lines().next().unwrap();
        send_signal(signal, parent);
        Command::new("pkill").args([&format!("-{signal}"), "-P", parent]).status().unwrap();
    }

    pub fn sql(&self, script: &str) -> String {
        let mut psql = self
            .command("psql", &format!("-XAtq -v ON_ERROR_STOP=1 -U footpath -p {} -d postgres", self.port));
        output(psql.arg("-h").arg(self.path()).args(["-c", script]), 0).trim().to_owned()
    }

    fn run(&self, name: &str, arguments: &str) {
        output(&mut self.command(name, arguments), 0);
    }

    fn command(&self, name: &str, arguments: &str) -> Command {
        let mut command = Command::new(program(name));
        command.args(arguments.split_whitespace()).current_dir(self.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", "-D data -m immediate -t 5 stop").output();
    }
}
