//! OpenAI's Responses API, with nothing stored on their side.

use std::{borrow::Cow, collections::HashMap};

use bytes::Bytes;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{DataUrl, Decoder, count, endpoint, output_cap, text, to_body, with_bearer};
use crate::{
    Finish, ModelConfig, ModelError, Request, Usage,
    draft::{CallAt, Draft},
    failure,
    history::{Outcome, Piece, Said, Turn},
    known::Thinking,
};

const MIN_OUTPUT_TOKENS: u64 = 16;
const MAX_CACHE_KEY_BYTES: usize = 64;

pub(super) fn address(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    with_bearer(http.post(endpoint(config, &["responses"])), config)
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Value,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    /// On by default, and then every optional argument must be given.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Content<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Content<'a>,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
}

pub(super) fn encode(config: &ModelConfig, request: &Request, turns: &[Turn]) -> Bytes {
    let mut input = Vec::with_capacity(turns.len());
    for turn in turns {
        match turn {
            Turn::User(pieces) => input.push(Item::Message { role: "user", content: content(pieces), phase: None }),
            Turn::Model(said) => add_said(said, &mut input),
            Turn::Results(outcomes) => {
                input.extend(outcomes.iter().map(|Outcome { id, pieces, .. }| Item::FunctionCallOutput {
                    call_id: id,
                    output: content(pieces),
                }))
            }
        }
    }
    let tools = request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema,
        strict: false,
    });
    to_body(&Body { options: options(config, request), instructions: request.system, tools: tools.collect(), input })
}

fn options(config: &ModelConfig, request: &Request) -> Value {
    let mut options = json!({"model": config.model, "stream": true, "store": false});
    if config.info.thinking != Thinking::Never {
        options["include"] = json!(["reasoning.encrypted_content"]);
        // Summaries are refused to organizations that aren't verified, so they aren't asked for by default.
        if let Some(effort) = config.options.reasoning {
            options["reasoning"] = json!({"effort": effort, "summary": "auto"});
        }
    }
    if let Some(cap) = output_cap(config, request) {
        options["max_output_tokens"] = cap.max(MIN_OUTPUT_TOKENS).into();
    }
    if let Some(key) = request.cache_key {
        options["prompt_cache_key"] = key[..key.floor_char_boundary(MAX_CACHE_KEY_BYTES)].into();
    }
    options
}

/// A signature is a whole reasoning item, or the `phase` of the message after it.
fn add_said<'a>(all: &'a [Said], input: &mut Vec<Item<'a>>) {
    let mut phase = None;
    for said in all {
        match said {
            Said::Text(text) => {
                let content = Content::Text(Cow::Borrowed(text));
                input.push(Item::Message { role: "assistant", content, phase: phase.take() });
            }
            Said::Call(call) => {
                input.push(Item::FunctionCall { call_id: &call.id, name: &call.name, arguments: call.arguments.get() });
            }
            Said::Reasoning(reasoning) => match &reasoning.signature {
                // Without its content, an item refers to a stored one, and there is none.
                Some(item) if item["encrypted_content"].is_string() => input.push(Item::Reasoning(item)),
                Some(other) => phase = other["phase"].as_str(),
                None => {}
            },
        }
    }
}

fn content<'a>(pieces: &[Piece<'a>]) -> Content<'a> {
    let part = |piece: &Piece<'a>| match *piece {
        Piece::Text(text) => Part::InputText { text },
        Piece::Image(image) => Part::InputImage { image_url: DataUrl(image), detail: "auto" },
    };
    match Piece::images(pieces).next() {
        Some(_) => Content::Parts(pieces.iter().map(part).collect()),
        None => Content::Text(Piece::joined(pieces)),
    }
}

#[derive(Default)]
pub(super) struct Events {
    /// By their place in the output.
    calls: HashMap<u64, CallAt>,
    refused: bool,
}

impl Decoder for Events {
    fn decode(&mut self, event: Value, draft: &mut Draft) -> Result<(), ModelError> {
        let (index, item, delta) = (count(&event["output_index"]), &event["item"], text(&event["delta"]));
        match (text(&event["type"]).trim_start_matches("response."), text(&item["type"])) {
            ("output_text.delta", _) => draft.text(delta),
            ("refusal.delta", _) => {
                self.refused = true;
                draft.text(delta);
            }
            ("reasoning_summary_text.delta" | "reasoning_text.delta", _) => draft.reasoning(delta),
            ("reasoning_summary_part.added", _) if count(&event["summary_index"]) > 0 => draft.reasoning("\n\n"),
            ("output_item.done", "reasoning") => draft.sign(item.clone()),
            ("output_item.added", "message") if item["phase"].is_string() => {
                draft.sign(json!({"phase": item["phase"]}));
            }
            ("output_item.added" | "output_item.done", "function_call") => self.read_call(index, item, draft),
            ("function_call_arguments.delta", _) => {
                if let Some(&at) = self.calls.get(&index) {
                    draft.arguments(at, delta);
                }
            }
            ("completed" | "incomplete", _) => self.read_end(&event["response"], draft),
            ("failed", _) => return Err(failure::from_event(&json!({"error": event["response"]["error"]}))),
            _ => {}
        }
        Ok(())
    }
}

impl Events {
    fn read_call(&mut self, index: u64, item: &Value, draft: &mut Draft) {
        let (id, name, arguments) = (text(&item["call_id"]), text(&item["name"]), text(&item["arguments"]));
        // Some compatible servers give no index, so a place may have held an earlier call.
        let known = self.calls.get(&index).copied().filter(|&at| draft.call(at).id == id);
        let at = known.unwrap_or_else(|| draft.start_call(id, name));
        self.calls.insert(index, at);
        let call = draft.call(at);
        call.cut_off = item["status"] == "incomplete";
        if !arguments.is_empty() && arguments != call.arguments {
            call.arguments.clear();
            draft.arguments(at, arguments);
        }
    }

    fn read_end(&self, response: &Value, draft: &mut Draft) {
        let (usage, details) = (&response["usage"], &response["usage"]["input_tokens_details"]);
        let (cache_read, cache_write) = (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
        let input = count(&usage["input_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
        draft.usage = Usage { input, cache_read, cache_write, output: count(&usage["output_tokens"]) };
        draft.close(match text(&response["incomplete_details"]["reason"]) {
            "content_filter" => Finish::Refused,
            _ if response["status"] == "incomplete" => Finish::Length,
            _ if self.refused => Finish::Refused,
            _ => Finish::Complete,
        });
    }
}
