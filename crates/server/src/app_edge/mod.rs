//! The door of each app.

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use wadi_error::Error;

use crate::{error::ApiError, services::Shared};

pub(crate) async fn serve(_: &Shared, app: &str, _: Request) -> Response {
    ApiError(Error::not_found(format!("there is no app named {app}"))).into_response()
}
