//! Rescues a chat whose history holds something that the provider refuses, and so would refuse for good.
//!
//! A signature stops being valid when the key moves to another account, and only the provider can tell whether it
//! reads an image. This is rare, so it edits the encoded request instead of keeping the conversation at hand.

use bytes::Bytes;
use serde_json::{Value, json};

use super::{gemini::UNSIGNED, list, text, to_body};
use crate::{Fault, Format, ModelError};

const ABOUT_REASONING: &[&str] = &["signature", "encrypted", "`thinking`", "thinking block", "reasoning"];
const ABOUT_IMAGES: &[&str] = &["image", "multimodal", "vision"];
const NO_IMAGE: &str = "[An image was left out: the model's provider refused it.]";

/// The same request without what `error` complains of, if it held any.
pub(crate) fn salvage(body: &[u8], format: Format, error: &ModelError) -> Option<Bytes> {
    let message = error.message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    // llama.cpp and Ollama refuse an image with a 500.
    let images = says(ABOUT_IMAGES) && (error.fault == Fault::Rejected || message.contains("image input"));
    let reasoning = says(ABOUT_REASONING) && error.fault == Fault::Rejected;
    if !images && !reasoning {
        return None;
    }
    let sent: Value = serde_json::from_slice(body).ok()?;
    let mut body = sent.clone();
    if images {
        messages(&mut body).for_each(|message| remove_images(message, format));
    }
    if reasoning {
        remove_reasoning(&mut body);
    }
    (body != sent).then(|| to_body(&body))
}

fn messages(body: &mut Value) -> impl Iterator<Item = &mut Value> {
    lists(body, &["messages", "input", "contents"]).flatten()
}

/// The lists under any of these keys.
fn lists<'v>(value: &'v mut Value, keys: &[&str]) -> impl Iterator<Item = &'v mut Vec<Value>> {
    let fields = value.as_object_mut().into_iter().flatten();
    fields.filter(|(key, _)| keys.contains(&key.as_str())).filter_map(|(_, value)| value.as_array_mut())
}

fn remove_images(message: &mut Value, format: Format) {
    if !list(&message["images"]).is_empty() {
        message["images"] = json!([]);
        message["content"] = format!("{}\n\n{NO_IMAGE}", text(&message["content"])).into();
    }
    for part in lists(message, &["content", "output", "parts"]).flatten() {
        if !text(&part["type"]).contains("image") && part.get("inlineData").is_none() {
            remove_images(part, format);
            continue;
        }
        *part = match format {
            Format::Gemini => json!({"text": NO_IMAGE}),
            Format::Responses => json!({"type": "input_text", "text": NO_IMAGE}),
            _ => json!({"type": "text", "text": NO_IMAGE}),
        };
    }
}

fn remove_reasoning(body: &mut Value) {
    let keep = |item: &Value| !matches!(text(&item["type"]), "reasoning" | "thinking" | "redacted_thinking");
    let remove = |object: &mut Value, keys: &[&str]| {
        object.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| !keys.contains(&key.as_str())));
    };
    remove(body, &["include"]);
    lists(body, &["input"]).for_each(|items| items.retain(keep));
    for message in messages(body) {
        remove(message, &["reasoning_details", "reasoning_content", "reasoning"]);
        lists(message, &["content"]).for_each(|blocks| blocks.retain(keep));
        for signature in lists(message, &["parts"]).flatten().filter_map(|part| part.get_mut("thoughtSignature")) {
            *signature = UNSIGNED.into();
        }
    }
}
