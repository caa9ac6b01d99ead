//! `Intl` on ICU4X. Each constructor takes a locale and its options as JSON, and gives back a function.

mod date;
mod date_pattern;
mod number;
mod text;

use std::fmt;

use icu::locale::TransformResult::Modified;
use icu::locale::{Locale, LocaleExpander};
use rquickjs::IntoJs;
use rquickjs::convert::List;
use serde::de::DeserializeOwned;
use writeable::{Part, PartsWrite, Writeable};

use super::{Ctx, Function, JsResult, Object, Value, define, range_error};

/// Whatever goes wrong here, the script sees a `RangeError` with this text.
type Checked<T> = Result<T, String>;

pub fn install(host: &Object) -> JsResult<()> {
    define(host, "supportedLocale", |ctx: Ctx, tag: String| or_throw(&ctx, supported(&tag)))?;
    define(host, "timeZoneName", |ctx: Ctx, name: String| or_throw(&ctx, date::zone(&name).map(|(name, _)| name)))?;
    constructor(host, "numberFormat", number::formatter)?;
    constructor(host, "dateFormat", date::formatter)?;
    constructor(host, "collator", text::collator)?;
    constructor(host, "pluralRules", text::plural_rules)?;
    constructor(host, "listFormat", text::list_format)?;
    constructor(host, "relativeTimeFormat", text::relative_time_format)?;
    constructor(host, "caseMapper", text::case_mapper)
}

fn constructor<Options: DeserializeOwned + 'static>(
    host: &Object,
    name: &str,
    make: fn(Ctx, &Locale, Options) -> Checked<JsResult<Function>>,
) -> JsResult<()> {
    define(host, name, move |ctx: Ctx, tag: String, options: String| {
        let options =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&options)).map_err(|error| {
                format!("Invalid or unsupported option {}: {}", error.path(), without_place(error.inner()))
            });
        or_throw(&ctx, locale(&tag).and_then(|locale| make(ctx.clone(), &locale, options?)))?
    })
}

fn without_place(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "")
}

fn locale(tag: &str) -> Checked<Locale> {
    Locale::try_from_str(tag).map_err(|_| format!("Incorrect locale information provided: {tag:?}"))
}

/// The tag in its proper form, or nothing if it is well formed but names no known language.
fn supported(tag: &str) -> Checked<Option<String>> {
    // JavaScript allows long language names, and "default" is a common way to ask for no locale.
    if (5..=8).contains(&tag.len()) && tag.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Ok(None);
    }
    let locale = locale(tag)?;
    let mut likely = locale.id.language.into();
    let is_known = !locale.id.language.is_unknown() && LocaleExpander::new_extended().maximize(&mut likely) == Modified;
    Ok(is_known.then(|| locale.to_string()))
}

fn or_throw<T>(ctx: &Ctx, result: Checked<T>) -> JsResult<T> {
    result.map_err(|message| range_error(ctx, message))
}

fn text_of(error: impl fmt::Display) -> String {
    error.to_string()
}

/// Formatted text in labelled pieces, as `formatToParts` gives it.
#[derive(Default)]
struct Parts {
    pieces: Vec<(&'static str, String)>,
    label: Option<&'static str>,
}

impl Parts {
    fn of(formatted: &impl Writeable) -> Self {
        let mut parts = Self::default();
        formatted.write_to_parts(&mut parts).expect("writing to memory");
        parts
    }

    fn push(&mut self, label: &'static str, text: &str) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some((last, piece)) if *last == label => piece.push_str(text),
            _ => self.pieces.push((label, text.to_owned())),
        }
    }

    fn into_js(self, ctx: &Ctx, in_pieces: bool) -> JsResult<Value> {
        let pieces = self.pieces.into_iter();
        if in_pieces {
            pieces.map(List).collect::<Vec<_>>().into_js(ctx)
        } else {
            pieces.map(|(_, text)| text).collect::<String>().into_js(ctx)
        }
    }
}

impl fmt::Write for Parts {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(self.label.unwrap_or("literal"), text);
        Ok(())
    }
}

impl PartsWrite for Parts {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        let outer = self.label;
        // A group separator is a piece of its own, but the digits of a year are just the year.
        if outer.is_none() || outer == Some("integer") {
            self.label = Some(part.value);
        }
        write(self)?;
        self.label = outer;
        Ok(())
    }
}
