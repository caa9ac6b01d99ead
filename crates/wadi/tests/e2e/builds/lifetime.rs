use std::fs;

use serde_json::json;

use super::{Project, SITE};
use crate::support::{Server, eventually};

fn build_folders(server: &Server) -> usize {
    fs::read_dir(server.data_dir().join("builds")).unwrap().count()
}

/// A build script that waits, and a test for whether it is running anywhere on the machine.
fn sleeper(server: &Server) -> (String, impl Fn() -> bool + use<>) {
    let time = format!("300.{}", server.pid());
    let command_line = format!("sleep\0{time}\0");
    let is_running = move || {
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes
            .any(|process| fs::read(process.path().join("cmdline")).is_ok_and(|line| line == command_line.as_bytes()))
    };
    (format!("setsid sleep {time} & wait"), is_running)
}

#[tokio::test]
async fn an_idle_build_folder_goes_away() {
    let server = Server::start_with(&[("WADI_BUILD_IDLE_MS", "100")]).await;
    let project = Project::create(&server, "p", &[("index.html", "hello")]).await.deploy().await;
    eventually("the folder to go", async || build_folders(&server) == 0).await;
    assert_eq!(project.deploy().await.get("/").await.unwrap(), "hello");
}

#[tokio::test]
async fn a_killed_server_leaves_no_process_and_clears_its_folders_at_the_next_start() {
    let mut server = Server::start().await;
    let (script, is_running) = sleeper(&server);
    Project::create(&server, "p", &[SITE]).await.set_build_script(&script).await;
    let deploy = server.request(reqwest::Method::POST, "/tools/deploy_project").json(&json!({"project": "p"}));
    let _deploy = tokio::spawn(deploy.send());
    eventually("the build to start", async || is_running()).await;

    server.kill().await;
    eventually("the build to end", async || !is_running()).await;
    assert_eq!(build_folders(&server), 1);
    server.start_again().await;
    eventually("the folder to go", async || build_folders(&server) == 0).await;
}

#[tokio::test]
async fn a_stopped_build_ends_and_frees_its_project() {
    let server = Server::start().await;
    let (script, is_running) = sleeper(&server);
    let project = Project::create(&server, "p", &[SITE, ("dist/index.html", "next")]).await;
    project.set_build_script(&script).await;
    let code = json!({"code": "await tools.deploy_project({project: 'p'})"});
    tokio::select! {
        outcome = server.post("/exec", code) => panic!("{outcome:?}"),
        () = eventually("the build to start", async || is_running()) => {}
    }

    project.set_build_script("true").await;
    assert_eq!(project.deploy().await.get("/").await.unwrap(), "next");
    assert!(!is_running());
}
