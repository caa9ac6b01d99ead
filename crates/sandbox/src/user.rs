//! Runs jobs as an unprivileged user when the server is root.
//!
//! A user namespace alone would leave a job as the host's root: exempt from the limit on processes, and the owner of
//! `/dev/null` and of every system file.

use std::{
    ffi::CString,
    io,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{self, CWD, Gid, Mode, OFlags, Uid},
    mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags},
    thread::{self, UnshareFlags},
};

use crate::job::Mount;

/// No distribution assigns this id, and it is low enough to exist inside a container.
const JOB_ID: u32 = 65530;

/// Who jobs run as, if that is not the server's own user.
pub(crate) fn job_user() -> Option<(Uid, Gid)> {
    rustix::process::geteuid().is_root().then(|| (Uid::from_raw(JOB_ID), Gid::from_raw(JOB_ID)))
}

/// Runs `work` with the job's real user id. Root in a container lacks the capability to set another user's limits.
pub(crate) fn as_job_user(work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    let Some((uid, gid)) = job_user() else { return work() };
    // Ids belong to a thread, and go with it.
    let switch_and_work = || {
        thread::set_thread_res_gid(gid, None, None)?;
        thread::set_thread_res_uid(uid, None, None)?;
        work()
    };
    std::thread::scope(|scope| scope.spawn(switch_and_work).join()).map_err(|_| io::Error::other("a thread failed"))?
}

/// The steps from root to the job's user. That user can't reach root's folders, so each of the job's mounts is first
/// shown at `/tmp/N` in a private mount namespace, where bubblewrap picks it up.
pub(crate) struct Demotion {
    user: (Uid, Gid),
    stages: Vec<Stage>,
}

struct Stage {
    tree: OwnedFd,
    is_dir: bool,
    at: CString,
}

impl Demotion {
    pub fn prepare(user: (Uid, Gid), mounts: &[Mount]) -> io::Result<Self> {
        let stage = |(index, mount): (usize, &Mount)| {
            let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
            let tree = mount::open_tree(CWD, &mount.host, flags)?;
            Ok(Stage { tree, is_dir: mount.host.is_dir(), at: CString::new(format!("/tmp/{index}"))? })
        };
        Ok(Self { user, stages: mounts.iter().enumerate().map(stage).collect::<io::Result<_>>()? })
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.stages.iter().map(|stage| Path::new(std::ffi::OsStr::from_bytes(stage.at.as_bytes())).into()).collect()
    }

    /// Runs between `fork` and `exec`, so it must not allocate.
    pub fn apply(&self) -> io::Result<()> {
        // SAFETY: the table of open files stays as it is.
        unsafe { thread::unshare_unsafe(UnshareFlags::NEWNS) }?;
        mount::mount_change(c"/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
        mount::mount(c"tmpfs", c"/tmp", c"tmpfs", MountFlags::NOSUID | MountFlags::NODEV, c"mode=755")?;
        for stage in &self.stages {
            if stage.is_dir {
                fs::mkdir(&*stage.at, Mode::RWXU)?;
            } else {
                fs::open(&*stage.at, OFlags::CREATE | OFlags::CLOEXEC, Mode::RUSR)?;
            }
            mount::move_mount(&stage.tree, c"", CWD, &*stage.at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
        }
        let (uid, gid) = self.user;
        thread::set_thread_groups(&[])?;
        thread::set_thread_res_gid(gid, gid, gid)?;
        Ok(thread::set_thread_res_uid(uid, uid, uid)?)
    }
}
