//! The console's way into an app.

use axum::{Router, extract::State, routing::post};
use serde::Deserialize;
use serde_json::{Value, json};
use wadi_accounts::Purpose;
use wadi_error::Error;

use crate::{
    app_edge::entrance,
    auth::Auth,
    error::ApiResult,
    extract::{Json, Path},
    services::Shared,
};

pub(super) fn routes() -> Router<Shared> {
    Router::new().route("/apps/{app}/ticket", post(ticket))
}

#[derive(Deserialize)]
struct Destination {
    path: Option<String>,
}

async fn ticket(
    State(services): State<Shared>,
    Auth(caller): Auth,
    Path(name): Path<String>,
    Json(to): Json<Destination>,
) -> ApiResult<Json<Value>> {
    let app = services.apps.resolve(&name).await?.filter(|app| app.workspace == caller.workspace);
    let app = app.ok_or_else(|| Error::not_found(format!("this workspace has no app named {name}")))?;
    let ticket = services.accounts.issue(&caller, Purpose::AppTicket(&app.slug)).await?;
    Ok(Json(json!({ "url": entrance(&services.address, &app.slug, &ticket, to.path.as_deref().unwrap_or("/")) })))
}
