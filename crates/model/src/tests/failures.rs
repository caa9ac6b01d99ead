//! Errors, retries and time-outs.

use std::time::{Instant, SystemTime};

use super::*;
use crate::testing::Gate;

fn retries(events: &[Result<Event, ModelError>]) -> Vec<(Duration, &ModelError)> {
    let retries = events.iter().filter_map(|event| match event {
        Ok(Event::Retry { delay, error, .. }) => Some((*delay, error)),
        _ => None,
    });
    retries.collect()
}

/// The error of a single attempt.
async fn error_of(rig: &mut Rig, step: Step) -> ModelError {
    rig.client = Client::with_patience(Patience { attempts: 1, ..QUICK });
    rig.events([step]).await.pop().unwrap().unwrap_err()
}

#[test]
fn faults_are_told_apart() {
    use Fault::*;
    let said = |message: &str| json!({"error": {"message": message}});
    let cases = [
        (401, json!({"type": "error", "error": {"type": "authentication_error"}}), KeyRejected),
        (400, json!([{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}]), KeyRejected),
        (429, json!({"error": {"code": "insufficient_quota"}}), OutOfCredit),
        (400, said("Your credit balance is too low to access the Anthropic API."), OutOfCredit),
        (402, said("Insufficient credits"), OutOfCredit),
        (429, said("Too many tokens: reduce the length of the messages"), RateLimited),
        (413, json!({"error": {"message": "Request too large (TPM)", "code": "rate_limit_exceeded"}}), RateLimited),
        (400, said("prompt is too long: 213462 tokens > 200000 maximum"), ContextOverflow),
        (400, said("input length and `max_tokens` exceed context limit"), ContextOverflow),
        (400, json!({"error": {"code": "context_length_exceeded"}}), ContextOverflow),
        (400, said("The input token count (1196265) exceeds the maximum number of tokens allowed"), ContextOverflow),
        (400, said("request (9000 tokens) exceeds the available context size (8192 tokens)"), ContextOverflow),
        (413, json!("<html>Request Entity Too Large</html>"), ContextOverflow),
        (400, said("max_tokens: 99999 > 64000, which is the maximum allowed number of output tokens"), Rejected),
        (404, json!({"error": "model 'x' not found"}), Rejected),
        (403, said("Your API key does not have permission to use the specified resource."), Rejected),
        (529, said("Overloaded"), Transient),
        (502, json!("<html>Bad Gateway</html>"), Transient),
    ];
    for (status, body, fault) in cases {
        assert_eq!(failure::from_response(status, &Default::default(), &body.to_string()).fault, fault, "{body}");
    }
}

#[tokio::test]
async fn an_error_inside_a_stream_is_read_too() {
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}});
    let cases = [
        ("anthropic", json!({"type": "error", "error": {"type": "overloaded_error"}}), Fault::Transient),
        ("openai", json!({"type": "error", "code": "rate_limit_exceeded", "message": "Slow."}), Fault::RateLimited),
        ("openai", failed, Fault::ContextOverflow),
        ("openrouter", json!({"error": {"code": 402, "message": "No credit."}, "choices": []}), Fault::OutOfCredit),
        ("openrouter", json!({"choices": [{"finish_reason": "error"}]}), Fault::Transient),
        ("gemini", json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}), Fault::Transient),
    ];
    for (provider, event, fault) in cases {
        assert_eq!(error_of(&mut Rig::new(provider), sse([event.clone()])).await.fault, fault, "{event}");
    }
}

#[tokio::test]
async fn a_broken_stream_starts_over_and_its_calls_are_forgotten() {
    for rig in Rig::all() {
        let half = Step::say("Half").and_call("delete", json!({})).broken();
        let events = rig.events([half, Step::fail(503, "Busy."), Step::say("Whole")]).await;
        assert_eq!(retries(&events).len(), 2);
        assert_eq!((&*done(&events).message.text(), done(&events).message.tool_calls().count()), ("Whole", 0));
    }
}

#[tokio::test]
async fn retries_are_bounded_and_only_for_what_may_pass() {
    let rig = Rig::new("anthropic");
    let events = rig.events(vec![Step::fail(500, "Oops."); 3]).await;
    assert_eq!((retries(&events).len(), events[2].as_ref().unwrap_err().fault), (2, Fault::Transient));
    for step in [Step::overflow(), Step::fail(401, "No."), Step::fail(400, "No."), Step::fail(402, "No.")] {
        assert!(matches!(&rig.events([step]).await[..], [Err(_)]));
    }
}

#[tokio::test]
async fn retry_after_is_honoured() {
    let mut rig = Rig::new("openai");
    let limited = || Step::fail(429, "Slow down.");
    let started = Instant::now();
    let events = rig.events([limited().header("retry-after-ms", "150"), Step::say("Now")]).await;
    assert_eq!((retries(&events)[0].0, &*done(&events).message.text()), (Duration::from_millis(150), "Now"));
    assert!(started.elapsed() >= Duration::from_millis(150));

    // A wait beyond the budget fails at once, so that the caller can fall back.
    let events = rig.events([limited().header("retry-after", "3600")]).await;
    assert_eq!(events[0].as_ref().unwrap_err().retry_after, Some(Duration::from_secs(3600)));

    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1000));
    let wait = error_of(&mut rig, limited().header("retry-after", date)).await.retry_after.unwrap();
    assert!((900..=1000).contains(&wait.as_secs()));
    let google = Step::raw(429, json!({"error": {"details": [{"retryDelay": "37s"}]}}).to_string());
    assert_eq!(error_of(&mut rig, google).await.retry_after, Some(Duration::from_secs(37)));
    for nonsense in ["-1", "NaN", "1e400", "soon"] {
        assert_eq!(error_of(&mut rig, limited().header("retry-after", nonsense)).await.retry_after, None);
    }
}

#[tokio::test]
async fn a_stalled_stream_times_out() {
    let mut rig = Rig::new("anthropic");
    rig.client = Client::with_patience(Patience { attempts: 1, stall: Duration::from_millis(100), ..QUICK });
    let never = Gate::new();
    for step in [Step::say("Hi").pause_before_end(&never), Step::say("Hi").after(&never)] {
        let error = rig.events([step]).await.pop().unwrap().unwrap_err();
        assert!(error.fault == Fault::Transient && error.message.contains("stalled"), "{error}");
    }
}

#[tokio::test]
async fn keep_alives_alone_do_not_keep_a_stream_alive() {
    let pings = || async {
        let pings = futures::stream::repeat(()).then(async |()| {
            tokio::time::sleep(Duration::from_millis(5)).await;
            Ok::<_, std::io::Error>(": wait\n\ndata: {\"type\": \"ping\"}\n\n")
        });
        axum::body::Body::from_stream(pings)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut rig = Rig::new("anthropic");
    rig.config.base_url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    rig.client = Client::with_patience(Patience { attempts: 1, stall: Duration::from_millis(100), ..QUICK });
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(pings)).into_future());
    assert!(rig.events([]).await[0].as_ref().unwrap_err().message.contains("stalled"));
}

#[tokio::test]
async fn the_key_is_in_no_error() {
    let mut rig = Rig::new("openai-compatible");
    let at_the_cut = format!("{}{KEY}", "é".repeat(495));
    let steps = [
        Step::fail(401, format!("Incorrect API key provided: {KEY}")),
        Step::raw(500, format!("Bearer {KEY}")),
        Step::fail(400, at_the_cut),
        sse([json!({"error": {"headers": {"authorization": KEY}}})]),
        Step::raw(302, "").header("location", format!("/login?key={KEY}")),
    ];
    for step in steps {
        let error = error_of(&mut rig, step).await;
        assert!(error.message.contains("[key]") && !error.message.contains(&KEY[..6]), "{error}");
    }
    assert!(!format!("{:?}", rig.config).contains(KEY));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::start();
    let redirect = Step::raw(307, "").header("location", format!("{}/messages", elsewhere.url()));
    let error = error_of(&mut Rig::new("anthropic"), redirect).await;
    assert!(error.fault == Fault::Rejected && error.message.contains("correct the base URL"), "{error}");
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn a_wrong_key_or_address_is_named() {
    let mut rig = Rig::new("openai-compatible");
    for page in ["<!doctype html><title>Welcome</title>", r#"{"status": "ok"}"#] {
        let error = error_of(&mut rig, Step::raw(200, page)).await;
        assert!(error.fault == Fault::Rejected && error.message.contains("check the base URL"), "{error}");
    }
    rig.config.api_key = Some("sk-wrong".into());
    let error = wadi_error::Error::from(rig.events([]).await.remove(0).unwrap_err());
    assert!(error.message.starts_with("the model openai-compatible/scripted rejected the API key"), "{error}");

    // A socket that is bound and not listening refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    rig.config.base_url.set_port(Some(closed.local_addr().unwrap().port())).unwrap();
    let error = rig.events([]).await.remove(0).unwrap_err();
    assert!(error.is_retryable() && error.message.contains("no answer from http://127.0.0.1:"), "{error}");
}

#[tokio::test]
async fn refused_reasoning_is_left_out_of_a_second_try() {
    for provider in ["anthropic", "openai", "gemini", "openai-compatible"] {
        let rig = Rig::new(provider);
        let history = after(&rig.reply(Step::call("read", json!({})).thinking("Secret plan")).await);
        rig.model.script([Step::fail(400, "Invalid `signature` in `thinking` block")]);
        assert_eq!(rig.answer(&history, Step::say("Fine.")).await.message.text(), "Fine.");
        let requests = rig.model.requests();
        let (first, second) = (requests[1].body.to_string(), requests[2].body.to_string());
        let holds_reasoning = |body: &str| body.contains("Secret plan") || body.contains("Gemini:0");
        assert!(holds_reasoning(&first) && !holds_reasoning(&second), "{second}");
        assert_eq!(requests[2].results(), ["Done."]);
    }
}

#[tokio::test]
async fn refused_images_are_left_out_of_a_second_try() {
    for mut rig in Rig::all() {
        rig.choose("scripted", json!({"images": true}));
        let mut history = after(&rig.reply(Step::call("read", json!({}))).await);
        let Some(Message::ToolResult(result)) = history.last_mut() else { panic!() };
        result.content.push(png());
        history.push(Message::User { content: vec![png()] });
        rig.model.script(vec![Step::fail(400, "Could not process image"); 2]);
        // There is no third try: nothing more can be left out.
        let events: Vec<_> = rig.stream(&history).collect().await;
        assert!(matches!(&events[..], [Ok(Event::Retry { .. }), Err(_)]), "{events:?}");
        let second = rig.model.requests()[2].body.to_string();
        assert!(!second.contains("iVBOR") && second.matches("An image was left out").count() == 2, "{second}");
    }
}
