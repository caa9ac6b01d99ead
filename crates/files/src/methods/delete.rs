use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method, View};
use wadi_error::Result;

use crate::{Files, actor::writing::DeletePath, path};

pub struct Delete(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    path: String,
    /// Needed to delete a folder.
    recursive: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// How many files were deleted.
    files: usize,
}

impl Method for Delete {
    const NAME: &str = "delete";
    const GROUP: &str = super::FILES;
    const DESCRIPTION: &str = "Delete a file, or with `recursive`, a folder and all that is in it.";
    const EXAMPLE: &str = r#"{"project": "shop", "path": "old", "recursive": true}"#;
    const KEYWORDS: &str = "remove rm unlink directory";
    const EFFECT: Effect = Effect::Write;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let message =
            DeletePath { path: path::normalize_file(&args.path)?, recursive: args.recursive.unwrap_or(false) };
        Ok(Output { files: self.0.project(call.workspace(), &args.project)?.call(message).await? })
    }

    fn view(Output { files }: Output) -> View {
        View::text(format!("Deleted {files} {}.", if files == 1 { "file" } else { "files" }))
    }
}
