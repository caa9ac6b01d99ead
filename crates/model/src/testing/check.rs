//! Reads a request as its provider would, and finds what the provider would refuse.

use std::collections::HashSet;

use axum::http::{HeaderMap, Uri};
use serde_json::Value;

use super::render::signature;
use crate::{
    Assistant, Content, Format, Message, Part, Reasoning, ToolCall, ToolResult,
    wire::{list, text},
};

type Checked<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($holds:expr, $($fault:tt)*) => {
        if !$holds {
            return Err(format!($($fault)*));
        }
    };
}

/// A request, in the same terms whatever its format.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub system: String,
    /// A tool result's `ok` is true in formats that don't carry it.
    pub messages: Vec<Message>,
    /// The names of the tools offered.
    pub tools: Vec<String>,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Seen {
    /// The text of each message.
    pub fn texts(&self) -> Vec<String> {
        self.messages.iter().map(text_of).collect()
    }

    /// What the model is answering: the last tool result, or the user's last message.
    pub fn last_text(&self) -> String {
        self.messages.last().map(text_of).unwrap_or_default()
    }

    /// The text of each tool result.
    pub fn results(&self) -> Vec<String> {
        self.messages.iter().filter(|message| matches!(message, Message::ToolResult(_))).map(text_of).collect()
    }
}

fn text_of(message: &Message) -> String {
    match message {
        Message::Assistant(assistant) => assistant.text(),
        Message::User { content } | Message::ToolResult(ToolResult { content, .. }) => {
            let texts =
                content.iter().filter_map(|c| if let Content::Text { text } = c { Some(&**text) } else { None });
            texts.collect::<Vec<_>>().join("\n\n")
        }
    }
}

pub(super) fn format_of(uri: &Uri) -> Option<Format> {
    let endings = [
        ("/v1/messages", Format::Anthropic),
        ("/v1/chat/completions", Format::ChatCompletions),
        ("/v1/responses", Format::Responses),
        (":streamGenerateContent?alt=sse", Format::Gemini),
        ("/api/chat", Format::Ollama),
    ];
    endings.into_iter().find(|(ending, _)| uri.to_string().ends_with(ending)).map(|(_, format)| format)
}

pub(super) fn key(format: Format, headers: &HeaderMap) -> Option<&str> {
    let header = |name| headers.get(name)?.to_str().ok();
    match format {
        Format::Anthropic => header("x-api-key"),
        Format::Gemini => header("x-goog-api-key"),
        _ => header("authorization")?.strip_prefix("Bearer "),
    }
}

pub(super) fn read(format: Format, headers: HeaderMap, body: &[u8]) -> Checked<Seen> {
    let body: Value = serde_json::from_slice(body).map_err(|error| format!("the body is not JSON: {error}"))?;
    ensure!(format == Format::Gemini || body["stream"] == true, "the request doesn't ask for a stream");
    ensure!(body.get("tools").is_none_or(|tools| !list(tools).is_empty()), "the list of tools is empty");
    let mut seen = Seen { headers, ..Seen::default() };
    match format {
        Format::Anthropic => seen.read_anthropic(&body)?,
        Format::ChatCompletions | Format::Ollama => seen.read_chat(&body, format)?,
        Format::Responses => seen.read_responses(&body)?,
        Format::Gemini => seen.read_gemini(&body)?,
    }
    ensure!(matches!(seen.messages.first(), Some(Message::User { .. })), "the first message isn't the user's");
    ensure!(!matches!(seen.messages.last(), Some(Message::Assistant(_))), "the last message is the model's");
    check_pairing(&seen.messages)?;
    Ok(Seen { body, ..seen })
}

/// Each call has exactly one result, right after it.
fn check_pairing(messages: &[Message]) -> Checked {
    let (mut waiting, mut used) = (HashSet::new(), HashSet::new());
    for message in messages {
        if let Message::ToolResult(result) = message {
            ensure!(waiting.remove(&result.call_id), "the result {} has no call before it", result.call_id);
            continue;
        }
        ensure!(waiting.is_empty(), "the calls {waiting:?} have no result after them");
        let Message::Assistant(assistant) = message else { continue };
        ensure!(!matches!(assistant.parts.last(), None | Some(Part::Reasoning(_))), "a reply has no text or call last");
        for call in assistant.tool_calls() {
            ensure!(used.insert(&call.id), "the call id {} is repeated", call.id);
            waiting.insert(&call.id);
        }
    }
    ensure!(waiting.is_empty(), "the calls {waiting:?} have no result after them");
    Ok(())
}

fn identifier(value: &Value, longest: usize) -> Checked<String> {
    let name = text(value);
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(plain && (1..=longest).contains(&name.len()), "{value} doesn't match ^[a-zA-Z0-9_-]{{1,{longest}}}$");
    Ok(name.to_owned())
}

fn filled(value: &Value) -> Checked<String> {
    ensure!(!text(value).trim().is_empty(), "a text is blank");
    Ok(text(value).to_owned())
}

fn image(media_type: &str, data: &str) -> Checked<Content> {
    let known = ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&media_type);
    ensure!(known && !data.is_empty(), "an image of type {media_type} can't be read");
    Ok(Content::Image { media_type: media_type.to_owned(), data: data.to_owned() })
}

/// A string or a list of parts, in any format's spelling.
fn content(value: &Value) -> Checked<Vec<Content>> {
    if value.is_string() {
        return Ok(vec![Content::text(filled(value)?)]);
    }
    ensure!(!list(value).is_empty(), "a message is empty");
    list(value).iter().map(piece).collect()
}

fn piece(part: &Value) -> Checked<Content> {
    let from_url = |url: &Value| {
        let parts = text(url).strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
        parts.ok_or("an image isn't a data URL".to_owned()).and_then(|(media_type, data)| image(media_type, data))
    };
    match (text(&part["type"]), part.get("inlineData")) {
        ("image", _) => image(text(&part["source"]["media_type"]), text(&part["source"]["data"])),
        ("image_url", _) => from_url(&part["image_url"]["url"]),
        ("input_image", _) => from_url(&part["image_url"]),
        (_, Some(inline)) => image(text(&inline["mimeType"]), text(&inline["data"])),
        _ => filled(&part["text"]).map(Content::text),
    }
}

fn call(id: &Value, name: &Value, arguments: &Value, format: Format) -> Checked<Part> {
    let as_text = matches!(format, Format::ChatCompletions | Format::Responses);
    let arguments = if as_text { text(arguments).to_owned() } else { arguments.to_string() };
    let object = serde_json::from_str::<Value>(&arguments).is_ok_and(|value| value.is_object());
    ensure!(object, "the arguments {arguments} aren't a JSON object");
    Ok(Part::ToolCall(ToolCall { id: identifier(id, 40)?, name: identifier(name, 64)?, arguments, cut_off: false }))
}

fn reasoning(format: Format, thought: &str, signed: &Value) -> Checked<Part> {
    ensure!(*signed == signature(format, thought), "this reasoning wasn't made here, or was changed: {signed}");
    Ok(Part::Reasoning(Reasoning { text: thought.to_owned(), signature: Some(signed.clone()) }))
}

impl Seen {
    fn add_tools(&mut self, tools: &Value, under: &str, schema: &str) -> Checked {
        for tool in list(tools).iter().map(|tool| tool.pointer(under).unwrap_or(&Value::Null)) {
            let name = identifier(&tool["name"], 64)?;
            ensure!(tool[schema]["type"] == "object", "the schema of {name} isn't of an object");
            ensure!(!self.tools.contains(&name), "the tool {name} is offered twice");
            self.tools.push(name);
        }
        Ok(())
    }

    fn add_part(&mut self, part: Part) {
        match self.messages.last_mut() {
            Some(Message::Assistant(assistant)) => assistant.parts.push(part),
            _ => self.messages.push(Message::Assistant(Assistant { origin: String::new(), parts: vec![part] })),
        }
    }

    fn add_user(&mut self, more: Vec<Content>) {
        match self.messages.last_mut() {
            Some(Message::User { content }) => content.extend(more),
            _ => self.messages.push(Message::User { content: more }),
        }
    }

    fn add_result(&mut self, id: &Value, ok: bool, given: &Value) -> Checked {
        let result = ToolResult { call_id: text(id).to_owned(), ok, content: content(given)? };
        self.messages.push(Message::ToolResult(result));
        Ok(())
    }

    fn read_chat(&mut self, body: &Value, format: Format) -> Checked {
        self.add_tools(&body["tools"], "/function", "parameters")?;
        for (at, message) in list(&body["messages"]).iter().enumerate() {
            let given = &message["content"];
            match text(&message["role"]) {
                "system" if at == 0 => self.system = text_of(&Message::User { content: content(given)? }),
                "user" => {
                    let images = list(&message["images"]).iter().map(|data| image("image/png", text(data)));
                    let images = images.collect::<Checked<Vec<_>>>()?;
                    self.add_user(if images.is_empty() || given != "" { content(given)? } else { Vec::new() });
                    self.add_user(images);
                }
                "tool" => {
                    ensure!(list(given).iter().all(|part| part["type"] == "text"), "a tool result holds an image");
                    self.add_result(&message["tool_call_id"], true, given)?;
                }
                "assistant" => self.read_chat_reply(message, format)?,
                role => return Err(format!("the role {role:?} is out of place")),
            }
        }
        Ok(())
    }

    fn read_chat_reply(&mut self, message: &Value, format: Format) -> Checked {
        self.messages.push(Message::Assistant(Assistant::default()));
        if let Some(thought) = message["reasoning_content"].as_str().or(message["thinking"].as_str()) {
            self.add_part(Part::Reasoning(Reasoning { text: thought.to_owned(), signature: None }));
        }
        if !text(&message["content"]).is_empty() {
            self.add_part(Part::Text { text: filled(&message["content"])? });
        }
        for each in list(&message["tool_calls"]) {
            self.add_part(call(&each["id"], &each["function"]["name"], &each["function"]["arguments"], format)?);
        }
        Ok(())
    }

    fn read_anthropic(&mut self, body: &Value) -> Checked {
        ensure!(self.headers.contains_key("anthropic-version"), "the anthropic-version header is missing");
        let (most, budget) = (body["max_tokens"].as_u64().unwrap_or(0), body["thinking"]["budget_tokens"].as_u64());
        ensure!(most > 0, "max_tokens is missing");
        ensure!(budget.is_none_or(|budget| (1024..most).contains(&budget)), "budget_tokens is out of range");
        self.add_tools(&body["tools"], "", "input_schema")?;
        self.system = list(&body["system"]).iter().map(|block| filled(&block["text"])).collect::<Checked<_>>()?;
        let mut marks = list(&body["system"]).iter().filter(|block| block.get("cache_control").is_some()).count();
        for message in list(&body["messages"]) {
            ensure!(!list(&message["content"]).is_empty(), "a message is empty");
            for block in list(&message["content"]) {
                marks += usize::from(block.get("cache_control").is_some());
                match (text(&message["role"]), text(&block["type"])) {
                    ("user", "tool_result") => {
                        self.add_result(&block["tool_use_id"], block["is_error"] != true, &block["content"])?;
                    }
                    ("user", _) => self.add_user(vec![piece(block)?]),
                    (_, "thinking") => {
                        self.add_part(reasoning(Format::Anthropic, text(&block["thinking"]), &block["signature"])?);
                    }
                    (_, "redacted_thinking") => self.add_part(reasoning(Format::Anthropic, "", &block["data"])?),
                    (_, "tool_use") => {
                        self.add_part(call(&block["id"], &block["name"], &block["input"], Format::Anthropic)?);
                    }
                    _ => self.add_part(Part::Text { text: filled(&block["text"])? }),
                }
            }
        }
        ensure!(marks <= 4, "more than 4 blocks have cache_control");
        Ok(())
    }

    fn read_responses(&mut self, body: &Value) -> Checked {
        self.add_tools(&body["tools"], "", "parameters")?;
        self.system = text(&body["instructions"]).to_owned();
        for item in list(&body["input"]) {
            match (text(&item["type"]), text(&item["role"])) {
                ("message", "user") => self.add_user(content(&item["content"])?),
                ("message", "assistant") => self.add_part(Part::Text { text: filled(&item["content"])? }),
                ("function_call", _) => {
                    self.add_part(call(&item["call_id"], &item["name"], &item["arguments"], Format::Responses)?);
                }
                ("function_call_output", _) => self.add_result(&item["call_id"], true, &item["output"])?,
                ("reasoning", _) => {
                    let summary = text(&item["summary"][0]["text"]);
                    self.add_part(reasoning(Format::Responses, summary, &item["encrypted_content"])?);
                }
                _ => return Err(format!("the item {item} is of no known kind")),
            }
        }
        Ok(())
    }

    fn read_gemini(&mut self, body: &Value) -> Checked {
        self.add_tools(&body["tools"][0]["functionDeclarations"], "", "parametersJsonSchema")?;
        self.system = text(&body["systemInstruction"]["parts"][0]["text"]).to_owned();
        for turn in list(&body["contents"]) {
            let parts = list(&turn["parts"]);
            ensure!(!parts.is_empty(), "a message is empty");
            let first_call = parts.iter().find(|part| part.get("functionCall").is_some());
            ensure!(first_call.is_none_or(|part| part["thoughtSignature"].is_string()), "the first call is unsigned");
            for part in parts {
                let signed = part.get("thoughtSignature");
                if let Some(signed) = signed.filter(|signed| *signed != "skip_thought_signature_validator") {
                    reasoning(Format::Gemini, "", signed)?;
                }
                if let Some(made) = part.get("functionCall") {
                    self.add_part(call(&made["id"], &made["name"], &made["args"], Format::Gemini)?);
                } else if let Some(result) = part.get("functionResponse") {
                    let (output, error) = (result["response"].get("output"), &result["response"]["error"]);
                    self.add_result(&result["id"], output.is_some(), output.unwrap_or(error))?;
                } else if turn["role"] == "user" {
                    self.add_user(vec![piece(part)?]);
                } else if signed.is_none() || part["text"] != "" {
                    self.add_part(Part::Text { text: filled(&part["text"])? });
                }
            }
        }
        Ok(())
    }
}
