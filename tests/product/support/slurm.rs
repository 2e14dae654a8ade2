//! A Slurm of the test's own: one node with two processors, on free loopback ports.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{free_port, in_repository, wait_for};

pub struct Cluster {
    pub config: String,
    daemons: Vec<Child>,
    folder: TempDir,
}

impl Cluster {
    /// From the configuration in deploy/, with its names, ports and folders made the test's own.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        let dir = folder.path().display().to_string();
        let user =
            String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
        let (user, host) = (user.trim(), bionmf::internals::host_name());
        let host = host.split('.').next().unwrap();
        let overrides = format!(
            "SlurmctldHost={host}(127.0.0.1)\nNodeName={host} NodeAddr=127.0.0.1 CPUs=2\nSlurmUser={user}\nSlurmdUser={user}\n\
             SlurmctldPort={}\nSlurmdPort={}\nAuthInfo=socket={dir}/munge.sock\nStateSaveLocation={dir}/state\n\
             SlurmdSpoolDir={dir}/spool\nSlurmctldPidFile={dir}/c.pid\nSlurmdPidFile={dir}/d.pid\n\
             MessageTimeout=2\nSlurmdParameters=config_overrides\nCommunicationParameters=NoInAddrAny,NoCtldInAddrAny\n\
             SelectTypeParameters=CR_CPU\nSchedulerParameters=batch_sched_delay=0,sched_interval=1\n",
            free_port(),
            free_port(),
        );
        let deployed = fs::read_to_string(in_repository("deploy/slurm.conf")).unwrap();
        let is_kept = |line: &&str| {
            line.split_once('=').is_some_and(|(key, _)| !overrides.contains(&format!("{key}=")))
        };
        let config = format!("{dir}/slurm.conf");
        fs::write(
            &config,
            overrides.clone() + &deployed.lines().filter(is_kept).collect::<Vec<_>>().join("\n"),
        )
        .unwrap();
        fs::write(folder.path().join("key"), uuid::Uuid::new_v4().to_string()).unwrap();
        fs::set_permissions(folder.path().join("key"), fs::Permissions::from_mode(0o600)).unwrap();

        let mut cluster = Self { config, daemons: Vec::new(), folder };
        cluster.daemon(&format!("munged -F -f --key-file={dir}/key --socket={dir}/munge.sock --pid-file={dir}/m.pid --seed-file={dir}/seed"));
        wait_for("munge", || cluster.folder.path().join("munge.sock").exists().then_some(()));
        cluster.daemon("slurmctld -D");
        cluster.daemon("slurmd -D");
        wait_for("the node", || {
            (cluster.run("sinfo --noheader --format=%T").trim() == "idle").then_some(())
        });
        cluster
    }

    /// Stops or continues the controller's process.
    pub fn signal_controller(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.daemons[1]), signal).unwrap();
    }

    pub fn run(&self, command: &str) -> String {
        String::from_utf8(self.command(command).output().unwrap().stdout).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(words.split(' ').next().unwrap());
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        command.args(words.split(' ').skip(1)).env("SLURM_CONF", &self.config).env("PATH", path);
        command
    }

    fn daemon(&mut self, words: &str) {
        let log = || {
            File::options().create(true).append(true).open(self.folder.path().join("log")).unwrap()
        };
        self.daemons.push(self.command(words).stdout(log()).stderr(log()).spawn().unwrap());
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.path().join("log")).unwrap());
            self.run("scancel --partition=main");
        }
        for daemon in self.daemons.iter_mut().rev() {
            daemon.kill().ok();
            daemon.wait().ok();
        }
    }
}
