//! The Gemini API's `streamGenerateContent`.

use std::borrow::Cow;

use bytes::Bytes;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{Decoder, count, endpoint, list, output_cap, text, to_body, with_key};
use crate::{
    Fault, Finish, ModelConfig, ModelError, Request, Usage,
    draft::Draft,
    history::{Outcome, Piece, Said, Turn},
    known::Thinking,
};

/// What Google says to send for a call that another model made.
pub(super) const UNSIGNED: &str = "skip_thought_signature_validator";

pub(super) fn address(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    let method = format!("{}:streamGenerateContent", config.model.trim_start_matches("models/"));
    let url = endpoint(config, &["v1beta", "models", &method]);
    with_key(http.post(url).query(&[("alt", "sse")]), config, "x-goog-api-key", "")
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    generation_config: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    contents: Vec<Content<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    /// `parameters` takes only a subset of JSON Schema.
    parameters_json_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Content<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(flatten)]
    data: Data<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    thought: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Data<'a> {
    Text(&'a str),
    #[serde(rename = "inlineData")]
    Inline {
        mime_type: &'a str,
        data: &'a str,
    },
    FunctionCall {
        id: &'a str,
        name: &'a str,
        args: &'a RawValue,
    },
    FunctionResponse {
        id: &'a str,
        name: &'a str,
        response: Response<'a>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Response<'a> {
    Output(Cow<'a, str>),
    Error(Cow<'a, str>),
}

impl<'a> Data<'a> {
    fn signed(self, thought_signature: Option<&'a str>) -> Part<'a> {
        Part { data: self, thought: false, thought_signature }
    }
}

pub(super) fn encode(config: &ModelConfig, request: &Request, turns: &[Turn]) -> Bytes {
    let mut contents = Vec::with_capacity(turns.len());
    for turn in turns {
        match turn {
            Turn::User(pieces) => contents.push(user(pieces)),
            Turn::Model(said) => contents.push(model(said, config)),
            Turn::Results(outcomes) => {
                contents.push(Content { role: "user", parts: outcomes.iter().map(response).collect() });
                contents.extend(Outcome::images_as_user(outcomes).as_deref().map(user));
            }
        }
    }
    let declarations = request.tools.iter().map(|tool| Declaration {
        name: &tool.name,
        description: &tool.description,
        parameters_json_schema: &tool.schema,
    });
    to_body(&Body {
        generation_config: generation_config(config, request),
        system_instruction: (!request.system.trim().is_empty()).then(|| user(&[Piece::Text(request.system)])),
        tools: (!request.tools.is_empty()).then(|| [Tools { function_declarations: declarations.collect() }]),
        contents,
    })
}

fn generation_config(config: &ModelConfig, request: &Request) -> Value {
    let mut generation = json!({});
    if let Some(cap) = output_cap(config, request) {
        generation["maxOutputTokens"] = cap.into();
    }
    generation["thinkingConfig"] = match (config.info.thinking, config.options.reasoning) {
        (Thinking::Never, _) | (Thinking::Unknown, None) => return generation,
        (_, None) => json!({"includeThoughts": true}),
        (Thinking::Budget, Some(effort)) => json!({"includeThoughts": true, "thinkingBudget": effort.budget()}),
        (_, Some(effort)) => json!({"includeThoughts": true, "thinkingLevel": text(&json!(effort)).to_uppercase()}),
    };
    generation
}

fn user<'a>(pieces: &[Piece<'a>]) -> Content<'a> {
    let parts = pieces.iter().map(|piece| match *piece {
        Piece::Text(text) => Data::Text(text).signed(None),
        Piece::Image(image) => Data::Inline { mime_type: image.media_type, data: image.data }.signed(None),
    });
    Content { role: "user", parts: parts.collect() }
}

fn response<'a>(outcome: &'a Outcome) -> Part<'a> {
    let response = if outcome.ok { Response::Output(outcome.text()) } else { Response::Error(outcome.text()) };
    Data::FunctionResponse { id: &outcome.id, name: &outcome.name, response }.signed(None)
}

/// A signature is a string that belongs to the next part, or `{thought}` if it belongs to the thought itself.
fn model<'a>(all: &'a [Said], config: &ModelConfig) -> Content<'a> {
    // From Gemini 3 on, the first call of each step must be signed.
    let mut stand_in = matches!(config.info.thinking, Thinking::Effort | Thinking::Unknown).then_some(UNSIGNED);
    let (mut parts, mut pending) = (Vec::new(), None);
    for said in all {
        match said {
            Said::Text(text) => parts.push(Data::Text(text).signed(pending.take())),
            Said::Call(call) => {
                let data = Data::FunctionCall { id: &call.id, name: &call.name, args: call.arguments };
                parts.push(data.signed(pending.take().or(stand_in.take())));
            }
            Said::Reasoning(reasoning) => {
                let Some(signature) = &reasoning.signature else { continue };
                parts.extend(pending.take().map(|earlier| Data::Text("").signed(Some(earlier))));
                match signature["thought"].as_str() {
                    Some(own) => parts.push(Part { thought: true, ..Data::Text(&reasoning.text).signed(Some(own)) }),
                    None => pending = signature.as_str(),
                }
            }
        }
    }
    parts.extend(pending.map(|last| Data::Text("").signed(Some(last))));
    Content { role: "model", parts }
}

pub(super) struct Chunks;

impl Decoder for Chunks {
    fn decode(&mut self, chunk: Value, draft: &mut Draft) -> Result<(), ModelError> {
        let (candidate, usage) = (&chunk["candidates"][0], &chunk["usageMetadata"]);
        list(&candidate["content"]["parts"]).iter().for_each(|part| read_part(part, draft));
        if let Some(prompt) = usage["promptTokenCount"].as_u64() {
            let cache_read = count(&usage["cachedContentTokenCount"]);
            let output = count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
            draft.usage = Usage { input: prompt.saturating_sub(cache_read), cache_read, cache_write: 0, output };
        }
        match text(&candidate["finishReason"]) {
            "" if chunk["promptFeedback"]["blockReason"].is_string() => draft.close(Finish::Refused),
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            "STOP" => draft.close(Finish::Complete),
            "MAX_TOKENS" | "CONTINUATION" => draft.close(Finish::Length),
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" => {
                draft.close(Finish::Refused);
            }
            // Such as MALFORMED_FUNCTION_CALL, where another sample usually does better.
            reason => return Err(ModelError::new(Fault::Transient, format!("the reply ended with {reason}"))),
        }
        Ok(())
    }
}

fn read_part(part: &Value, draft: &mut Draft) {
    let signature = part.get("thoughtSignature").filter(|signature| signature.is_string());
    if part["thought"] == true {
        draft.reasoning(text(&part["text"]));
        return signature.into_iter().for_each(|signature| draft.sign(json!({"thought": signature})));
    }
    signature.into_iter().for_each(|signature| draft.sign(signature.clone()));
    draft.text(text(&part["text"]));
    if let call @ Value::Object(_) = &part["functionCall"] {
        let at = draft.start_call(text(&call["id"]), text(&call["name"]));
        if call["args"].is_object() {
            draft.arguments(at, &call["args"].to_string());
        }
    }
}
