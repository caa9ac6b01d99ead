use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Access, Call, Effect, Method};
use wadi_error::Result;

use super::list_apps::Summary;
use crate::{Apps, directory::Change};

pub struct SetAppVisibility(pub Apps);

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    Private,
    Public,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    app: String,
    visibility: Visibility,
}

impl Method for SetAppVisibility {
    const NAME: &str = "set_app_visibility";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Make an app public or private. A private app admits only the workspace's members. \
        A public one admits anyone who can reach the server.";
    const EXAMPLE: &str = r#"{"app": "shop", "visibility": "public"}"#;
    const KEYWORDS: &str = "share publish access hide";
    const EFFECT: Effect = Effect::Write;
    const ACCESS: Access = Access::PersonOnly;
    type Args = Args;
    type Output = Summary;

    async fn call(&self, call: &Call, args: Args) -> Result<Summary> {
        self.0.owned(call, &args.app).await?;
        let change = Change::Public(args.visibility == Visibility::Public);
        Ok(Summary::new(&self.0, self.0.router.update(&args.app, change, None).await?))
    }
}
