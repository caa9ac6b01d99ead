use std::{
    fs,
    io::Read,
    net::TcpListener,
    os::unix::{fs::MetadataExt, net::UnixListener},
    sync::mpsc,
};

use wadi_error::Kind;
use wadi_sandbox::{Sandbox, Stream};

use crate::{output, run, shell};

#[tokio::test]
async fn this_machine_passes_the_check() {
    assert!(wadi_sandbox::check().await.unwrap().starts_with("bubblewrap "));
}

#[tokio::test]
async fn a_job_gets_its_own_environment_and_no_other() {
    let job = Sandbox::new("env").env("GIVEN", "a b");
    let printed = output(job).await;
    let mut names: Vec<_> = printed.lines().map(|line| line.split('=').next().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["GIVEN", "HOME", "LANG", "PATH", "PWD"]);
    assert_eq!(output(shell("cat /proc/1/environ; ls /proc/self/fd")).await, "0\n1\n2\n3\n");
}

#[tokio::test]
async fn a_job_sees_only_its_mounts() {
    let host = tempfile::tempdir().unwrap();
    for name in ["in", "out", "private"] {
        fs::create_dir(host.path().join(name)).unwrap();
        fs::write(host.path().join(name).join("file"), name).unwrap();
    }
    let script = format!(
        "cat /in/file >> /out/file; test ! -e {} && for at in /in / /dev /usr/bin; do ! touch $at/new || exit 1; done",
        host.path().join("private").display()
    );
    output(shell(&script).read_only(host.path().join("in"), "/in").writable(host.path().join("out"), "/out")).await;
    assert_eq!(fs::read_to_string(host.path().join("out/file")).unwrap(), "outin");
}

#[tokio::test]
async fn a_job_has_no_privileges() {
    let host = tempfile::tempdir().unwrap();
    let status = output(shell("touch /out/made; cat /proc/self/status").writable(host.path(), "/out")).await;
    for line in ["CapEff:\t0000000000000000", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"] {
        assert!(status.contains(line), "{line} is not in {status}");
    }
    assert_ne!(fs::metadata(host.path().join("made")).unwrap().uid(), 0);
    let nested = run(shell("unshare --user true")).await.unwrap();
    assert!(nested.output.contains("not implemented"), "{nested:?}");
}

#[tokio::test]
async fn a_job_cannot_reach_a_server_on_the_host() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!("echo hello > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    assert!(run(shell(&script)).await.unwrap().output.contains("Connection refused"));
}

#[tokio::test]
async fn a_job_can_use_the_sockets_and_files_that_it_is_given() {
    let host = tempfile::tempdir().unwrap();
    let _listener = UnixListener::bind(host.path().join("socket")).unwrap();
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut job = shell("test -S /run/socket -a -w /run/socket && echo passed >&$FD");
    let fd = job.pass_fd(writer);
    output(job.env("FD", fd.to_string()).read_only(host.path().join("socket"), "/run/socket")).await;
    let mut passed = String::new();
    reader.read_to_string(&mut passed).unwrap();
    assert_eq!(passed, "passed\n");
}

#[tokio::test]
async fn lines_arrive_by_stream_and_whole() {
    let (sender, lines) = mpsc::channel();
    let job = shell("printf 'o'; printf 'ne\\ntwo'; echo bad >&2; exit 3");
    let exit = run(job.on_line(move |stream, line| sender.send((stream, line.to_owned())).unwrap())).await.unwrap();
    let (stdout, stderr): (Vec<_>, Vec<_>) = lines.try_iter().partition(|(stream, _)| *stream == Stream::Stdout);
    assert_eq!(exit.code, 3);
    assert_eq!(stdout, [(Stream::Stdout, "one".into()), (Stream::Stdout, "two".into())]);
    assert_eq!(stderr, [(Stream::Stderr, "bad".into())]);
}

#[tokio::test]
async fn a_sandbox_that_cannot_be_built_runs_nothing() {
    let error = run(shell("true").shared("/bin/sh", "/usr/bin/no/such/place")).await.unwrap_err();
    assert_eq!(error.kind, Kind::Unavailable);
    assert!(error.message.contains("bwrap:"), "{error}");
}
