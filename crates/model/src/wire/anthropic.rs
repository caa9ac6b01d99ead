//! Anthropic's Messages API.

use std::collections::HashMap;

use bytes::Bytes;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{CacheMark, Decoder, count, endpoint, output_cap, text, to_body, with_key};
use crate::{
    Finish, ModelConfig, ModelError, Request, Usage,
    draft::{CallAt, Draft},
    history::{Piece, Said, Turn},
    known::Thinking,
};

const MIN_THINKING_BUDGET: u64 = 1024;

pub(super) fn address(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    let mut request = http.post(endpoint(config, &["v1", "messages"])).header("anthropic-version", "2023-06-01");
    if config.info.thinking == Thinking::Bound {
        request = request.header("anthropic-beta", "thinking-binding-controls-2026-08-01");
    }
    with_key(request, config, "x-api-key", "")
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Marked<'a>>,
    messages: Vec<Message<'a>>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Vec<Marked<'a>>,
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheMark>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, is_error: bool, content: Vec<Block<'a>> },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub(super) fn encode(config: &ModelConfig, request: &Request, turns: &[Turn]) -> Bytes {
    let mut messages: Vec<Message> = Vec::with_capacity(turns.len());
    for turn in turns {
        let role = if matches!(turn, Turn::Model(_)) { "assistant" } else { "user" };
        let content = blocks(turn).into_iter().map(|block| Marked { block, cache_control: None });
        match messages.last_mut() {
            Some(last) if last.role == role => last.content.extend(content),
            _ => messages.push(Message { role, content: content.collect() }),
        }
    }
    // The system prompt's mark covers the tools too, and serves every chat. The last user message's writes the
    // cache, and the one before it finds the previous request's entry however many blocks lie between.
    let mark = request.cache_key.map(|_| CacheMark {});
    for message in messages.iter_mut().rev().filter(|message| message.role == "user").take(2) {
        if let Some(last) = message.content.last_mut() {
            last.cache_control = mark;
        }
    }
    let system = Some(request.system).filter(|text| !text.trim().is_empty());
    let max_tokens = output_cap(config, request).unwrap_or(config.info.max_output_tokens);
    let (thinking, output_config) = thinking(config, max_tokens);
    let tools = request.tools.iter();
    to_body(&Body {
        model: &config.model,
        max_tokens,
        stream: true,
        thinking,
        output_config,
        tools: tools.map(|t| Tool { name: &t.name, description: &t.description, input_schema: &t.schema }).collect(),
        system: system.into_iter().map(|text| Marked { block: Block::Text { text }, cache_control: mark }).collect(),
        messages,
    })
}

/// The `thinking` and `output_config` fields.
fn thinking(config: &ModelConfig, max_tokens: u64) -> (Option<Value>, Option<Value>) {
    let effort = config.options.reasoning;
    let output_config = effort.map(|effort| json!({"effort": effort}));
    let mut adaptive = json!({"type": "adaptive", "display": "summarized"});
    match config.info.thinking {
        Thinking::Never => (None, None),
        Thinking::Budget => {
            let budget = effort.map(|effort| effort.budget().min(max_tokens / 2));
            let budget = budget.filter(|&budget| budget >= MIN_THINKING_BUDGET);
            (budget.map(|budget| json!({"type": "enabled", "budget_tokens": budget})), None)
        }
        Thinking::Unknown => (effort.map(|_| adaptive), output_config),
        Thinking::Effort => (Some(adaptive), output_config),
        Thinking::Bound => {
            // Compaction changes what came before a block, and by default that is an error.
            adaptive["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
            (Some(adaptive), output_config)
        }
    }
}

fn blocks<'a>(turn: &'a Turn) -> Vec<Block<'a>> {
    match turn {
        Turn::User(pieces) => pieces.iter().map(piece).collect(),
        Turn::Model(all) => all.iter().filter_map(said).collect(),
        Turn::Results(outcomes) => {
            let results = outcomes.iter().map(|outcome| Block::ToolResult {
                tool_use_id: &outcome.id,
                is_error: !outcome.ok,
                content: outcome.pieces.iter().map(piece).collect(),
            });
            results.collect()
        }
    }
}

fn piece<'a>(piece: &Piece<'a>) -> Block<'a> {
    match *piece {
        Piece::Text(text) => Block::Text { text },
        Piece::Image(image) => Block::Image { source: Source { media_type: image.media_type, data: image.data } },
    }
}

/// A signature is a string, or the whole block if the thinking was redacted.
fn said<'a>(said: &'a Said) -> Option<Block<'a>> {
    Some(match said {
        Said::Text(text) => Block::Text { text },
        Said::Call(call) => Block::ToolUse { id: &call.id, name: &call.name, input: call.arguments },
        Said::Reasoning(reasoning) => match reasoning.signature.as_ref()? {
            Value::String(signature) => Block::Thinking { thinking: &reasoning.text, signature },
            redacted => Block::RedactedThinking { data: redacted["data"].as_str()? },
        },
    })
}

#[derive(Default)]
pub(super) struct Events {
    /// By the index of their block.
    calls: HashMap<u64, CallAt>,
    signature: Option<String>,
}

impl Decoder for Events {
    fn decode(&mut self, event: Value, draft: &mut Draft) -> Result<(), ModelError> {
        let index = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], &mut draft.usage),
            "content_block_start" => {
                self.end(draft);
                self.read_block(index, &event["content_block"], draft);
            }
            "content_block_delta" => self.read_block(index, &event["delta"], draft),
            "content_block_stop" => self.end(draft),
            "message_delta" => {
                read_usage(&event["usage"], &mut draft.usage);
                draft.finish = event["delta"]["stop_reason"].as_str().map(finish).or(draft.finish);
            }
            "message_stop" => draft.closed = true,
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, draft: &mut Draft) {
        if let Some(signature) = self.signature.take() {
            draft.sign(signature.into());
        }
    }
}

impl Events {
    /// Reads the start of a block, or a delta to it.
    fn read_block(&mut self, index: u64, block: &Value, draft: &mut Draft) {
        match text(&block["type"]) {
            "text" | "text_delta" => draft.text(text(&block["text"])),
            "thinking" | "thinking_delta" | "signature_delta" => {
                draft.reasoning(text(&block["thinking"]));
                if let Some(signature) = block["signature"].as_str().filter(|signature| !signature.is_empty()) {
                    self.signature.get_or_insert_default().push_str(signature);
                }
            }
            "redacted_thinking" => draft.sign(block.clone()),
            "tool_use" => {
                let at = draft.start_call(text(&block["id"]), text(&block["name"]));
                self.calls.insert(index, at);
                // Anthropic starts with `{}` and streams the rest. Some gateways send it all here.
                if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
                    draft.arguments(at, &block["input"].to_string());
                }
            }
            "input_json_delta" => {
                if let Some(&at) = self.calls.get(&index) {
                    draft.arguments(at, text(&block["partial_json"]));
                }
            }
            _ => {}
        }
    }
}

fn finish(reason: &str) -> Finish {
    match reason {
        "max_tokens" | "model_context_window_exceeded" => Finish::Length,
        "refusal" => Finish::Refused,
        _ => Finish::Complete,
    }
}

/// Counts are running totals, and an event leaves out those that haven't changed.
fn read_usage(given: &Value, usage: &mut Usage) {
    let fields = [
        ("input_tokens", &mut usage.input),
        ("cache_read_input_tokens", &mut usage.cache_read),
        ("cache_creation_input_tokens", &mut usage.cache_write),
        ("output_tokens", &mut usage.output),
    ];
    for (name, field) in fields {
        *field = given[name].as_u64().unwrap_or(*field);
    }
}
