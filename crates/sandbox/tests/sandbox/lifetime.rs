use std::{io::Read, task::Poll, thread, time::Duration};

use tokio_util::sync::CancellationToken;
use wadi_error::Kind;
use wadi_sandbox::Sandbox;

use crate::{output, shell};

/// Gives the job a pipe, and returns a check that no process holds it any more.
fn with_witness(mut job: Sandbox) -> (Sandbox, impl FnOnce()) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    job.pass_fd(writer);
    (job, move || {
        let mut events = [rustix::event::PollFd::new(&reader, rustix::event::PollFlags::IN)];
        let patience = rustix::event::Timespec { tv_sec: 10, tv_nsec: 0 };
        assert_eq!(rustix::event::poll(&mut events, Some(&patience)).unwrap(), 1, "a process is left");
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    })
}

#[tokio::test]
async fn background_processes_end_with_the_job() {
    let (job, assert_gone) = with_witness(shell("setsid sleep 30 & echo started"));
    assert_eq!(output(job).await, "started\n");
    assert_gone();
}

#[tokio::test]
async fn cancelling_ends_the_job() {
    let (job, assert_gone) = with_witness(shell("sleep 30 & echo started; sleep 30"));
    let cancel = CancellationToken::new();
    let on_start = cancel.clone();
    let error = job.on_line(move |_, _| on_start.cancel()).run(&cancel).await.unwrap_err();
    assert_eq!(error.kind, Kind::Cancelled);
    assert_gone();
}

#[tokio::test]
async fn dropping_the_process_ends_the_job() {
    let (job, assert_gone) = with_witness(shell("sleep 30"));
    let process = job.spawn().await.unwrap();
    let end = process.wait();
    drop(process);
    assert_eq!(end.await.unwrap_err().kind, Kind::Cancelled);
    assert_gone();
}

#[test]
fn a_job_outlives_the_thread_that_started_it() {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.enable_all().thread_keep_alive(Duration::from_millis(1)).build().unwrap();
    let start = || runtime.block_on(shell("sleep 0.3").spawn()).unwrap();
    let process = thread::scope(|scope| scope.spawn(start).join().unwrap());
    assert!(runtime.block_on(process.wait()).unwrap().success());
}

#[tokio::test]
async fn a_job_may_end_before_anyone_looks() {
    let mut start = Box::pin(shell("echo done").spawn());
    let early = futures::poll!(&mut start);
    thread::sleep(Duration::from_millis(300));
    let process = if let Poll::Ready(process) = early { process } else { start.await };
    assert_eq!(process.unwrap().wait().await.unwrap().output, "done\n");
}
