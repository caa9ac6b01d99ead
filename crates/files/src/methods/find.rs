use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method, View};
use wadi_error::Result;

use super::view;
use crate::{Files, path, search::FindPaths};

const DEFAULT_LIMIT: usize = 1000;

pub struct Find(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    /// A glob. Without a slash, like `*.ts`, it matches names at any depth; with one, like `src/**/*.ts`, whole paths.
    pattern: String,
    /// A folder to look in. By default, the whole project.
    path: Option<String>,
    /// 1,000 by default.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    paths: Vec<String>,
    /// Whether there is more than `limit`, or than 12 MiB. Raise the limit, or narrow the pattern.
    truncated: bool,
}

impl Method for Find {
    const NAME: &str = "find";
    const GROUP: &str = super::FILES;
    const DESCRIPTION: &str = "Find files by name, with a glob. `**/*` lists every file.";
    const EXAMPLE: &str = r#"{"project": "shop", "pattern": "src/**/*.tsx"}"#;
    const KEYWORDS: &str = "locate paths tree extension";
    const EFFECT: Effect = Effect::Read;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let path = path::normalize(&args.path.unwrap_or_default())?;
        let message = FindPaths { glob: args.pattern, path, limit: args.limit.unwrap_or(DEFAULT_LIMIT) };
        let (paths, truncated) = self.0.project(call.workspace(), &args.project)?.ask(message).await?;
        Ok(Output { paths, truncated })
    }

    fn view(Output { mut paths, truncated }: Output) -> View {
        if truncated {
            paths.push("[There are more. Narrow the pattern, or raise `limit`.]".into());
        }
        View::text(if paths.is_empty() {
            "No files match.".into()
        } else {
            view::cut(&paths.join("\n"), "Narrow the pattern.")
        })
    }
}
