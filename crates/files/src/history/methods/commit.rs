use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use crate::{Files, history::Committed};

pub struct Commit(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    /// What changed and why. The first line is the subject.
    message: String,
}

impl Method for Commit {
    const NAME: &str = "commit";
    const GROUP: &str = "History";
    const DESCRIPTION: &str = "Save the project's files as a git commit. New files that .gitignore names are left \
        out. Every turn that changes files, and every deploy, commits by itself.";
    const EXAMPLE: &str = r#"{"project": "shop", "message": "Add the basket page"}"#;
    const KEYWORDS: &str = "checkpoint snapshot version";
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = Committed;

    async fn call(&self, call: &Call, args: Args) -> Result<Committed> {
        self.0.project(call.workspace(), &args.project)?.commit(&args.message, &(&call.caller).into()).await
    }
}
