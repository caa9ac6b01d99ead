//! Ollama's own chat API. Its OpenAI-compatible one can't set the window, and silently drops what doesn't fit.

use std::borrow::Cow;

use bytes::Bytes;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{Decoder, FunctionTool, count, endpoint, function_tools, list, output_cap, text, to_body, with_bearer};
use crate::{
    Finish, ModelConfig, ModelError, Request, Usage,
    draft::Draft,
    history::{Outcome, Piece, Said, Turn},
};

pub(super) fn address(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    let mut url = endpoint(config, &["api", "chat"]);
    // People know the address of the compatible API.
    if let Some(root) = url.path().strip_suffix("/v1/api/chat") {
        url.set_path(&format!("{root}/api/chat"));
    }
    with_bearer(http.post(url), config)
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FunctionTool<'a>>,
    messages: Vec<Message<'a>>,
}

#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    thinking: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool_call_id: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    tool_name: &'a str,
}

#[derive(Serialize)]
struct ToolCall<'a> {
    id: &'a str,
    function: Called<'a>,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a RawValue,
}

pub(super) fn encode(config: &ModelConfig, request: &Request, turns: &[Turn]) -> Bytes {
    let mut messages = Vec::with_capacity(turns.len() + 1);
    if !request.system.trim().is_empty() {
        messages.push(Message { role: "system", content: request.system.into(), ..Message::default() });
    }
    for turn in turns {
        match turn {
            Turn::User(pieces) => messages.push(user(pieces)),
            Turn::Model(said) => messages.push(assistant(said)),
            Turn::Results(outcomes) => {
                messages.extend(outcomes.iter().map(|outcome| Message {
                    role: "tool",
                    content: outcome.text(),
                    tool_call_id: &outcome.id,
                    tool_name: &outcome.name,
                    ..Message::default()
                }));
                messages.extend(Outcome::images_as_user(outcomes).as_deref().map(user));
            }
        }
    }
    let cap = output_cap(config, request).unwrap_or(config.info.max_output_tokens);
    let mut options = json!({
        "model": config.model,
        "stream": true,
        // An overflow must be an error, so that the chat is compacted.
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": config.info.context_window, "num_predict": cap},
    });
    if let Some(effort) = config.options.reasoning {
        // Only gpt-oss has levels.
        options["think"] = if config.model.contains("gpt-oss") { json!(effort) } else { true.into() };
    }
    to_body(&Body { options, tools: function_tools(request.tools), messages })
}

fn user<'a>(pieces: &[Piece<'a>]) -> Message<'a> {
    let images = Piece::images(pieces).map(|image| image.data).collect();
    Message { role: "user", content: Piece::joined(pieces), images, ..Message::default() }
}

fn assistant<'a>(said: &'a [Said]) -> Message<'a> {
    let calls = Said::calls(said)
        .map(|call| ToolCall { id: &call.id, function: Called { name: &call.name, arguments: call.arguments } });
    Message {
        role: "assistant",
        content: Said::text(said),
        thinking: Said::reasoning(said),
        tool_calls: calls.collect(),
        ..Message::default()
    }
}

pub(super) struct Lines;

impl Decoder for Lines {
    fn decode(&mut self, line: Value, draft: &mut Draft) -> Result<(), ModelError> {
        let message = &line["message"];
        draft.reasoning(text(&message["thinking"]));
        draft.text(text(&message["content"]));
        for call in list(&message["tool_calls"]) {
            let at = draft.start_call(text(&call["id"]), text(&call["function"]["name"]));
            if let arguments @ Value::Object(_) = &call["function"]["arguments"] {
                draft.arguments(at, &arguments.to_string());
            }
        }
        if line["done"] == true {
            let (input, output) = (count(&line["prompt_eval_count"]), count(&line["eval_count"]));
            draft.usage = Usage { input, output, ..Usage::default() };
            draft.close(if line["done_reason"] == "length" { Finish::Length } else { Finish::Complete });
        }
        Ok(())
    }
}
