//! When an app's process starts and stops.

use std::fs;

use futures::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{Project, workerds};
use crate::support::{Server, eventually};

const COUNTER: &str = "
    if (path == '/spin') for (;;) {}
    if (path == '/hoard') for (const kept = []; kept.length < 100; ) kept.push(new Array(1e6).fill(0.5));
    return new Response(globalThis.hits = (globalThis.hits ?? 0) + 1);";

#[tokio::test]
async fn a_dormant_app_holds_nothing_and_wakes_once() {
    let server = Server::start_with(&[("WADI_APP_IDLE_SECONDS", "2")]).await;
    let app = Project::create(&server, "app").await;
    app.deploy_worker(COUNTER, json!({})).await;
    assert_eq!(app.text("/").await, "1");
    let has_no_folder = || fs::read_dir(server.data_dir().join("running-apps")).unwrap().next().is_none();
    eventually("the app to stop", async || workerds(&server).is_empty() && has_no_folder()).await;

    let mut hits = join_all((0..5).map(|_| app.text("/"))).await;
    hits.sort();
    assert_eq!(hits, ["1", "2", "3", "4", "5"]);
}

#[tokio::test]
async fn apps_take_turns_past_the_limit() {
    let server = Server::start_with(&[("WADI_MAX_AWAKE_APPS", "2")]).await;
    let mut apps = Vec::new();
    for name in ["a", "b", "c"] {
        let app = Project::create(&server, name).await;
        app.deploy_worker(&format!("await scheduler.wait(50); return new Response('{name}')"), json!({})).await;
        apps.push(app);
    }
    assert_eq!(workerds(&server).len(), 2);
    assert_eq!(join_all(apps.iter().map(|app| app.text("/"))).await, ["a", "b", "c"]);
    assert!(workerds(&server).len() <= 2);
}

#[tokio::test]
async fn an_app_comes_back_after_a_hang_a_crash_and_running_out_of_memory() {
    let server = Server::start_with(&[("WADI_APP_BUSY_SECONDS", "4"), ("WADI_APP_MEMORY_MIB", "32")]).await;
    let app = Project::create(&server, "app").await;
    app.deploy_worker(COUNTER, json!({})).await;

    assert_eq!(app.get("/spin").await.0, 503);
    assert!(app.has_logged("endless loop").await);
    assert_eq!(app.text("/").await, "1");

    let [workerd] = workerds(&server)[..] else { panic!("expected one process") };
    kill_process(Pid::from_raw(workerd as i32).unwrap(), Signal::KILL).unwrap();
    eventually("the crash to be logged", async || app.has_logged("exited with status 137").await).await;
    assert_eq!(app.text("/").await, "1");

    assert_eq!(app.get("/hoard").await.0, 500);
    assert!(app.has_logged("exceeded memory limit").await);
    assert_eq!(app.text("/").await, "1");
}
