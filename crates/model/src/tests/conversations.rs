//! Sending a conversation back, to the model that had it or to another.

use proptest::{collection::vec, prelude::*, sample::select};

use super::*;

#[tokio::test]
async fn a_chat_moves_from_any_provider_to_any_other() {
    let mut rig = Rig::new("anthropic");
    let mut history = vec![Message::User { content: vec![Content::text("Look."), png()] }];
    for (from, to) in PROVIDERS.iter().flat_map(|from| PROVIDERS.iter().map(move |to| (from, to))) {
        history.truncate(1);
        for provider in [from, to, from] {
            rig.config = rig.model.config_for(provider.id);
            let step = Step::say("Reading.").thinking(provider.id).and_call("read", json!({"n": 1}));
            let reply = rig.answer(&history, step.and_call("read", json!({"n": 2}))).await;
            // As the agent does, through storage.
            let stored = serde_json::to_string(&after(&reply)[1..]).unwrap();
            history.extend(serde_json::from_str::<Vec<Message>>(&stored).unwrap());
        }
        let seen = rig.model.requests().pop().unwrap();
        assert_eq!((&*seen.system, seen.results().len()), ("Be brief.", 4));
        let reasoning = |at: usize| match &seen.messages[at] {
            Message::Assistant(assistant) => assistant.reasoning(),
            other => panic!("{other:?}"),
        };
        // Gemini takes back the signature alone.
        let own = if from.id == "gemini" { "" } else { from.id };
        assert_eq!((&*reasoning(1), &*reasoning(4)), (own, if from == to { own } else { "" }));
    }
}

#[tokio::test]
async fn every_call_gets_one_result_right_after_it() {
    for rig in Rig::all() {
        let step = Step::call("read", json!({})).and_call("read", json!({})).and_call("read", json!({}));
        let mut history = after(&rig.reply(step).await);
        let (third, _second, first) = (history.pop().unwrap(), history.pop(), history.pop().unwrap());
        history.extend([third, Message::user("Wait!"), first.clone(), first, Message::tool_result("stray", true, "?")]);
        rig.body(&history).await;
        let texts = rig.model.requests()[1].texts();
        assert!(
            matches!(&texts[2..], [a, b, c, d] if a == "Done." && b.contains("no result") && c == a && d == "Wait!")
        );
    }
}

#[tokio::test]
async fn images_reach_a_model_that_can_see_them() {
    for mut rig in Rig::all() {
        let mut history = after(&rig.reply(Step::call("read", json!({}))).await);
        let Some(Message::ToolResult(result)) = history.last_mut() else { panic!() };
        result.content = vec![png()];
        history[0] = Message::User { content: vec![png()] };
        for (images, sent) in [(true, 2), (false, 0)] {
            rig.choose("scripted", json!({"images": images}));
            let body = rig.body(&history).await.to_string();
            assert_eq!((body.matches("iVBORw0KGgo=").count(), body.matches("left out").count()), (sent, 2 - sent));
        }
    }
}

#[tokio::test]
async fn redacted_thinking_goes_back_unchanged() {
    let rig = Rig::new("anthropic");
    let block = json!({"type": "redacted_thinking", "data": "Anthropic:0"});
    let start = |block: Value| json!({"type": "content_block_start", "content_block": block});
    let events = [start(block.clone()), start(json!({"type": "text", "text": "Hi"})), json!({"type": "message_stop"})];
    let reply = rig.reply(sse(events)).await;
    assert_eq!(rig.body(&after(&reply)).await["messages"][1]["content"][0], block);
}

#[tokio::test]
async fn openrouters_details_go_back_whole() {
    let rig = Rig::new("openrouter");
    let detail =
        |detail: Value| json!({"choices": [{"delta": {"reasoning": detail["text"], "reasoning_details": [detail]}}]});
    let hidden = json!({"type": "reasoning.encrypted", "data": "abc", "index": 1});
    let reply = rig.reply(sse([
        detail(json!({"type": "reasoning.text", "text": "Let me ", "signature": "", "index": 0})),
        detail(json!({"type": "reasoning.text", "text": "see", "index": 0})),
        detail(json!({"type": "reasoning.text", "signature": "sig", "index": 0})),
        detail(hidden.clone()),
        json!({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}),
    ]));
    let reply = reply.await;
    let whole = json!({"type": "reasoning.text", "text": "Let me see", "signature": "sig", "index": 0});
    assert_eq!(reply.message.reasoning(), "Let me see");
    assert_eq!(rig.body(&after(&reply)).await["messages"][2]["reasoning_details"], json!([whole, hidden]));
}

#[tokio::test]
async fn geminis_signatures_go_back_on_their_parts() {
    let rig = Rig::new("gemini");
    let said = rig.reply(Step::say("Hi").thinking("Hmm")).await;
    let parts = json!([{"text": "Hi"}, {"text": "", "thoughtSignature": "Gemini:0"}]);
    assert_eq!(rig.body(&after(&said)).await["contents"][1]["parts"], parts);

    let called = rig.reply(Step::call("read", json!({})).and_call("read", json!({}))).await;
    let parts = &rig.body(&after(&called)).await["contents"][1]["parts"];
    assert_eq!((&parts[0]["thoughtSignature"], parts[1].get("thoughtSignature")), (&json!("Gemini:0"), None));
}

#[tokio::test]
async fn a_messages_phase_goes_back_to_openai() {
    let rig = Rig::new("openai");
    let reply = rig.reply(sse([
        json!({"type": "response.output_item.added", "item": {"type": "message", "phase": "commentary"}}),
        json!({"type": "response.output_text.delta", "delta": "Looking."}),
        json!({"type": "response.completed", "response": {"status": "completed"}}),
    ]));
    let message = json!({"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"});
    assert_eq!(rig.body(&after(&reply.await)).await["input"][1], message);
}

fn any_message() -> impl Strategy<Value = Message> {
    let text = || select(&["", " \n", "Hello", "\"}]\u{0}🌊"][..]).prop_map(String::from);
    let id = || select(&["", "a", "b", "c00000000", "c00000001"][..]).prop_map(String::from);
    let image = select(&["image/png", "image/svg+xml"][..])
        .prop_map(|media_type| Content::Image { media_type: media_type.into(), data: "AAAA".into() });
    let content = vec(prop_oneof![text().prop_map(Content::text), image], 0..3);
    let names = select(&["read", "", "tools.read", "読む"][..]);
    let arguments = select(&["", "{}", " {\"a\": [1]} ", "{\"a\": \"cut", "7", r#"{"a": "\ud83c"}"#][..]);
    let part = prop_oneof![
        text().prop_map(|text| Part::Text { text }),
        text().prop_map(|text| Part::Reasoning(Reasoning { text, signature: None })),
        (id(), names, arguments).prop_map(|(id, name, arguments)| {
            Part::ToolCall(ToolCall { id, name: name.into(), arguments: arguments.into(), cut_off: false })
        }),
    ];
    let origin = select(PROVIDERS.iter().map(|provider| format!("{}/scripted", provider.id)).collect::<Vec<_>>());
    prop_oneof![
        content.clone().prop_map(|content| Message::User { content }),
        (origin, vec(part, 0..4)).prop_map(|(origin, parts)| Message::Assistant(Assistant { origin, parts })),
        (id(), any::<bool>(), content).prop_map(|(call_id, ok, content)| Message::ToolResult(ToolResult {
            call_id,
            ok,
            content
        })),
    ]
}

#[test]
fn any_history_is_accepted_by_every_provider() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let rigs: Vec<_> = Rig::all().collect();
    proptest!(seeded(150), |(history in vec(any_message(), 0..10))| {
        for rig in &rigs {
            runtime.block_on(rig.answer(&history, Step::say("Fine.")));
        }
    });
}

#[test]
fn a_later_step_leaves_the_prefix_as_it_was() {
    let model = ScriptedModel::start();
    proptest!(seeded(150), |(mut history in vec(any_message(), 0..10), more in vec(any_message(), 0..4))| {
        let sent = history.len();
        let parts = vec![Part::Text { text: "Next".into() }];
        history.extend([Message::Assistant(Assistant { origin: String::new(), parts })].into_iter().chain(more));
        for provider in PROVIDERS {
            let encode = |messages| wire::encode(&model.config_for(provider.id), &Request::new("Hi", messages, &*TOOLS));
            let (earlier, later) = (encode(&history[..sent]), encode(&history[..]));
            prop_assert!(later.starts_with(earlier.strip_suffix(b"]}").unwrap()), "{earlier:?}\n{later:?}");
        }
    });
}
