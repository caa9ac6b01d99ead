use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::{Error, Result};

use super::{Dependencies, change, check_packages};
use crate::{Builder, install::DEPENDENCIES, json::Object};

pub(crate) struct RemoveDependency(pub Builder);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Args {
    project: String,
    /// Names as package.json has them, without versions.
    packages: Vec<String>,
}

impl Method for RemoveDependency {
    const NAME: &str = "remove_dependency";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Remove npm packages from a project. This updates package.json and bun.lock.";
    const EXAMPLE: &str = r#"{"project": "shop", "packages": ["zod"]}"#;
    const KEYWORDS: &str = "uninstall library module bun yarn pnpm";
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = Dependencies;

    async fn call(&self, call: &Call, Args { project, packages }: Args) -> Result<Dependencies> {
        check_packages(&packages)?;
        let command = ["remove".to_owned()].into_iter().chain(packages.clone()).collect();
        let all_are_listed = move |manifest: &Object| {
            let is_listed =
                |name| DEPENDENCIES.iter().any(|field| manifest.get(*field).and_then(|all| all.get(name)).is_some());
            let unlisted = packages.iter().find(|name| !is_listed(*name));
            unlisted.map_or(Ok(()), |name| Err(Error::not_found(format!("package.json doesn't list {name}"))))
        };
        change(&self.0, call, &project, command, all_are_listed).await
    }
}
