use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method, View};
use wadi_error::Result;

use super::view;
use crate::{
    Files,
    actor::reading::{Child, ChildKind, ListFolder},
    path,
};

pub struct Ls(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    /// A folder. By default, the project's root.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    entries: Vec<Child>,
}

impl Method for Ls {
    const NAME: &str = "ls";
    const GROUP: &str = super::FILES;
    const DESCRIPTION: &str = "List what is directly in a folder. To list files at every depth, use `find`.";
    const EXAMPLE: &str = r#"{"project": "shop", "path": "src"}"#;
    const KEYWORDS: &str = "directory contents browse";
    const EFFECT: Effect = Effect::Read;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let project = self.0.project(call.workspace(), &args.project)?;
        let path = path::normalize(&args.path.unwrap_or_default())?;
        let (mut entries, mut next) = (Vec::new(), Some(String::new()));
        while let Some(first) = next {
            let page;
            (page, next) = project.ask(ListFolder { path: path.clone(), first }).await?;
            entries.extend(page);
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Output { entries })
    }

    fn view(Output { entries }: Output) -> View {
        if entries.is_empty() {
            return View::text("[The folder is empty.]");
        }
        let lines = entries.iter().map(|Child { name, kind, size, .. }| match kind {
            ChildKind::Directory => format!("{name}/\n"),
            ChildKind::Symlink => format!("{name} (link)\n"),
            ChildKind::File => format!("{name} ({size} bytes)\n"),
        });
        View::text(view::cut(&lines.collect::<String>(), "Use `find` with a pattern to see others."))
    }
}
