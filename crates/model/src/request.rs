//! What we ask of a model, and what comes back.

use std::{ops::AddAssign, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Assistant, Message, ModelError, message::BYTES_PER_TOKEN};

/// A tool that the model may call. Build it once: the schema is kept as text, ready to send.
#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Box<RawValue>,
}

impl ToolSpec {
    pub fn new(name: impl Into<String>, description: impl Into<String>, schema: &serde_json::Value) -> Self {
        let schema = serde_json::value::to_raw_value(schema).expect("a JSON value serializes");
        Self { name: name.into(), description: description.into(), schema }
    }
}

/// One request. It borrows the conversation, and only until it has been encoded.
///
/// The conversation needn't be tidy: a call without a result gets one that says so, a result without a call is
/// left out, and what one provider said is put in a form that another accepts.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: Vec<&'a Message>,
    pub tools: &'a [ToolSpec],
    /// A lower cap than the model's own.
    pub max_output_tokens: Option<u64>,
    /// The same for every request of one conversation. With it, the prompt is marked for caching.
    pub cache_key: Option<&'a str>,
}

impl<'a> Request<'a> {
    pub fn new(system: &'a str, messages: impl IntoIterator<Item = &'a Message>, tools: &'a [ToolSpec]) -> Self {
        Self { system, messages: messages.into_iter().collect(), tools, ..Self::default() }
    }

    pub(crate) fn estimated_tokens(&self) -> u64 {
        let tools: usize = self.tools.iter().map(|tool| tool.description.len() + tool.schema.get().len()).sum();
        let messages: u64 = self.messages.iter().map(|message| message.estimated_tokens()).sum();
        (self.system.len() + tools).div_ceil(BYTES_PER_TOKEN) as u64 + messages
    }
}

/// A stream of these ends with `Done` or with an error. Deltas that arrive together are merged.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Text(String),
    Reasoning(String),
    /// The attempt failed, and another starts after `delay`. Forget the deltas so far.
    Retry {
        attempt: u32,
        delay: Duration,
        error: ModelError,
    },
    Done(Reply),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub message: Assistant,
    pub finish: Finish,
    pub usage: Usage,
    /// US dollars, if the provider said or the model's prices are known.
    pub cost: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model ended its reply, with or without tool calls.
    Complete,
    /// The reply reached the limit on output, or the end of the window.
    Length,
    /// The model or the provider's filter refused to go on.
    Refused,
}

/// Tokens. The four counts don't overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// Reasoning included.
    pub output: u64,
}

impl Usage {
    /// For one reply, this is how much of the window the conversation now fills.
    pub fn total(&self) -> u64 {
        [self.input, self.cache_read, self.cache_write, self.output].into_iter().fold(0, u64::saturating_add)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
    }
}
