//! Another git host on loopback: the real `git http-backend`, behind a password.

use std::{path::PathBuf, process::Stdio};

use axum::{
    Router,
    extract::{Request, State},
    response::{IntoResponse, Redirect, Response},
};
use reqwest::StatusCode;
use tokio::{io::AsyncWriteExt, net::TcpListener, process::Command};

use super::Repo;

pub const TOKEN: &str = "s3cret-token";
/// `git:` and the token, in base64.
pub const ENCODED: &str = "Z2l0OnMzY3JldC10b2tlbg";

/// Serves a repository, and returns its address.
pub async fn serve(repo: &Repo) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/repo.git", listener.local_addr().unwrap());
    let router = Router::new().fallback(backend).with_state(repo.path(""));
    tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
    url
}

async fn backend(State(root): State<PathBuf>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let header = |name| head.headers.get(name).map_or("", |value| value.to_str().unwrap());
    let moved = head.uri.to_string().replace("/moved.git", "/repo.git").replace("/elsewhere.git", "/repo.git");
    let path = match head.uri.path()[1..].split_once('/').unwrap() {
        ("repo.git", path) => path,
        ("moved.git", _) => return Redirect::permanent(&moved).into_response(),
        // The same server under another name is another origin.
        ("elsewhere.git", _) => {
            return Redirect::permanent(&format!("http://{}{moved}", header("host").replace("127.0.0.1", "localhost")))
                .into_response();
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    if header("authorization") != format!("Basic {ENCODED}==") {
        return StatusCode::UNAUTHORIZED.into_response();
    }

    let mut command = Command::new("git");
    command.arg("http-backend").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_PROJECT_ROOT", root).env("PATH_INFO", format!("/{path}")).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "git"),
        ("REQUEST_METHOD", head.method.as_str()),
        ("QUERY_STRING", head.uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header("content-type")),
        ("CONTENT_LENGTH", header("content-length")),
    ]);
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&body).await.unwrap();
    let output = child.wait_with_output().await.unwrap().stdout;

    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let headers = str::from_utf8(&output[..end]).unwrap().lines().map(|line| line.split_once(": ").unwrap());
    let response = headers.fold(Response::builder(), |response, (name, value)| response.header(name, value));
    response.body(output[end + 4..].to_vec().into()).unwrap()
}
