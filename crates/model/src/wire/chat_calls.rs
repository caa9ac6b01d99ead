//! Puts tool calls together from the pieces of a Chat Completions stream.
//!
//! OpenAI gives each call an index, and its id and name in the first piece. Other servers leave out the index or
//! the id, repeat either across calls, send the name late or in every piece, or send a new id with every piece.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::text;
use crate::{
    ToolCall,
    draft::{CallAt, Draft},
};

#[derive(Default)]
pub(super) struct Calls(Vec<(Option<u64>, CallAt)>);

struct Piece<'a> {
    index: Option<u64>,
    id: &'a str,
    name: &'a str,
    arguments: Cow<'a, str>,
}

impl Calls {
    pub fn add(&mut self, given: &Value, draft: &mut Draft) {
        let arguments = match &given["function"]["arguments"] {
            object @ Value::Object(_) => object.to_string().into(),
            other => text(other).into(),
        };
        let (index, id, name) = (given["index"].as_u64(), text(&given["id"]), text(&given["function"]["name"]));
        let piece = Piece { index, id, name, arguments };
        if piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty() {
            return;
        }
        let Some(at) = self.likeliest(&piece, draft) else { return self.start(&piece, name, draft) };
        let call = draft.call(at);
        let follows_whole = piece.arguments.trim_start().starts_with('{') && is_whole(&call.arguments);
        if piece.announces_another(call) {
            return self.start(&piece, name, draft);
        } else if follows_whole && piece.arguments == call.arguments && !id.is_empty() && id == call.id {
            return; // The finished call, sent again.
        } else if follows_whole && call.arguments == "{}" && name.is_empty() {
            call.arguments.clear(); // That was a placeholder.
        } else if follows_whole {
            let name = if name.is_empty() { call.name.clone() } else { name.to_owned() };
            return self.start(&piece, &name, draft);
        }
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(given);
            }
        }
        draft.arguments(at, &piece.arguments);
    }

    /// The call that a piece belongs to, unless it starts a new one.
    fn likeliest(&self, piece: &Piece, draft: &mut Draft) -> Option<CallAt> {
        let same_index = self.0.iter().rev().filter(|(index, _)| piece.index.is_none() || *index == piece.index);
        let mut places = same_index.map(|&(_, at)| at);
        let latest = places.clone().next();
        if piece.id.is_empty() { latest } else { places.find(|&at| draft.call(at).id == piece.id).or(latest) }
    }

    fn start(&mut self, piece: &Piece, name: &str, draft: &mut Draft) {
        let at = draft.start_call(piece.id, name);
        draft.arguments(at, &piece.arguments);
        self.0.push((piece.index, at));
    }
}

impl Piece<'_> {
    fn announces_another(&self, call: &ToolCall) -> bool {
        let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
        if differ(self.name, &call.name) {
            return true;
        }
        if !differ(self.id, &call.id) {
            return false;
        }
        if self.name.is_empty() || call.name.is_empty() {
            return self.index.is_none() && is_whole(&call.arguments);
        }
        self.index.is_none() || self.arguments.is_empty() || call.arguments.is_empty() || is_whole(&call.arguments)
    }
}

fn is_whole(arguments: &str) -> bool {
    arguments.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(arguments).is_ok()
}
