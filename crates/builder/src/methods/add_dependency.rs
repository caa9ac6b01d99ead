use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use super::{Dependencies, change, check_packages};
use crate::Builder;

pub(crate) struct AddDependency(pub Builder);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Args {
    project: String,
    /// Names from npm, each with a version or range if the newest won't do: "zod", "hono@^4".
    packages: Vec<String>,
    /// Whether only the build needs them.
    #[serde(default)]
    dev: bool,
}

impl Method for AddDependency {
    const NAME: &str = "add_dependency";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Add npm packages to a project, or change their versions. This updates package.json \
        and bun.lock, and the next deploy installs them.";
    const EXAMPLE: &str = r#"{"project": "shop", "packages": ["zod", "date-fns@^4"]}"#;
    const KEYWORDS: &str = "install library module bun yarn pnpm upgrade";
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = Dependencies;

    async fn call(&self, call: &Call, Args { project, packages, dev }: Args) -> Result<Dependencies> {
        check_packages(&packages)?;
        let command = ["add"].into_iter().chain(dev.then_some("--dev")).map(String::from).chain(packages).collect();
        change(&self.0, call, &project, command, |_| Ok(())).await
    }
}
