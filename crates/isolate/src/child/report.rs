//! Turns what a script threw into an error that shows the lines that its author wrote.

use std::fmt::Write;

use rquickjs::convert::List;
use wadi_error::{Error, Kind};

use super::engine::Engine;
use super::{JsResult, JsString, Value, well_formed};

const LONGEST_MESSAGE: usize = 64 * 1024;
const LONGEST_QUOTE: usize = 200;
const LINES_SHOWN: usize = 5;

pub fn thrown(engine: &Engine, source: &str, thrown: Value) -> Error {
    describe(engine, source, thrown).unwrap_or_else(|_| {
        engine.ctx.catch();
        Error::script("the script threw a value that can't be shown")
    })
}

fn describe(engine: &Engine, source: &str, thrown: Value) -> JsResult<Error> {
    let List((kind, text, mut lines)): List<(String, JsString, Vec<usize>)> =
        engine.hook("describe")?.call((thrown,))?;
    let kind = serde_json::from_value(kind.into()).unwrap_or(Kind::Script);
    let mut message = cut(&well_formed(text)?, LONGEST_MESSAGE);
    lines.dedup();
    lines.into_iter().take(LINES_SHOWN).for_each(|line| quote(&mut message, source, line));
    Ok(Error { kind, message })
}

/// Adds a line of the source, counted from 1.
pub fn quote(message: &mut String, source: &str, line: usize) {
    if let Some(text) = source.lines().nth(line.wrapping_sub(1)) {
        let _ = write!(message, "\n    at line {line}: {}", cut(text.trim(), LONGEST_QUOTE));
    }
}

fn cut(text: &str, most: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(most));
    if rest.is_empty() { kept.to_owned() } else { format!("{kept}… [{} more bytes]", rest.len()) }
}
