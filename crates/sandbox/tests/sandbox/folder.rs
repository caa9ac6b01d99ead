use std::{fs, path::PathBuf};

use tempfile::TempDir;
use wadi_error::Kind;
use wadi_sandbox::Folder;

use crate::{output, shell};

/// A folder in which `script` has run. Beside it lies `outside/secret`.
async fn after(script: &str) -> (TempDir, Folder) {
    let host = tempfile::tempdir().unwrap();
    Folder::open(host.path()).unwrap().write("outside/secret", b"secret").unwrap();
    let folder = Folder::open(host.path().join("work")).unwrap();
    output(shell(script).writable(folder.path(), "/work").current_dir("/work")).await;
    (host, folder)
}

#[tokio::test]
async fn links_and_special_files_are_never_read() {
    let (_host, folder) =
        after("ln -s ../outside/secret file; ln -s ../outside dir; mkfifo pipe; echo ok > plain").await;
    for path in ["file", "dir/secret", "pipe", "../outside/secret", "/etc/hostname", "."] {
        assert_eq!(folder.read(path, 100).unwrap_err().kind, Kind::Invalid, "{path}");
    }
    assert_eq!(folder.read("./missing/../plain", 100).unwrap().unwrap(), b"ok\n");
    assert_eq!(folder.read("plain", 2).unwrap_err().kind, Kind::Limit);
    assert_eq!(folder.read("missing/file", 100).unwrap(), None);

    let mut seen = Vec::new();
    folder.walk("", |found| Ok((seen.push(found.path.to_owned()), true).1)).unwrap();
    seen.sort();
    assert_eq!(seen, ["dir", "file", "pipe", "plain"].map(PathBuf::from));
}

#[tokio::test]
async fn writing_replaces_links_and_gives_files_that_the_job_can_change() {
    let (host, folder) = after("ln -s ../outside/secret file; ln -s ../outside dir; mkdir -p deep/er").await;
    for path in ["file", "dir/secret", "deep/er/new/file"] {
        folder.write(path, b"new").unwrap();
        output(shell(&format!("echo er >> /work/{path}")).writable(folder.path(), "/work")).await;
        assert_eq!(folder.read(path, 100).unwrap().unwrap(), b"newer\n");
    }
    assert_eq!(fs::read(host.path().join("outside/secret")).unwrap(), b"secret");
}

#[tokio::test]
async fn anything_can_be_removed() {
    let script =
        "mkdir -p top/locked/in top/$(printf 'd/%.0s' {1..1500}); ln -s ../../outside top/link; chmod 0 top/locked";
    let (host, folder) = after(script).await;
    assert_eq!(folder.disk_usage().unwrap_err().kind, Kind::Limit);
    folder.remove("top").unwrap();
    assert_eq!(folder.disk_usage().unwrap(), 0);
    assert!(host.path().join("outside/secret").exists());
}
