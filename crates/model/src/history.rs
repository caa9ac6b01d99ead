//! Turns any stored conversation into one that every provider accepts. It borrows, and never copies text.
//!
//! What a message becomes depends only on what came before it and on its own results, so the prefix stays
//! stable for the provider's cache.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet, VecDeque},
};

use serde_json::value::RawValue;

use crate::{Assistant, Content, Format, Message, ModelConfig, Part, Reasoning, ToolCall, ToolResult};

const MAX_IMAGE_BASE64_BYTES: usize = 5 << 20;
const MAX_NAME_CHARS: usize = 64;
const GO_ON: &str = "Continue.";
const NO_RESULT: &str = "This call has no result: it was interrupted, and may or may not have taken effect.";

/// The first and last turns are never the model's, and a `Model` turn with calls is followed by their `Results`.
#[derive(Debug)]
pub(crate) enum Turn<'a> {
    User(Vec<Piece<'a>>),
    Model(Vec<Said<'a>>),
    Results(Vec<Outcome<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Image(Image<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Image<'a> {
    pub media_type: &'a str,
    pub data: &'a str,
}

#[derive(Debug)]
pub(crate) enum Said<'a> {
    Text(&'a str),
    /// Made by the model that is being called.
    Reasoning(&'a Reasoning),
    Call(Call<'a>),
}

#[derive(Debug)]
pub(crate) struct Call<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    /// Always an object.
    pub arguments: &'a RawValue,
}

#[derive(Debug)]
pub(crate) struct Outcome<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub ok: bool,
    /// Never empty.
    pub pieces: Vec<Piece<'a>>,
}

pub(crate) fn tidy<'a>(messages: &[&'a Message], config: &ModelConfig) -> Vec<Turn<'a>> {
    let mut history = History { config, name: config.name(), turns: Vec::new(), ids: HashSet::new() };
    // Each group is an assistant message and all that follows it. Results go first, wherever they were stored.
    for group in messages.chunk_by(|_, next| !matches!(next, Message::Assistant(_))) {
        if let Message::Assistant(assistant) = group[0] {
            history.add_step(assistant, group);
        }
        for message in group {
            if let Message::User { content } = message {
                history.add_user(content);
            }
        }
    }
    history.prompt_model();
    history.turns
}

struct History<'a, 'c> {
    config: &'c ModelConfig,
    name: String,
    turns: Vec<Turn<'a>>,
    ids: HashSet<Cow<'a, str>>,
}

impl<'a> History<'a, '_> {
    fn add_user(&mut self, content: &'a [Content]) {
        let pieces = self.pieces(content);
        match self.turns.last_mut() {
            _ if pieces.is_empty() => {}
            Some(Turn::User(earlier)) => earlier.extend(pieces),
            _ => self.turns.push(Turn::User(pieces)),
        }
    }

    fn add_step(&mut self, assistant: &'a Assistant, group: &[&'a Message]) {
        let own = assistant.origin == self.name;
        let mut results: HashMap<&str, VecDeque<&ToolResult>> = HashMap::new();
        for message in group {
            if let Message::ToolResult(result) = message {
                results.entry(&result.call_id).or_default().push_back(result);
            }
        }
        let (mut said, mut outcomes) = (Vec::new(), Vec::new());
        for part in &assistant.parts {
            match part {
                Part::Text { text } if !text.trim().is_empty() => said.push(Said::Text(text)),
                Part::Reasoning(reasoning) if own => said.push(Said::Reasoning(reasoning)),
                Part::ToolCall(stored) => {
                    let call = Call { id: self.id(stored, own), name: name(stored), arguments: arguments(stored) };
                    let result = results.get_mut(stored.id.as_str()).and_then(VecDeque::pop_front);
                    outcomes.push(self.outcome(&call, result));
                    said.push(Said::Call(call));
                }
                Part::Text { .. } | Part::Reasoning(_) => {}
            }
        }
        let Some(last) = said.iter().rposition(|said| !matches!(said, Said::Reasoning(_))) else { return };
        // Gemini signs a reply at its end. The others refuse reasoning that leads to nothing.
        if self.config.provider.format != Format::Gemini {
            said.truncate(last + 1);
        }
        self.prompt_model();
        self.turns.push(Turn::Model(said));
        if !outcomes.is_empty() {
            self.turns.push(Turn::Results(outcomes));
        }
    }

    /// A model speaks only in answer to something.
    fn prompt_model(&mut self) {
        if matches!(self.turns.last(), None | Some(Turn::Model(_))) {
            self.turns.push(Turn::User(vec![Piece::Text(GO_ON)]));
        }
    }

    /// A model gets its own ids back. Others become nine letters and digits, which the strictest server accepts.
    fn id(&mut self, call: &'a ToolCall, own: bool) -> Cow<'a, str> {
        let mut id = Cow::Borrowed(call.id.as_str());
        let (mut usable, mut number) = (own && !id.is_empty(), self.ids.len());
        while !(usable && self.ids.insert(id.clone())) {
            (id, usable, number) = (format!("c{number:08}").into(), true, number + 1);
        }
        id
    }

    fn outcome(&self, call: &Call<'a>, result: Option<&'a ToolResult>) -> Outcome<'a> {
        let mut pieces = result.map_or_else(|| vec![Piece::Text(NO_RESULT)], |result| self.pieces(&result.content));
        if pieces.is_empty() {
            pieces.push(Piece::Text("(no output)"));
        }
        Outcome { id: call.id.clone(), name: call.name.clone(), ok: result.is_some_and(|result| result.ok), pieces }
    }

    fn pieces(&self, content: &'a [Content]) -> Vec<Piece<'a>> {
        let pieces = content.iter().filter_map(|content| match content {
            Content::Text { text } => (!text.trim().is_empty()).then_some(Piece::Text(text)),
            Content::Image { media_type, data } => Some(self.image(Image { media_type, data })),
        });
        pieces.collect()
    }

    /// An image that the provider refuses would fail every later request of the chat, so it becomes a note.
    fn image(&self, image: Image<'a>) -> Piece<'a> {
        let readable = match image.media_type {
            "image/png" | "image/jpeg" | "image/webp" => true,
            "image/gif" => !matches!(self.config.provider.format, Format::Gemini | Format::Ollama),
            _ => false,
        };
        if !self.config.info.images {
            Piece::Text("[An image was left out: this model can't see images.]")
        } else if !readable || image.data.is_empty() {
            Piece::Text("[An image was left out: this model can't read its format. PNG, JPEG and WebP work.]")
        } else if image.data.len() > MAX_IMAGE_BASE64_BYTES {
            Piece::Text("[An image was left out: it is larger than 3.75 MiB.]")
        } else {
            Piece::Image(image)
        }
    }
}

/// Models invent names such as `tools.read`, which providers then refuse to be shown.
fn name(call: &ToolCall) -> Cow<'_, str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    match call.name.as_str() {
        "" => "unnamed".into(),
        name if name.len() <= MAX_NAME_CHARS && name.chars().all(allowed) => name.into(),
        name => name.chars().take(MAX_NAME_CHARS).map(|c| if allowed(c) { c } else { '_' }).collect(),
    }
}

/// Arguments that aren't an object go back as `{}`. The call's result says what was wrong with them.
fn arguments(call: &ToolCall) -> &RawValue {
    let raw = serde_json::from_str::<&RawValue>(&call.arguments).ok().filter(|raw| raw.get().starts_with('{'));
    // Only a full parse notices half of a surrogate pair.
    let raw = raw.filter(|raw| !raw.get().contains("\\u") || call.parse_arguments().is_ok());
    raw.unwrap_or_else(|| serde_json::from_str("{}").expect("an empty object is JSON"))
}

impl<'a> Piece<'a> {
    /// The text of `pieces`, for formats that take one string.
    pub fn joined(pieces: &[Self]) -> Cow<'a, str> {
        join(pieces.iter().filter_map(|piece| if let Self::Text(text) = piece { Some(*text) } else { None }), "\n\n")
    }

    pub fn images(pieces: &[Self]) -> impl Iterator<Item = Image<'a>> {
        pieces.iter().filter_map(|piece| if let Self::Image(image) = piece { Some(*image) } else { None })
    }
}

impl<'a> Said<'a> {
    pub fn text(said: &[Self]) -> Cow<'a, str> {
        join(said.iter().filter_map(|said| if let Self::Text(text) = said { Some(*text) } else { None }), "")
    }

    pub fn reasoning(said: &[Self]) -> Cow<'a, str> {
        join(Self::reasonings(said).map(|reasoning| reasoning.text.as_str()), "")
    }

    pub fn reasonings(said: &[Self]) -> impl Iterator<Item = &'a Reasoning> {
        said.iter().filter_map(|said| if let Self::Reasoning(reasoning) = said { Some(*reasoning) } else { None })
    }

    pub fn calls(said: &[Self]) -> impl Iterator<Item = &Call<'a>> {
        said.iter().filter_map(|said| if let Self::Call(call) = said { Some(call) } else { None })
    }
}

impl<'a> Outcome<'a> {
    /// The text of a result, for formats that show its images in a user message after it.
    pub fn text(&self) -> Cow<'a, str> {
        Some(Piece::joined(&self.pieces)).filter(|text| !text.is_empty()).unwrap_or("(see the image below)".into())
    }

    /// That user message, or nothing if no result has an image.
    pub fn images_as_user(outcomes: &[Self]) -> Option<Vec<Piece<'a>>> {
        let mut images = outcomes.iter().flat_map(|outcome| Piece::images(&outcome.pieces)).peekable();
        images.peek()?;
        let label = Piece::Text("Images from the tool results above:");
        Some(std::iter::once(label).chain(images.map(Piece::Image)).collect())
    }
}

fn join<'a>(mut texts: impl Iterator<Item = &'a str>, between: &str) -> Cow<'a, str> {
    let mut all = Cow::Borrowed(texts.next().unwrap_or_default());
    for text in texts {
        all.to_mut().extend([between, text]);
    }
    all
}
