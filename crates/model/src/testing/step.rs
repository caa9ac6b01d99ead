//! One scripted reply.

use std::{convert::Infallible, sync::Arc};

use axum::{body::Body, response::Response};
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Gate, Seen, render};
use crate::{Format, Usage};

type Compute = Arc<dyn Fn(&Seen) -> Step + Send + Sync>;

#[derive(Clone, Default)]
pub struct Step {
    pub(super) reasoning: String,
    pub(super) text: String,
    /// Names and argument texts.
    pub(super) calls: Vec<(String, String)>,
    pub(super) cut_off: bool,
    pub(super) usage: Option<Usage>,
    raw: Option<(u16, String)>,
    compute: Option<Compute>,
    headers: Vec<(&'static str, String)>,
    before: Option<Gate>,
    midway: Option<Gate>,
    at_end: Option<Gate>,
    broken: bool,
    chunk_bytes: Option<usize>,
}

impl Step {
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// A call whose argument text needn't be JSON.
    pub fn call_raw(name: &str, arguments: &str) -> Self {
        Self { calls: vec![(name.to_owned(), arguments.to_owned())], ..Self::default() }
    }

    /// An HTTP error with a provider's usual body.
    pub fn fail(status: u16, message: impl Into<String>) -> Self {
        Self::raw(status, json!({"error": {"message": message.into()}}).to_string())
    }

    pub fn overflow() -> Self {
        Self::fail(400, "This model's maximum context length is 128000 tokens. Your messages have more.")
    }

    /// Exactly this status and body.
    pub fn raw(status: u16, body: impl Into<String>) -> Self {
        Self { raw: Some((status, body.into())), ..Self::default() }
    }

    /// A step that depends on its request. Gates and the like go on the step that `compute` returns.
    pub fn with(compute: impl Fn(&Seen) -> Step + Send + Sync + 'static) -> Self {
        Self { compute: Some(Arc::new(compute)), ..Self::default() }
    }

    pub fn and_call(mut self, name: &str, arguments: Value) -> Self {
        self.calls.push((name.to_owned(), arguments.to_string()));
        self
    }

    /// Reasons first, with a signature that later requests must return unchanged.
    pub fn thinking(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: reasoning.into(), ..self }
    }

    /// Ends at the limit on output.
    pub fn cut_off(self) -> Self {
        Self { cut_off: true, ..self }
    }

    /// The default is 10 tokens in and 10 out.
    pub fn usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sends nothing until the gate opens.
    pub fn after(self, gate: &Gate) -> Self {
        Self { before: Some(gate.clone()), ..self }
    }

    /// Sends its text and calls, and the events that end the reply only once the gate opens.
    pub fn pause_before_end(self, gate: &Gate) -> Self {
        Self { midway: Some(gate.clone()), ..self }
    }

    /// Sends everything, and keeps the response open until the gate opens.
    pub fn stay_open(self, gate: &Gate) -> Self {
        Self { at_end: Some(gate.clone()), ..self }
    }

    /// Hangs up without the events that end the reply.
    pub fn broken(self) -> Self {
        Self { broken: true, ..self }
    }

    /// Sends the body in HTTP chunks of this size.
    pub fn in_chunks(self, bytes: usize) -> Self {
        Self { chunk_bytes: Some(bytes), ..self }
    }

    pub(super) fn resolve(mut self, seen: &Seen) -> Self {
        match self.compute.take() {
            Some(compute) => compute(seen).resolve(seen),
            None => self,
        }
    }

    /// `number` makes call ids unique.
    pub(super) async fn respond(mut self, format: Format, number: usize) -> Response {
        if let Some(gate) = &self.before {
            gate.pass().await;
        }
        let (status, (content, ending)) = match self.raw.take() {
            Some((status, body)) => (status, (body, String::new())),
            None => (200, render::reply(&self, format, number)),
        };
        let ending = if self.broken { String::new() } else { ending };
        let sections = [(content, self.midway), (ending, self.at_end)].map(|(text, gate)| {
            let chunks = text.as_bytes().chunks(self.chunk_bytes.unwrap_or(usize::MAX)).map(Bytes::copy_from_slice);
            let wait = stream::iter(gate).filter_map(async |gate: Gate| {
                gate.pass().await;
                None
            });
            stream::iter(chunks.collect::<Vec<_>>()).chain(wait)
        });
        let mut response = Response::builder().status(status).header("content-type", "text/event-stream");
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(Body::from_stream(stream::iter(sections).flatten().map(Ok::<_, Infallible>))).unwrap()
    }
}
