use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_error::Result;

use crate::{Call, Effect, Method};

pub(crate) struct Search;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Args {
    /// What you want to do, in plain words.
    query: String,
    /// 10 by default.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Hit {
    name: String,
    summary: String,
}

impl Method for Search {
    const NAME: &str = "search";
    const GROUP: &str = "Scripts";
    const DESCRIPTION: &str =
        "Look up methods by what they do, best first. A script can pass the query alone: `tools.search(\"deploy\")`.";
    const EXAMPLE: &str = r#"{"query": "roll back a deploy"}"#;
    const KEYWORDS: &str = "tools help discover";
    const EFFECT: Effect = Effect::Read;
    type Args = Args;
    type Output = Vec<Hit>;

    async fn call(&self, call: &Call, args: Args) -> Result<Vec<Hit>> {
        let found = call.catalog.search(&args.query, args.limit.unwrap_or(10));
        Ok(found
            .into_iter()
            .map(|method| Hit { name: method.name.clone(), summary: method.summary().into() })
            .collect())
    }
}
