//! OpenAI's Chat Completions, as OpenRouter and the many compatible servers speak it.

use std::borrow::Cow;

use bytes::Bytes;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    CacheMark, DataUrl, Decoder, FunctionTool, chat_calls::Calls, count, endpoint, function_tools, list, output_cap,
    text, to_body, with_bearer,
};
use crate::{
    Fault, Finish, ModelConfig, ModelError, Request, Usage,
    draft::Draft,
    failure,
    history::{Outcome, Piece, Said, Turn},
};

pub(super) fn address(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    with_bearer(http.post(endpoint(config, &["chat", "completions"])), config)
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
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<&'a Value>,
}

/// A plain string wherever one will do, because not every server takes parts.
#[derive(Default, Serialize)]
#[serde(untagged)]
enum Content<'a> {
    #[default]
    Null,
    Text(Cow<'a, str>),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text {
        text: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<CacheMark>,
    },
    ImageUrl {
        image_url: ImageUrl<'a>,
    },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Called<'a>,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub(super) fn encode(config: &ModelConfig, request: &Request, turns: &[Turn]) -> Bytes {
    let mut messages = Vec::with_capacity(turns.len() + 1);
    if !request.system.trim().is_empty() {
        messages.push(Message { role: "system", content: Content::Text(request.system.into()), ..Message::default() });
    }
    for turn in turns {
        match turn {
            Turn::User(pieces) => messages.push(user(pieces)),
            Turn::Model(said) => messages.push(assistant(said)),
            Turn::Results(outcomes) => {
                messages.extend(outcomes.iter().map(|outcome| Message {
                    role: "tool",
                    content: Content::Text(outcome.text()),
                    tool_call_id: Some(&outcome.id),
                    ..Message::default()
                }));
                messages.extend(Outcome::images_as_user(outcomes).as_deref().map(user));
            }
        }
    }
    // Other models behind OpenRouter cache without being asked.
    if request.cache_key.is_some() && config.provider.id == "openrouter" && config.model.contains("anthropic/") {
        messages.first_mut().into_iter().for_each(mark_for_caching);
        messages.last_mut().into_iter().for_each(mark_for_caching);
    }
    to_body(&Body { options: options(config, request), tools: function_tools(request.tools), messages })
}

/// As little as possible, because strict servers refuse fields that they don't know.
fn options(config: &ModelConfig, request: &Request) -> Value {
    let mut options = json!({"model": config.model, "stream": true, "stream_options": {"include_usage": true}});
    if let Some(cap) = output_cap(config, request) {
        // OpenAI's own reasoning models refuse the older name, which is the only one that many others know.
        let host = config.base_url.host_str().unwrap_or_default();
        let openai = host.ends_with(".openai.com") || host.ends_with(".azure.com");
        options[if openai { "max_completion_tokens" } else { "max_tokens" }] = cap.into();
    }
    match config.options.reasoning {
        Some(effort) if config.provider.id == "openrouter" => options["reasoning"] = json!({"effort": effort}),
        Some(effort) => options["reasoning_effort"] = json!(effort),
        None => {}
    }
    options
}

fn user<'a>(pieces: &[Piece<'a>]) -> Message<'a> {
    let part = |piece: &Piece<'a>| match *piece {
        Piece::Text(text) => Part::Text { text: text.into(), cache_control: None },
        Piece::Image(image) => Part::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } },
    };
    let content = match Piece::images(pieces).next() {
        Some(_) => Content::Parts(pieces.iter().map(part).collect()),
        None => Content::Text(Piece::joined(pieces)),
    };
    Message { role: "user", content, ..Message::default() }
}

/// A signature is OpenRouter's list of details, or the name of the field that the reasoning came in.
fn assistant<'a>(said: &'a [Said]) -> Message<'a> {
    let signature = Said::reasonings(said).find_map(|reasoning| reasoning.signature.as_ref());
    let reasoning_in = |field: &str| signature.filter(|name| *name == field).map(|_| Said::reasoning(said));
    let calls = Said::calls(said)
        .map(|call| ToolCall { id: &call.id, function: Called { name: &call.name, arguments: call.arguments.get() } });
    Message {
        role: "assistant",
        content: Some(Said::text(said)).filter(|text| !text.is_empty()).map_or(Content::Null, Content::Text),
        tool_call_id: None,
        tool_calls: calls.collect(),
        reasoning_content: reasoning_in("reasoning_content"),
        reasoning: reasoning_in("reasoning"),
        reasoning_details: signature.filter(|signature| signature.is_array()),
    }
}

fn mark_for_caching(message: &mut Message) {
    if let Content::Text(text) = &mut message.content {
        message.content = Content::Parts(vec![Part::Text { text: std::mem::take(text), cache_control: None }]);
    }
    if let Content::Parts(parts) = &mut message.content
        && let Some(Part::Text { cache_control, .. }) = parts.iter_mut().rfind(|part| matches!(part, Part::Text { .. }))
    {
        *cache_control = Some(CacheMark {});
    }
}

#[derive(Default)]
pub(super) struct Chunks {
    calls: Calls,
    reasoning_field: Option<&'static str>,
    details: Vec<Value>,
    refused: bool,
}

impl Decoder for Chunks {
    fn decode(&mut self, chunk: Value, draft: &mut Draft) -> Result<(), ModelError> {
        let choice = &chunk["choices"][0];
        if !choice["error"].is_null() {
            return Err(failure::from_event(choice));
        }
        if let Some(usage) = [&chunk["usage"], &choice["usage"]].into_iter().find(|usage| usage.is_object()) {
            draft.usage = read_usage(usage);
            draft.cost = usage["cost"].as_f64();
        }
        self.read_delta(&choice["delta"], draft);
        draft.finish = match text(&choice["finish_reason"]) {
            "" => draft.finish,
            "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => Some(Finish::Length),
            "content_filter" => Some(Finish::Refused),
            reason @ ("error" | "abort" | "network_error" | "insufficient_system_resource") => {
                return Err(ModelError::new(Fault::Transient, format!("the reply ended with {reason:?}")));
            }
            _ if self.refused => Some(Finish::Refused),
            _ => Some(Finish::Complete),
        };
        Ok(())
    }

    fn end(&mut self, draft: &mut Draft) {
        if !self.details.is_empty() {
            draft.sign_first(std::mem::take(&mut self.details).into());
        } else if let Some(field) = self.reasoning_field {
            draft.sign_first(field.into());
        }
    }
}

impl Chunks {
    fn read_delta(&mut self, delta: &Value, draft: &mut Draft) {
        // A server may send the same text under both names.
        if let Some(field) = ["reasoning_content", "reasoning"].into_iter().find(|f| !text(&delta[f]).is_empty()) {
            self.reasoning_field = Some(field);
            draft.reasoning(text(&delta[field]));
        }
        for detail in list(&delta["reasoning_details"]) {
            draft.size += detail.as_object().into_iter().flatten().map(|(_, value)| text(value).len()).sum::<usize>();
            self.add_detail(detail);
        }
        draft.text(text(&delta["content"]));
        // Mistral's reasoning models send typed parts.
        for part in list(&delta["content"]) {
            list(&part["thinking"]).iter().for_each(|thought| draft.reasoning(text(&thought["text"])));
            draft.text(text(&part["text"]));
        }
        self.refused |= !text(&delta["refusal"]).is_empty();
        draft.text(text(&delta["refusal"]));
        for piece in list(&delta["tool_calls"]) {
            self.calls.add(piece, draft);
        }
    }

    /// A block of text streams as many details, and its signature holds only for the whole of it.
    fn add_detail(&mut self, detail: &Value) {
        let field = match text(&detail["type"]) {
            "reasoning.text" => "text",
            "reasoning.summary" => "summary",
            _ => return self.details.push(detail.clone()),
        };
        let open = self.details.last_mut().filter(|last| {
            last["type"] == detail["type"] && last["index"] == detail["index"] && text(&last["signature"]).is_empty()
        });
        let Some(open) = open else { return self.details.push(detail.clone()) };
        for (name, value) in detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match &mut open[name] {
                Value::String(so_far) if name == field => so_far.push_str(text(value)),
                other => *other = value.clone(),
            }
        }
    }
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["prompt_tokens_details"];
    let cache_read = count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
    let cache_write = count(&details["cache_write_tokens"]);
    let input = count(&usage["prompt_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, cache_read, cache_write, output: count(&usage["completion_tokens"]) }
}
