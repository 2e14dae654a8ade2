//! File systems of a test's own, in a private namespace, so that no root is needed.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Daemon, wait_for};

pub struct Mount {
    keeper: Daemon,
    path: PathBuf,
}

impl Mount {
    /// Of 60 MB.
    pub fn small_disk(path: &Path) -> Self {
        Self::by(r#"mount -t tmpfs -o size=60m none "$0" && exec sleep infinity"#, path)
    }

    /// As NFS does, it keeps an open file that is deleted under a hidden name, and remembers for a
    /// while that a file was not found. Another node would see it as `<path>.node`.
    pub fn like_nfs(path: &Path) -> Self {
        let script = r#"mkdir "$0.node" && exec bindfs -f --no-allow-other -o negative_timeout=3 \
                        "$0.node" "$0""#;
        Self::by(script, path)
    }

    /// In place of the kernel's control groups, as plain files in this process's own group.
    pub fn cgroups(files: &[(&str, &str)]) -> Self {
        let mount = Self::small_disk(Path::new("/sys/fs/cgroup"));
        files.iter().for_each(|(name, text)| mount.write_in_cgroup(name, text));
        mount
    }

    pub fn write_in_cgroup(&self, name: &str, text: &str) {
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap();
        let first_version = groups.lines().find_map(|line| line.split_once(":memory:"));
        let folder = match first_version {
            Some((_, group)) => format!("memory{group}"),
            None => groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap().to_owned(),
        };
        fs::create_dir_all(self.inside().join(&folder)).unwrap();
        fs::write(self.inside().join(folder).join(name), text).unwrap();
    }

    fn by(script: &str, path: &Path) -> Self {
        fs::create_dir_all(path).unwrap();
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(path);
        let mut keeper = Daemon(unshare.spawn().unwrap());
        let count = |process: &str| {
            let mounts = fs::read_to_string(format!("/proc/{process}/mountinfo")).unwrap();
            mounts.matches(&format!(" {} ", path.display())).count()
        };
        wait_for("the mount", || {
            assert!(keeper.0.try_wait().unwrap().is_none(), "it could not be mounted");
            (count(&keeper.0.id().to_string()) > count("self")).then_some(())
        });
        Self { keeper, path: path.to_owned() }
    }

    /// For a program that sees it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--user", "--mount", "--preserve-credentials"]);
        command.arg(format!("--target={}", self.keeper.0.id()));
        // Entering forgets the working folder.
        command.args(["env", "--chdir"]).arg(self.path.parent().unwrap()).arg(program);
        command
    }

    /// Its path for the test itself.
    pub fn inside(&self) -> PathBuf {
        format!("/proc/{}/root{}", self.keeper.0.id(), self.path.display()).into()
    }

    pub fn fill(&self) {
        let mut ballast =
            File::options().create(true).append(true).open(self.inside().join("ballast")).unwrap();
        let error = io::copy(&mut io::repeat(1).take(1 << 30), &mut ballast).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }

    /// Gives back so many bytes of a disk that has been filled.
    pub fn free(&self, bytes: u64) {
        let ballast = File::options().write(true).open(self.inside().join("ballast")).unwrap();
        ballast.set_len(ballast.metadata().unwrap().len() - bytes).unwrap();
    }

    pub fn make_room(&self) {
        fs::remove_file(self.inside().join("ballast")).unwrap();
    }

    pub fn set_read_only(&self, is_read_only: bool) {
        let script =
            if is_read_only { r#"mount -o bind,ro "$0" "$0""# } else { r#"umount -l "$0""# };
        assert!(
            self.command("sh").args(["-c", script]).arg(&self.path).status().unwrap().success()
        );
    }
}
