//! A conversation as we store it. It belongs to no provider, and serializes to JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wadi_error::{Error, Result};

pub(crate) const BYTES_PER_TOKEN: usize = 4;
/// About what providers charge for an image, which they scale down first.
const TOKENS_PER_IMAGE: usize = 1600;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User { content: Vec<Content> },
    Assistant(Assistant),
    ToolResult(ToolResult),
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { content: vec![Content::text(text)] }
    }

    pub fn tool_result(call_id: impl Into<String>, ok: bool, text: impl Into<String>) -> Self {
        Self::ToolResult(ToolResult { call_id: call_id.into(), ok, content: vec![Content::text(text)] })
    }

    /// A rough count, for what the provider hasn't counted yet.
    pub fn estimated_tokens(&self) -> u64 {
        let bytes: usize = match self {
            Self::User { content } | Self::ToolResult(ToolResult { content, .. }) => {
                content.iter().map(Content::weight).sum()
            }
            Self::Assistant(assistant) => assistant.parts.iter().map(Part::weight).sum(),
        };
        bytes.div_ceil(BYTES_PER_TOKEN) as u64
    }
}

/// What a person or a tool shows the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content {
    Text {
        text: String,
    },
    /// `data` is in base64.
    Image {
        media_type: String,
        data: String,
    },
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    fn weight(&self) -> usize {
        match self {
            Self::Text { text } => text.len(),
            Self::Image { .. } => TOKENS_PER_IMAGE * BYTES_PER_TOKEN,
        }
    }
}

/// What a model said in one step. Store it whole: the order and signatures of its parts matter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assistant {
    /// `PROVIDER/MODEL`. Reasoning goes back only to the model that made it.
    pub origin: String,
    pub parts: Vec<Part>,
}

impl Assistant {
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn reasoning(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Reasoning(reasoning) => Some(reasoning.text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text { text: String },
    Reasoning(Reasoning),
    ToolCall(ToolCall),
}

impl Part {
    fn weight(&self) -> usize {
        match self {
            Self::Text { text } | Self::Reasoning(Reasoning { text, .. }) => text.len(),
            Self::ToolCall(call) => call.name.len() + call.arguments.len(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    /// Empty when the provider hides it.
    pub text: String,
    /// What the provider wants back with it, unchanged. Only its wire format knows the shape.
    pub signature: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Never empty, and unique in the conversation that was sent.
    pub id: String,
    pub name: String,
    /// The text that the model wrote, which may not be JSON.
    pub arguments: String,
    /// The reply ended before the arguments did.
    pub cut_off: bool,
}

impl ToolCall {
    /// The arguments to run the call with. An error means "don't run it", and is written for the model.
    pub fn parse_arguments(&self) -> Result<Value> {
        if self.cut_off {
            return Err(Error::limit(
                "this call was not run, because its arguments were cut off before the JSON was complete. \
                 Make the call again, whole. If it was long, put less in it, such as a large file in several parts",
            ));
        }
        if self.arguments.trim().is_empty() {
            return Ok(Value::Object(Map::new()));
        }
        serde_json::from_str(&self.arguments).map(Value::Object).map_err(|error| {
            Error::invalid(format!("this call was not run, because its arguments are not a JSON object: {error}"))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub ok: bool,
    pub content: Vec<Content>,
}
