//! Scripts, through the real server. `wadi-isolate` tests the language, the globals and the limits.

use std::fs;

use reqwest::Method;
use serde_json::json;

use crate::support::{Server, eventually};

/// Says that it has started, and then never ends.
const SPIN: &str = "await tools.write({ project: 'workspace', path: 'started', content: '' }); for (;;) {}";

/// The state of each live descendant of a process, by id.
fn descendants(pid: u32) -> Vec<(u32, char)> {
    let stats =
        fs::read_dir("/proc").unwrap().filter_map(|entry| stat(entry.ok()?.file_name().to_str()?.parse().ok()?));
    let children: Vec<_> = stats.filter(|&(.., parent)| parent == pid).collect();
    children.into_iter().flat_map(|(child, state, _)| [vec![(child, state)], descendants(child)].concat()).collect()
}

/// The id, state and parent of a live process.
fn stat(pid: u32) -> Option<(u32, char, u32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let state = fields.next()?.chars().next().filter(|&state| state != 'Z')?;
    Some((pid, state, fields.next()?.parse().ok()?))
}

/// Aborting the task hangs up.
async fn spin(server: &Server) -> tokio::task::AbortHandle {
    let request = server.request(Method::POST, "/exec").json(&json!({ "code": SPIN, "timeout_ms": 600_000 }));
    let task = tokio::spawn(request.send());
    let started = async || server.try_call("read", json!({ "project": "workspace", "path": "started" })).await.is_ok();
    eventually("the script to start", started).await;
    task.abort_handle()
}

#[tokio::test]
async fn a_script_works_on_files() {
    let server = Server::start().await;
    let code = r#"
        const project = "workspace", names: string[] = ["a", "b", "c"];
        await Promise.all(names.map((name) => tools.write({ project, path: `${name}.txt`, content: name.repeat(1e5) })));
        console.log("written");
        const { content } = await tools.read({ project, path: "b.txt" });
        [content.length, await tools.read({ project, path: "d.txt" }).catch((error) => error.kind)]"#;
    assert_eq!(server.exec(code).await, json!({ "ok": true, "result": [100_000, "not_found"], "logs": ["written"] }));
}

#[tokio::test]
async fn a_failed_script_is_an_ordinary_reply() {
    let server = Server::start().await;
    let error = json!({ "kind": "script", "message": "Error: no\n    at line 2: throw new Error('no')" });
    assert_eq!(
        server.exec("console.log(1)\nthrow new Error('no')").await,
        json!({ "ok": false, "result": null, "logs": ["1"], "error": error })
    );
}

#[tokio::test]
async fn no_process_precedes_the_first_script_or_outlives_the_server() {
    let mut server = Server::start().await;
    assert_eq!(descendants(server.pid()), []);
    spin(&server).await;
    let processes = descendants(server.pid());
    assert!(processes.len() > 1);
    server.kill().await;
    eventually("the processes to end", async || processes.iter().all(|&(pid, _)| stat(pid).is_none())).await;
}

#[tokio::test]
async fn a_spinning_script_holds_up_no_other_and_ends_when_its_client_hangs_up() {
    let server = Server::start().await;
    let request = spin(&server).await;
    assert_eq!(server.exec("1 + 1").await["result"], 2);
    request.abort();
    eventually("all to be asleep", async || descendants(server.pid()).iter().all(|&(_, state)| state == 'S')).await;
}
