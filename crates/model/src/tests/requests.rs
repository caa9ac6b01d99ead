//! What each provider is asked for.

use super::*;

#[tokio::test]
async fn anthropic_is_told_what_to_cache() {
    let rig = Rig::new("anthropic");
    let step = after(&rig.reply(Step::call("read", json!({}))).await);
    let history = [&step[..], &step[1..]].concat();
    let body = rig.body(&history).await;
    let marked = |blocks: &Value| blocks[0]["cache_control"] == json!({"type": "ephemeral"});
    let marks: Vec<_> = body["messages"].as_array().unwrap().iter().map(|each| marked(&each["content"])).collect();
    assert_eq!((marked(&body["system"]), marks), (true, vec![false, false, true, false, true]));

    // Writing to the cache costs extra, so a request that won't be continued isn't marked.
    rig.client.complete(&rig.config, &Request::new("Name it.", &history, &[])).await.unwrap();
    assert!(!rig.model.plain_requests()[0].body.to_string().contains("cache_control"));
}

#[tokio::test]
async fn other_providers_are_told_in_their_own_way() {
    let history = [Message::user("Go.")];
    assert_eq!(Rig::new("openai").body(&history).await["prompt_cache_key"], "chat-1");
    let mut rig = Rig::new("openrouter");
    for (model, marks) in [("anthropic/claude-sonnet-5.6", 2), ("qwen/qwen3", 0)] {
        rig.choose(model, json!({}));
        assert_eq!(rig.body(&history).await.to_string().matches("cache_control").count(), marks);
    }
}

#[tokio::test]
async fn a_compatible_server_gets_only_what_all_of_them_know() {
    let tool =
        json!({"name": "read", "description": "Reads a file.", "parameters": {"type": "object", "properties": {}}});
    let expected = json!({
        "model": "scripted",
        "stream": true,
        "stream_options": {"include_usage": true},
        "tools": [{"type": "function", "function": tool}],
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}],
    });
    assert_eq!(Rig::new("openai-compatible").body(&[Message::user("Go.")]).await, expected);
}

#[tokio::test]
async fn options_are_put_in_each_models_terms() {
    let cases = [
        ("anthropic", "claude-haiku-4-5", "/thinking", json!({"type": "enabled", "budget_tokens": 2000})),
        ("anthropic", "claude-sonnet-4-6", "/thinking/type", json!("adaptive")),
        ("anthropic", "claude-sonnet-5-6", "/thinking/block_binding/prefix_mismatch_behavior", json!("drop_block")),
        ("anthropic", "claude-next", "/output_config/effort", json!("high")),
        ("anthropic", "claude-next", "/max_tokens", json!(4000)),
        ("openai", "gpt-5.5", "/reasoning/effort", json!("high")),
        ("openai", "gpt-5.5", "/include", json!(["reasoning.encrypted_content"])),
        ("openai", "gpt-5.5", "/tools/0/strict", json!(false)),
        ("openai", "gpt-5.5", "/store", json!(false)),
        ("openai", "gpt-4.1", "/reasoning", Value::Null),
        ("gemini", "gemini-2.5-flash", "/generationConfig/thinkingConfig/thinkingBudget", json!(24_576)),
        ("gemini", "gemini-3.5-flash", "/generationConfig/thinkingConfig/thinkingLevel", json!("HIGH")),
        ("gemini", "gemini-3.5-flash", "/generationConfig/maxOutputTokens", json!(4000)),
        ("openrouter", "qwen/qwen3", "/reasoning/effort", json!("high")),
        ("openai-compatible", "qwen3", "/reasoning_effort", json!("high")),
        ("openai-compatible", "qwen3", "/max_tokens", json!(4000)),
        ("ollama", "qwen3", "/options", json!({"num_ctx": 32_768, "num_predict": 4000})),
        ("ollama", "qwen3", "/think", json!(true)),
    ];
    for (provider, model, field, expected) in cases {
        let mut rig = Rig::new(provider);
        rig.choose(model, json!({"reasoning": "high", "max_output_tokens": 4000}));
        let body = rig.body(&[Message::user("Go.")]).await;
        assert_eq!(body.pointer(field).unwrap_or(&Value::Null), &expected, "{model} {field}");
    }
}

#[test]
fn addresses_are_found_from_what_people_paste() {
    let gemini = "https://generativelanguage.googleapis.com/v1beta/models/m%3F:streamGenerateContent?alt=sse";
    let cases = [
        ("anthropic", "", "https://api.anthropic.com/v1/messages"),
        ("anthropic", "https://gateway.test/anthropic/v1/", "https://gateway.test/anthropic/v1/messages"),
        ("openai", "", "https://api.openai.com/v1/responses"),
        ("openrouter", "", "https://openrouter.ai/api/v1/chat/completions"),
        ("openai-compatible", " http://llm.test/v1/chat/completions ", "http://llm.test/v1/chat/completions"),
        ("openai-compatible", "https://llm.test/x?api-version=1", "https://llm.test/x/chat/completions?api-version=1"),
        ("gemini", "", gemini),
        ("ollama", "", "http://127.0.0.1:11434/api/chat"),
        ("ollama", "http://llm.test:11434/v1", "http://llm.test:11434/api/chat"),
    ];
    let http = wadi_toolchain::http_client().build().unwrap();
    for (provider, base_url, expected) in cases {
        let (provider, base_url) = (provider.to_owned(), Some(base_url.to_owned()));
        let settings = Settings { provider, model: "m?".into(), base_url, ..Settings::default() };
        // Built, and never sent.
        let request = wire::request(&http, &ModelConfig::new(&settings, Some(KEY.into())).unwrap()).build().unwrap();
        assert_eq!(request.url().as_str(), expected);
    }
}
