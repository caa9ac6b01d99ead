//! A reply while it streams in. Every wire format writes to one of these.

use std::{
    collections::{HashSet, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
};

use rand::distr::{Alphanumeric, SampleString};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Assistant, Event, Finish, Message, Part, Reasoning, ToolCall, Usage};

#[derive(Default)]
pub(crate) struct Draft {
    parts: Vec<Part>,
    /// What the caller has yet to see.
    pub deltas: VecDeque<Event>,
    /// About how many bytes the parts hold.
    pub size: usize,
    pub usage: Usage,
    pub cost: Option<f64>,
    /// Set once the reply is whole. Only its usage may still follow.
    pub finish: Option<Finish>,
    /// The provider's closing event has come.
    pub closed: bool,
}

/// A tool call's place in its draft.
#[derive(Clone, Copy)]
pub(crate) struct CallAt(usize);

impl Draft {
    pub fn text(&mut self, more: &str) {
        if more.is_empty() {
            return;
        }
        self.size += more.len();
        match self.parts.last_mut() {
            Some(Part::Text { text }) => text.push_str(more),
            _ => self.push(Part::Text { text: more.to_owned() }),
        }
        match self.deltas.back_mut() {
            Some(Event::Text(text)) => text.push_str(more),
            _ => self.deltas.push_back(Event::Text(more.to_owned())),
        }
    }

    pub fn reasoning(&mut self, more: &str) {
        if more.is_empty() {
            return;
        }
        self.size += more.len();
        self.open_reasoning().text.push_str(more);
        match self.deltas.back_mut() {
            Some(Event::Reasoning(text)) => text.push_str(more),
            _ => self.deltas.push_back(Event::Reasoning(more.to_owned())),
        }
    }

    /// Ends the reasoning in progress with its signature. With none in progress, it stands for hidden reasoning.
    pub fn sign(&mut self, signature: Value) {
        self.size += signature.to_string().len();
        self.open_reasoning().signature = Some(signature);
    }

    /// For a format with one signature for the whole reply.
    pub fn sign_first(&mut self, signature: Value) {
        match self.parts.first_mut() {
            Some(Part::Reasoning(first)) => first.signature = Some(signature),
            _ => self.parts.insert(0, Part::Reasoning(Reasoning { text: String::new(), signature: Some(signature) })),
        }
    }

    pub fn start_call(&mut self, id: &str, name: &str) -> CallAt {
        self.size += id.len() + name.len();
        self.push(Part::ToolCall(ToolCall { id: id.to_owned(), name: name.to_owned(), ..ToolCall::default() }));
        CallAt(self.parts.len() - 1)
    }

    pub fn arguments(&mut self, at: CallAt, more: &str) {
        self.size += more.len();
        self.call(at).arguments.push_str(more);
    }

    pub fn call(&mut self, at: CallAt) -> &mut ToolCall {
        let Part::ToolCall(call) = &mut self.parts[at.0] else { unreachable!("start_call made this place") };
        call
    }

    pub fn close(&mut self, finish: Finish) {
        (self.finish, self.closed) = (Some(finish), true);
    }

    /// Gives every call an id of its own, and marks those that must not run.
    pub fn into_message(mut self, origin: String, taken: &mut CallIds) -> Assistant {
        let interrupted = self.finish.is_some_and(|finish| finish != Finish::Complete);
        let last = self.parts.iter().rposition(|part| !matches!(part, Part::Reasoning(_)));
        for (at, part) in self.parts.iter_mut().enumerate() {
            let Part::ToolCall(call) = part else { continue };
            while call.id.is_empty() || !taken.0.insert(digest(&call.id)) {
                call.id = Alphanumeric.sample_string(&mut rand::rng(), 9);
            }
            // Some servers close the brackets of a cut call themselves, and some report a cut as a normal end.
            call.cut_off |= interrupted && Some(at) == last;
            call.cut_off |= match call.arguments.trim() {
                "" => interrupted,
                text => serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof()),
            };
        }
        Assistant { origin, parts: self.parts }
    }

    fn open_reasoning(&mut self) -> &mut Reasoning {
        if !matches!(self.parts.last(), Some(Part::Reasoning(Reasoning { signature: None, .. }))) {
            self.push(Part::Reasoning(Reasoning::default()));
        }
        let Some(Part::Reasoning(reasoning)) = self.parts.last_mut() else { unreachable!("it was just added") };
        reasoning
    }

    fn push(&mut self, part: Part) {
        self.size += size_of::<Part>();
        self.parts.push(part);
    }
}

/// The call ids that a conversation has used. Some servers number the calls of every reply from zero.
pub(crate) struct CallIds(HashSet<u64>);

impl CallIds {
    pub fn of(messages: &[&Message]) -> Self {
        let assistants = messages.iter().filter_map(|message| match message {
            Message::Assistant(assistant) => Some(assistant),
            _ => None,
        });
        Self(assistants.flat_map(Assistant::tool_calls).map(|call| digest(&call.id)).collect())
    }
}

fn digest(id: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    hasher.finish()
}
