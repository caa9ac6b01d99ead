//! Counting and capping.

use wadi_error::Kind;
use wadi_model::Usage;

use super::*;

/// At these prices a step of [`dear`] costs a dollar.
const PRICED: (&str, &str) = ("WADI_MODEL_OPTIONS", r#"{"prices": {"input": 500, "output": 5000, "cache_read": 0}}"#);

fn dear(step: Step) -> Step {
    step.usage(Usage { input: 1000, cache_read: 50, output: 100, ..Usage::default() })
}

#[tokio::test]
async fn each_cap_ends_a_turn_cleanly() {
    let mut rig = Rig::start_with(&[PRICED]).await;
    let cases = [
        (json!({ "month_cost": 2 }), 2, "month_cost"),
        (json!({ "month_tokens": 3000 }), 1, "month_tokens"),
        (json!({ "turn_steps": 3 }), 3, "turn_steps"),
        (json!({ "turn_cost": 1.5 }), 2, "turn_cost"),
        (json!({ "turn_tokens": 1 }), 1, "turn_tokens"),
        (json!({ "chat_tokens": 2000 }), 2, "chat_tokens"),
        (json!({ "chat_cost": 1 }), 1, "chat_cost"),
    ];
    let mut dollars = 0;
    for (caps, steps, name) in cases {
        rig.request(Method::PUT, "/usage/caps", caps).await.unwrap();
        rig.new_chat(json!({})).await;
        rig.turn("Go", vec![dear(ls()); steps]).await;
        assert_has(&rig.errors().await[0], &[name]);
        assert_eq!(rig.all("usage").await[0]["turn"]["cost"], steps as f64);
        dollars += steps;
        eventually("the total", async || rig.server.get("/usage").await.unwrap()["total"]["cost"] == dollars as f64)
            .await;
    }
    rig.turn("The chat's cap still holds", []).await;
    assert_eq!(rig.errors().await.len(), 2);

    rig.request(Method::PUT, "/usage/caps", json!({ "month_cost": 1 })).await.unwrap();
    assert_eq!(rig.server.try_call("ask_model", json!({ "prompt": "Hi" })).await.unwrap_err().kind, Kind::Limit);
    for caps in [json!({ "month_cost": -1 }), json!({ "week_cost": 1 })] {
        assert_eq!(rig.request(Method::PUT, "/usage/caps", caps).await.unwrap_err().kind, Kind::Invalid);
    }
}

#[tokio::test]
async fn a_failing_call_may_be_repeated_only_after_a_change() {
    let rig = Rig::start().await;
    let failing = || Step::call("read", json!({ "project": "p", "path": "missing" }));
    let repairs = (0..6).flat_map(|n| [failing(), write("a", &n.to_string())]);
    rig.turn("Repair it", repairs.chain([Step::say("Done.")])).await;
    assert!(rig.errors().await.is_empty());

    rig.turn("Go in circles", (0..5).flat_map(|_| [ls(), failing()])).await;
    assert_has(&rig.results().await[12 + 5], &["failed 3 times"]);
    assert_has(&rig.errors().await[0], &["same failing call of read 5 times"]);
}

#[tokio::test]
async fn the_usage_command_shows_tokens_money_and_compute_and_sets_caps() {
    let mut rig = Rig::start_with(&[PRICED]).await;
    let work = script("let sum = 0; for (let n = 0; n < 1e6; n++) sum += n; await put('a', 'x'.repeat(5000))");
    rig.turn("Add it up", [dear(work), dear(Step::say("Done."))]).await;
    rig.server.terminate().await;
    rig.server.start_again().await;
    eventually("the total", async || rig.server.get("/usage").await.unwrap()["total"]["cost"] == 2.0).await;

    let report: Value = serde_json::from_slice(&rig.server.command(&["usage", "--json"], "").await.stdout).unwrap();
    assert_eq!(
        report["total"],
        json!({ "input_tokens": 2100, "output_tokens": 200, "cached_tokens": 100, "cost": 2.0 })
    );
    assert!(
        report["script_cpu_seconds"].as_f64() > Some(0.0) && report["stored_bytes"].as_u64() >= Some(5000),
        "{report}"
    );
    let output = rig.server.command(&["usage", "--cap", "month_cost=20", "--cap", "turn_steps=none"], "").await;
    let table = String::from_utf8(output.stdout).unwrap();
    assert_has(&table, &["openai-compatible/scripted", "Add it up", "$2.0000", "Caps          month_cost=20.0\n"]);
    assert_eq!(rig.server.get("/usage?since=2999-01-01").await.unwrap()["total"]["input_tokens"], 0);
}

#[tokio::test]
async fn a_cap_on_cost_that_cannot_count_a_model_says_so() {
    let rig = Rig::start().await;
    rig.request(Method::PUT, "/usage/caps", json!({ "month_cost": 5 })).await.unwrap();
    rig.turn("Go", [ls(), Step::say("Done.")]).await;
    let notices = rig.texts("notice", "/text").await;
    assert_eq!(notices.len(), 1);
    assert_has(&notices[0], &["don't count openai-compatible/scripted"]);
}

#[tokio::test]
async fn a_cap_holds_on_a_server_that_reports_no_usage() {
    let rig = Rig::start().await;
    rig.request(Method::PUT, "/usage/caps", json!({ "turn_tokens": 1000 })).await.unwrap();
    rig.turn("Go", [ls().usage(Usage::default())]).await;
    assert_has(&rig.errors().await[0], &["turn_tokens"]);
}
