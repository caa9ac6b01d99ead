//! The `js_exec` method, and how its outcome reads to a model.

use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method, View};
use wadi_error::Result;

use crate::{Isolates, Outcome};

/// Bytes shown to the model. A result may also use what the console output leaves.
const SHOWN: usize = 50 * 1024;
const LOGS_SHOWN: usize = 20 * 1024;
const ERROR_SHOWN: usize = 20 * 1024;

pub struct JsExec(pub Isolates);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// JavaScript or TypeScript: the body of an async function.
    code: String,
    /// 60000 by default, and 600000 at most.
    timeout_ms: Option<u64>,
}

impl Method for JsExec {
    const NAME: &str = "js_exec";
    const GROUP: &str = "Scripts";
    const DESCRIPTION: &str = "Run JavaScript or TypeScript that can call every other method. \
        Call one as `await tools.NAME({...})`; a failed call throws an Error with a `kind`. \
        `await tools.search(\"words\")` finds methods, and `await tools.describe(\"name\")` shows one's arguments. \
        Use it to chain calls, run them at once with Promise.all, or compute. \
        You get the return value (or the last expression) and the console output, so return only what you need. \
        Each run starts fresh. There is no fetch, import, require, shell or Node API.";
    const EXAMPLE: &str = r#"{"code": "const { paths } = await tools.find({ project: 'shop', pattern: '**/*.ts' }); return paths.length"}"#;
    const KEYWORDS: &str = "script execute evaluate calculate batch loop";
    const EFFECT: Effect = Effect::Read;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Outcome;

    async fn call(&self, call: &Call, args: Args) -> Result<Outcome> {
        Ok(self.0.exec(call, &args.code, args.timeout_ms).await)
    }

    fn view(outcome: Outcome) -> View {
        let logs = shorten(&outcome.logs.join("\n"), LOGS_SHOWN, "Log less to see it all.");
        let ending = match (&outcome.error, outcome.result.get()) {
            (Some(error), _) => {
                let kind = serde_json::to_string(&error.kind).unwrap_or_default();
                let message = shorten(&error.message, ERROR_SHOWN, "Catch the error to see a part of it.");
                format!("Failed ({}): {message}", kind.trim_matches('"'))
            }
            (None, "null") if logs.is_empty() => "The script ran, and returned nothing.".to_owned(),
            (None, "null") => String::new(),
            (None, json) => {
                // Text reads better without its quotes and escapes.
                let text = serde_json::from_str::<String>(json).ok().filter(|text| !text.trim().is_empty());
                let advice = "Return a smaller part, or write it all to a file and read that in pages.";
                let result = shorten(text.as_deref().unwrap_or(json), SHOWN - logs.len(), advice);
                if logs.is_empty() { result } else { format!("Result:\n{result}") }
            }
        };
        let text = if logs.is_empty() { ending } else { format!("Console:\n{logs}\n\n{ending}").trim_end().to_owned() };
        View { failed: !outcome.ok, ..View::text(text) }
    }
}

/// Keeps the start and the end, which is where totals and conclusions are.
fn shorten(text: &str, most: usize, advice: &str) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(most * 3 / 4)];
    let end = &text[text.ceil_char_boundary(text.len() - most / 4)..];
    format!("{start}\n[{} of {} bytes are cut here. {advice}]\n{end}", text.len() - start.len() - end.len(), text.len())
}
