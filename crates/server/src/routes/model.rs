//! The workspace's model, what it has spent and its caps, under /api/v1.

use axum::{Router, extract::State, routing::get};
use wadi_agent::{Caps, ModelChoice, ModelStatus, UsageQuery, UsageReport};

use crate::{
    auth::Auth,
    error::ApiResult,
    extract::{Json, Query},
    services::Shared,
};

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/model", get(status).put(choose).delete(clear))
        .route("/usage", get(usage))
        .route("/usage/caps", get(caps).put(set_caps))
}

async fn status(State(services): State<Shared>, Auth(caller): Auth) -> ApiResult<Json<ModelStatus>> {
    Ok(Json(services.chats.models().status(&caller.workspace).await?))
}

async fn choose(
    State(services): State<Shared>,
    Auth(caller): Auth,
    Json(choice): Json<ModelChoice>,
) -> ApiResult<Json<ModelStatus>> {
    Ok(Json(services.chats.models().set(&caller.workspace, choice).await?))
}

async fn clear(State(services): State<Shared>, Auth(caller): Auth) -> ApiResult<Json<ModelStatus>> {
    Ok(Json(services.chats.models().clear(&caller.workspace).await?))
}

async fn usage(
    State(services): State<Shared>,
    Auth(caller): Auth,
    Query(query): Query<UsageQuery>,
) -> ApiResult<Json<UsageReport>> {
    Ok(Json(services.chats.usage(&caller, query).await?))
}

async fn caps(State(services): State<Shared>, Auth(caller): Auth) -> ApiResult<Json<Caps>> {
    Ok(Json(services.chats.caps(&caller.workspace).await?))
}

async fn set_caps(State(services): State<Shared>, Auth(caller): Auth, Json(caps): Json<Caps>) -> ApiResult<Json<Caps>> {
    services.chats.set_caps(&caller.workspace, caps).await?;
    Ok(Json(caps))
}
