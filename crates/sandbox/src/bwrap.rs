//! Turns a job into bubblewrap's command line. It uses nothing newer than bubblewrap 0.8.

use std::{
    env, fs,
    io::{self, Write},
    os::fd::{AsRawFd, RawFd},
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Sandbox, job::Access};

/// What programs need of the host. The rest of `/usr` stays out, since `/usr/local` and `/usr/src` may hold data.
const SYSTEM: &[&str] = &[
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
];

const FILES: &[(&str, &str)] =
    &[("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n"), ("/etc/passwd", "job:x:1000:1000::/tmp:/bin/sh\n")];

/// Folders held in memory, which count toward the job's memory.
pub(crate) const TMPFS: [&str; 2] = ["/tmp", "/dev/shm"];

/// bubblewrap, as found on the server's `PATH`.
pub(crate) fn program() -> io::Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin".into());
    let found = env::split_paths(&path).map(|folder| folder.join("bwrap")).find(|program| program.is_file());
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "bubblewrap (bwrap) is not installed"))
}

/// `sources` has, for each of the job's mounts, the path at which bubblewrap will find it.
pub(crate) fn command(job: &mut Sandbox, sources: &[PathBuf], info: RawFd, seccomp: RawFd) -> io::Result<Command> {
    let mut bwrap = Command::new(program()?);
    bwrap.env_clear().current_dir("/");
    bwrap.args(["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]);
    bwrap.args(["--uid", "1000", "--gid", "1000", "--hostname", "sandbox"]);
    bwrap.args(["--info-fd", &info.to_string(), "--seccomp", &seccomp.to_string()]);

    for path in SYSTEM {
        match fs::read_link(path) {
            Ok(target) => bwrap.arg("--symlink").arg(target).arg(path),
            Err(_) if Path::new(path).exists() => bwrap.args(["--ro-bind", path, path]),
            Err(_) => continue,
        };
    }
    for (path, content) in FILES {
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(content.as_bytes())?;
        bwrap.args(["--file", &reader.as_raw_fd().to_string(), path]);
        job.fds.push(reader.into());
    }
    bwrap.args(["--proc", "/proc", "--dev", "/dev"]);
    for path in TMPFS {
        bwrap.args(["--size", &job.limits.memory.to_string(), "--tmpfs", path]);
    }
    for (mount, source) in job.mounts.iter().zip(sources) {
        bwrap.arg(if mount.access == Access::Writable { "--bind" } else { "--ro-bind" }).arg(source).arg(&mount.guest);
    }
    // Both are in memory and have no size limit.
    bwrap.args(["--remount-ro", "/dev", "--remount-ro", "/"]);

    for (name, value) in &job.env {
        bwrap.arg("--setenv").arg(name).arg(value);
    }
    bwrap.arg("--chdir").arg(&job.current_dir).arg("--").arg(&job.program).args(&job.args);
    Ok(bwrap)
}
