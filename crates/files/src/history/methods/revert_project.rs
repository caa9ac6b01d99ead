use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use crate::{Files, history::Reverted};

pub struct RevertProject(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    /// The commit whose files to restore: an id or its start, a branch, a tag, or `HEAD~1`.
    commit: String,
}

impl Method for RevertProject {
    const NAME: &str = "revert_project";
    const GROUP: &str = "History";
    const DESCRIPTION: &str = "Restore all of a project's files to an earlier commit. It first commits what was \
        uncommitted, then makes a new commit, so nothing is lost and a revert can itself be reverted.";
    const EXAMPLE: &str = r#"{"project": "shop", "commit": "3f2a9c1"}"#;
    const KEYWORDS: &str = "undo changes reset checkout go back git version";
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = Reverted;

    async fn call(&self, call: &Call, args: Args) -> Result<Reverted> {
        self.0.project(call.workspace(), &args.project)?.revert(&args.commit, &(&call.caller).into()).await
    }
}
