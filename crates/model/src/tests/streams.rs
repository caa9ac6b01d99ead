//! Reading replies.

use super::*;
use crate::testing::Gate;

fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    reply.message.tool_calls().map(|call| (call.name.as_str(), call.arguments.as_str())).collect()
}

fn call_chunks(pieces: Value, finish: &str) -> Step {
    let chunks = pieces.as_array().unwrap().iter().map(|piece| {
        let function = json!({"name": piece[2], "arguments": piece[3]});
        json!({"choices": [{"delta": {"tool_calls": [{"index": piece[0], "id": piece[1], "function": function}]}}]})
    });
    sse(chunks.chain([json!({"choices": [{"delta": {}, "finish_reason": finish}]})]))
}

#[tokio::test]
async fn a_reply_is_the_same_however_its_chunks_split() {
    let (text, thought) = ("Voilà 🌊\ndata: [DONE]\r\n\r\n— and \"more\" than one delta", "Hmm… 思考");
    let usage = Usage { input: 7, cache_read: 100, cache_write: 0, output: 5 };
    for rig in Rig::all() {
        for size in [1, 2, 7, 1 << 20] {
            let step = Step::say(text).thinking(thought).and_call("read", json!({"path": "é\n🌊"}));
            let events = rig.events([step.and_call("ls", json!({})).usage(usage).in_chunks(size)]).await;
            let (mut streamed_text, mut streamed_thought) = (String::new(), String::new());
            for event in &events {
                match event {
                    Ok(Event::Text(more)) => streamed_text += more,
                    Ok(Event::Reasoning(more)) => streamed_thought += more,
                    other => assert!(matches!(other, Ok(Event::Done(_))), "{other:?}"),
                }
            }
            let reply = done(&events);
            assert_eq!((&*streamed_text, &*streamed_thought), (text, thought));
            assert_eq!((&*reply.message.text(), &*reply.message.reasoning()), (text, thought));
            assert_eq!(calls(&reply), [("read", r#"{"path":"é\n🌊"}"#), ("ls", "{}")]);
            assert!(reply.message.tool_calls().all(|call| call.parse_arguments().is_ok()));
            assert_eq!((reply.finish, reply.usage.total(), reply.usage.output), (Finish::Complete, 112, 5));
            assert_eq!(reply.usage.cache_read, if rig.config.provider.id == "ollama" { 0 } else { 100 });
        }
    }
}

#[tokio::test]
async fn deltas_arrive_before_the_end_and_dropping_the_stream_hangs_up() {
    for rig in Rig::all() {
        let gate = Gate::new();
        rig.model.script([Step::say("Early").pause_before_end(&gate)]);
        let mut events = rig.stream(&[Message::user("Go.")]);
        assert_eq!(events.next().await, Some(Ok(Event::Text("Early".into()))));
        gate.reached().await;
        drop(events);
        gate.abandoned().await;
    }
}

#[tokio::test]
async fn a_reply_ends_at_the_closing_event_though_the_socket_stays_open() {
    for rig in Rig::all() {
        let gate = Gate::new();
        assert_eq!(rig.reply(Step::say("Hello").stay_open(&gate)).await.message.text(), "Hello");
    }
    let finish_only = sse([json!({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]})]);
    assert_eq!(Rig::new("openai-compatible").reply(finish_only.stay_open(&Gate::new())).await.message.text(), "Hi");
}

#[tokio::test]
async fn steps_share_connections() {
    let rig = Rig::new("anthropic");
    for _ in 0..30 {
        rig.reply(Step::say("Again")).await;
    }
    // A request may start before the last body's end has been read.
    assert!(rig.model.connections() <= 4, "{} connections", rig.model.connections());
}

#[tokio::test]
async fn only_the_call_that_was_cut_off_is_refused() {
    for rig in Rig::all() {
        // Its arguments look whole, as they do when a server closes the brackets itself.
        let step = Step::call("read", json!({"path": "a"})).and_call("write", json!({"content": "ha"}));
        let reply = rig.reply(step.cut_off()).await;
        let parsed: Vec<_> = reply.message.tool_calls().map(ToolCall::parse_arguments).collect();
        assert_eq!((reply.finish, &parsed[0]), (Finish::Length, &Ok(json!({"path": "a"}))));
        assert!(parsed[1].as_ref().unwrap_err().message.contains("cut off"));
    }
}

#[tokio::test]
async fn unfinished_arguments_are_cut_off_whatever_the_server_says() {
    let rig = Rig::new("openai-compatible");
    for (arguments, cut_off, runs) in
        [(r#"{"content":"ha"#, true, false), ("{path: 1}", false, false), ("[1]", false, false), (" ", false, true)]
    {
        let reply = rig.reply(Step::call_raw("write", arguments)).await;
        let call = reply.message.tool_calls().next().unwrap();
        assert_eq!((&*call.arguments, call.cut_off, call.parse_arguments().is_ok()), (arguments, cut_off, runs));
    }
    let chunk = json!({"choices": [{"delta": {"tool_calls": [{"function": {"name": "ls", "arguments": "{}"}}]}}]});
    let no_finish_reason = rig.reply(Step::raw(200, format!("data: {chunk}\n\ndata: [DONE]\n\n"))).await;
    assert!(!no_finish_reason.message.tool_calls().next().unwrap().cut_off);
}

#[tokio::test]
async fn calls_are_put_together_from_any_servers_pieces() {
    let (a, b, a1, a2, b1, b2) = (r#"{"p":{}}"#, r#"{"q":2}"#, r#"{"p":"#, "{}}", r#"{"q""#, ":2}");
    let (two, twice, one) = (vec![("f", a), ("g", b)], vec![("f", a), ("f", b)], vec![("f", a)]);
    // Each piece is an index, an id, a name and arguments.
    let cases = [
        ("interleaved", json!([[0, "x", "f", a1], [1, "y", "g", b1], [0, null, null, a2], [1, "", "", b2]]), &two),
        (
            "no index",
            json!([[null, "x", "f", a1], [null, "y", "g", b1], [null, "x", "", a2], [null, "y", "", b2]]),
            &two,
        ),
        ("no index or id", json!([[null, null, "f", a1], [null, null, null, a2], [null, null, "g", b]]), &two),
        (
            "repeated index",
            json!([[0, "x", "f", ""], [0, null, null, a], [0, "y", "f", ""], [0, null, null, b]]),
            &twice,
        ),
        ("repeated id", json!([[0, "x", "f", a], [1, "x", "f", b]]), &twice),
        ("repeated both", json!([[0, "x", "f", ""], [0, "x", null, a], [0, "x", "f", ""], [0, "x", null, b]]), &twice),
        ("late name and id", json!([[0, null, null, a1], [0, "x", "f", a2]]), &one),
        ("name in every piece", json!([[0, "x", "f", a1], [0, "x", "f", a2], [0, "x", "f", ""]]), &one),
        ("new id in every piece", json!([[0, "x", "f", ""], [0, "y", null, a1], [0, "z", null, a2]]), &one),
        ("new id and the name in every piece", json!([[0, "x", "f", a1], [0, "y", "f", a2]]), &one),
        ("sent again whole", json!([[0, "x", "f", a1], [0, null, null, a2], [0, "x", "f", a]]), &one),
        ("placeholder", json!([[0, "x", "f", "{}"], [0, null, null, a1], [0, null, null, a2]]), &one),
        ("an object", json!([[0, "x", "f", {"p": {}}], [1, null, null, ""]]), &one),
        ("empty arguments", json!([[0, "x", "f", null], [0, "y", "f", ""]]), &vec![("f", ""), ("f", "")]),
    ];
    let rig = Rig::new("openai-compatible");
    for (case, pieces, expected) in cases {
        let reply = rig.reply(call_chunks(pieces, "stop")).await;
        assert_eq!(&calls(&reply), expected, "{case}");
        let ids: std::collections::HashSet<_> = reply.message.tool_calls().map(|call| call.id.as_str()).collect();
        assert!(ids.len() == expected.len() && !ids.contains(""), "{case}: {ids:?}");
    }
}

#[tokio::test]
async fn an_id_from_an_earlier_step_is_not_used_again() {
    let rig = Rig::new("openai-compatible");
    let step = || call_chunks(json!([[0, "call_0", "read", "{}"]]), "tool_calls");
    let first = rig.reply(step()).await;
    let second = rig.answer(&after(&first), step()).await;
    let id = |reply: &Reply| reply.message.tool_calls().next().unwrap().id.clone();
    assert_eq!(id(&first), "call_0");
    assert_ne!(id(&second), "call_0");
}

#[tokio::test]
async fn refusals_are_told_apart() {
    let cases = [
        ("anthropic", json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}})),
        ("openrouter", json!({"choices": [{"finish_reason": "content_filter"}]})),
        ("gemini", json!({"promptFeedback": {"blockReason": "SAFETY"}})),
        ("gemini", json!({"candidates": [{"finishReason": "RECITATION"}]})),
        (
            "openai",
            json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}}),
        ),
    ];
    for (provider, event) in cases {
        assert_eq!(Rig::new(provider).reply(sse([event])).await.finish, Finish::Refused, "{provider}");
    }
}

#[tokio::test]
async fn a_reply_is_priced_by_the_provider_or_else_by_the_table() {
    let mut rig = Rig::new("anthropic");
    let usage = Usage { input: 1000, cache_read: 100_000, cache_write: 10_000, output: 2000 };
    assert_eq!(rig.reply(Step::say("Hi").usage(usage)).await.cost, None);
    rig.choose("claude-haiku-4-5-20251001", json!({}));
    let cost = rig.reply(Step::say("Hi").usage(usage)).await.cost.unwrap();
    assert!((cost - (0.001 + 0.01 + 0.0125 + 0.01)).abs() < 1e-9, "{cost}");

    let priced = sse([json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "cost": 0.25}})]);
    assert_eq!(Rig::new("openrouter").reply(priced).await.cost, Some(0.25));
}

#[tokio::test]
async fn an_endless_reply_is_refused() {
    let chunk = json!({"choices": [{"delta": {"content": "x".repeat(1 << 20)}}]});
    let events = Rig::new("openai-compatible").events([sse(vec![chunk; 9])]).await;
    assert!(events.last().unwrap().as_ref().unwrap_err().message.contains("limit of 8 MiB"));
}
