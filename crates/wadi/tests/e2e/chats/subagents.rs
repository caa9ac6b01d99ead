//! `run_agent`.

use wadi_model::testing::{Gate, Seen};

use super::*;

/// A model that plays the parent and its subagents, which ask in any order. A chat's first message picks its script.
fn cast(rig: &Rig, parts: Vec<(&'static str, Vec<Step>)>) {
    let model = Step::with(move |seen: &Seen| {
        let (_, steps) = parts.iter().find(|(task, _)| *task == seen.texts()[0]).unwrap();
        steps[seen.messages.iter().filter(|it| matches!(it, wadi_model::Message::Assistant(_))).count()].clone()
    });
    rig.model.script(vec![model; 30]);
}

fn delegate(task: &str) -> Step {
    Step::call("run_agent", json!({ "task": task }))
}

#[tokio::test]
async fn subagents_run_at_once_with_no_more_than_their_rights() {
    let rig = Rig::start().await;
    let (builder, reader) = (Gate::new(), Gate::new());
    let both = delegate("Build").and_call("run_agent", json!({ "task": "Look", "read_only": true }));
    let tries = Step::with(|seen: &Seen| {
        assert!(!seen.tools.iter().any(|tool| ["write", "run_agent", "ask_user"].contains(&tool.as_str())));
        script("await put('forbidden')")
    });
    let reports = || Step::with(|seen: &Seen| Step::say(seen.last_text()));
    let parts = vec![
        ("Go", vec![both, Step::say("Done.")]),
        ("Build", vec![write("built", "1").after(&builder), delegate("Deeper"), Step::say("Built.")]),
        ("Look", vec![ls().after(&reader), tries, reports()]),
    ];
    cast(&rig, parts);
    rig.send("Go").await;
    tokio::join!(builder.reached(), reader.reached());
    builder.open();
    reader.open();
    rig.until("idle").await;

    let results = rig.results().await;
    assert_has(&results[0], &["Built."]);
    assert_has(&results[1], &["may only read"]);
    assert!(rig.model.requests().iter().any(|seen| seen.last_text().contains("can't start subagents")));
    assert_eq!((rig.read("built").await.unwrap(), rig.read("forbidden").await), ("1".into(), None));
    assert_eq!(rig.get("").await["usage"]["output_tokens"], 80, "the parent pays for all eight requests");
    assert_eq!(rig.server.get("/chats").await.unwrap()["chats"].as_array().unwrap().len(), 1);

    rig.post("/rewind", json!({ "message": 1 })).await.unwrap();
    assert_eq!(rig.read("built").await, None);
    let subagent = format!("/chats/{}", results[0].rsplit_once(' ').unwrap().1.trim_end_matches(']'));
    assert_eq!(rig.server.get(&subagent).await.unwrap()["parent"], rig.chat);
    rig.request(Method::DELETE, &format!("/chats/{}", rig.chat), json!({})).await.unwrap();
    assert!(rig.server.get(&subagent).await.is_err());
}

#[tokio::test]
async fn a_subagent_goes_on_after_a_restart_and_is_not_started_twice() {
    let mut rig = Rig::start().await;
    let (first, second) = (Gate::new(), Gate::new());
    let work = vec![script("await append('log', 'x')"), ls().after(&first), Step::say("Built.").after(&second)];
    cast(&rig, vec![("Go", vec![delegate("Build"), Step::say("Done.")]), ("Build", work)]);
    rig.send("Go").await;
    first.reached().await;
    rig.server.crash_and_restart().await;
    first.open();
    second.reached().await;
    rig.server.terminate().await;
    rig.server.start_again().await;
    second.open();
    rig.until("idle").await;
    assert_has(&rig.results().await[0], &["Built."]);
    assert_eq!(rig.read("log").await.unwrap(), "x");
}

#[tokio::test]
async fn stop_reaches_subagents_and_their_failure_reaches_the_parent() {
    let rig = Rig::start().await;
    let gate = Gate::new();
    let from_script = script("await tools.run_agent({ task: 'Wait' })");
    let parts = vec![
        ("Go", vec![delegate("Fail"), from_script]),
        ("Fail", vec![Step::fail(400, "no such thing")]),
        ("Wait", vec![Step::say("Never.").after(&gate)]),
    ];
    cast(&rig, parts);
    rig.send("Go").await;
    gate.reached().await;
    rig.post("/stop", json!({})).await.unwrap();
    gate.abandoned().await;
    assert_has(&rig.results().await[0], &["the subagent failed", "no such thing"]);
}

#[tokio::test]
async fn a_subagent_is_rewound_only_with_its_parent() {
    let mut rig = Rig::start().await;
    rig.turn("Go", [delegate("Look"), Step::say("Seen."), Step::say("Done.")]).await;
    rig.chat = rig.results().await[0].rsplit_once(' ').unwrap().1.trim_end_matches(']').into();
    let refusal = rig.post("/rewind", json!({ "message": 1 })).await.unwrap_err();
    assert_has(&refusal.message, &["rewind the chat that started it"]);
}
