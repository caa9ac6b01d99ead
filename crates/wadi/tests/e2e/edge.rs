//! Sign-in, origins and the shape of errors.

use std::os::unix::fs::PermissionsExt;

use reqwest::{Method, StatusCode};
use serde_json::json;
use wadi_error::Kind;

use crate::support::{Server, reply};

/// The cookie that the server's printed link gives a browser.
async fn sign_in(server: &Server) -> String {
    let response = server.http.get(&server.sign_in_link).send().await.unwrap();
    assert_eq!(response.headers()["location"], "/");
    let cookie = response.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"), "{cookie}");
    cookie.split(';').next().unwrap().to_owned()
}

#[tokio::test]
async fn the_link_signs_in_once_and_the_session_lasts_until_sign_out() {
    let mut server = Server::start().await;
    let cookie = sign_in(&server).await;
    let again = server.http.get(&server.sign_in_link).send().await.unwrap();
    assert!(!again.headers().contains_key("set-cookie"));

    server.crash_and_restart().await;
    let session = async |method| {
        let request = server.http.request(method, server.url("/api/v1/session")).header("cookie", &cookie);
        request.send().await.unwrap().status()
    };
    assert_eq!(session(Method::GET).await, StatusCode::OK);
    assert_eq!(session(Method::DELETE).await, StatusCode::NO_CONTENT);
    assert_eq!(session(Method::GET).await, StatusCode::UNAUTHORIZED);
}

#[tokio::test]
async fn other_origins_are_refused_even_when_signed_in() {
    let server = Server::start().await;
    let cookie = sign_in(&server).await;
    let status = async |name: &str, value: &str| {
        let request = server.http.post(server.url("/api/v1/tools/search")).header("cookie", &cookie);
        request.header(name, value).body(r#"{"query": "x"}"#).send().await.unwrap().status()
    };
    assert_eq!(status("origin", &server.url("")).await, StatusCode::OK);
    assert_eq!(status("sec-fetch-site", "same-origin").await, StatusCode::OK);
    for origin in ["null", "http://127.0.0.1:1", &format!("http://shop.localhost:{}", server.port)] {
        assert_eq!(status("origin", origin).await, StatusCode::FORBIDDEN, "{origin}");
    }
    for site in ["same-site", "cross-site"] {
        assert_eq!(status("sec-fetch-site", site).await, StatusCode::FORBIDDEN, "{site}");
    }
}

#[tokio::test]
async fn the_owner_token_is_private_and_deleting_its_file_replaces_it() {
    let mut server = Server::start().await;
    let file = server.data_dir().join("owner-token");
    for (path, mode) in [(&file, 0o600), (&server.data_dir().join("vault-key"), 0o600), (&server.data_dir(), 0o700)] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode, "{}", path.display());
    }
    let workspace = server.get("/session").await.unwrap()["workspace"].clone();

    server.terminate().await;
    std::fs::remove_file(&file).unwrap();
    server.start_again().await;
    assert_eq!(server.get("/session").await.unwrap_err().kind, Kind::Unauthenticated);
    server.token = std::fs::read_to_string(&file).unwrap().trim().to_owned();
    assert_eq!(server.get("/session").await.unwrap()["workspace"], workspace);
}

#[tokio::test]
async fn every_failure_has_a_kind_and_a_message() {
    let server = Server::start().await;
    let send = async |method, path, body: Vec<u8>| {
        reply(server.request(method, path).body(body).send().await.unwrap()).await.unwrap_err()
    };
    assert_eq!(send(Method::GET, "/nowhere", vec![]).await.kind, Kind::NotFound);
    assert!(send(Method::GET, "/tools/search", vec![]).await.message.contains("doesn't take GET"));
    assert!(send(Method::POST, "/tools/search", b"{query".into()).await.message.contains("valid JSON"));
    assert_eq!(send(Method::POST, "/tools/search", vec![0xff]).await.kind, Kind::Invalid);
    assert_eq!(send(Method::POST, "/tools/%ff", vec![]).await.kind, Kind::Invalid);
    assert_eq!(send(Method::POST, "/tools/search", vec![b' '; (64 << 20) + 1]).await.kind, Kind::Limit);
    assert!(server.try_call("serch", json!({})).await.unwrap_err().message.contains("Did you mean `search`?"));
}

#[tokio::test]
async fn an_apps_origin_never_reaches_the_console() {
    let server = Server::start().await;
    let response =
        server.visit(Method::GET, "shop", "/api/v1/session").bearer_auth(&server.token).send().await.unwrap();
    assert_eq!(response.status(), StatusCode::NOT_FOUND);
}

/// Deploys an app that answers with the headers it was sent, and tries to set our cookies and one of its own.
async fn deploy_mirror(server: &Server, name: &str) {
    let code = r#"export default { fetch: (request) => Response.json(Object.fromEntries(request.headers), {
        headers: [["set-cookie", "__Host-wadi-visit=x"], ["set-cookie", "cart=1"], ["set-cookie", "wadi-session-1=x"]] }) }"#;
    let config = r#"{"main": "index.js", "compatibility_date": "2026-06-01"}"#;
    server.call("create_project", json!({ "name": name })).await;
    for (path, content) in [("index.js", code), ("wrangler.jsonc", config)] {
        server.call("write", json!({ "project": name, "path": path, "content": content })).await;
    }
    server.call("deploy_project", json!({ "project": name })).await;
}

#[tokio::test]
async fn a_ticket_admits_a_browser_to_one_app_which_sees_none_of_our_credentials() {
    let server = Server::start().await;
    tokio::join!(deploy_mirror(&server, "shop"), deploy_mirror(&server, "blog"));
    let stranger = server.visit(Method::GET, "shop", "/a?b").header("sec-fetch-mode", "navigate").send().await.unwrap();
    assert_eq!(stranger.headers()["location"], &server.url("/open/shop?path=%2Fa%3Fb"));

    let ticket = server.post("/apps/shop/ticket", json!({ "path": "/a?b" })).await.unwrap();
    let entrance = ticket["url"].as_str().unwrap().split_once(&server.port.to_string()).unwrap().1;
    let enter = async |app| server.visit(Method::GET, app, entrance).send().await.unwrap().headers().clone();
    assert!(!enter("blog").await.contains_key("set-cookie"));
    let entered = enter("shop").await;
    assert!(!enter("shop").await.contains_key("set-cookie"));
    assert_eq!(entered["location"], &format!("http://shop.localhost:{}/a?b", server.port));
    let visit = entered["set-cookie"].to_str().unwrap().split(';').next().unwrap();

    let cookies = format!("{visit}; cart=1; {}", sign_in(&server).await);
    let send = async |method, app, site: &str, mode: &str| {
        let request = server.visit(method, app, "/").header("cookie", &cookies).bearer_auth("the-apps-own");
        request.header("sec-fetch-site", site).header("sec-fetch-mode", mode).send().await.unwrap()
    };
    assert_eq!(send(Method::GET, "shop", "cross-site", "navigate").await.status(), StatusCode::OK);
    assert_eq!(send(Method::POST, "shop", "cross-site", "navigate").await.status(), StatusCode::FORBIDDEN);
    assert_eq!(send(Method::GET, "shop", "cross-site", "no-cors").await.status(), StatusCode::FORBIDDEN);
    assert_eq!(send(Method::GET, "blog", "same-origin", "cors").await.status(), StatusCode::UNAUTHORIZED);

    let answer = send(Method::POST, "shop", "same-origin", "cors").await;
    assert_eq!(answer.headers().get_all("set-cookie").iter().collect::<Vec<_>>(), ["cart=1"]);
    let seen = reply(answer).await.unwrap();
    assert_eq!((&seen["cookie"], &seen["authorization"]), (&json!("cart=1"), &json!("Bearer the-apps-own")));

    let by_token = server.visit(Method::GET, "shop", "/").basic_auth("me", Some(&server.token)).send().await.unwrap();
    assert_eq!(reply(by_token).await.unwrap().get("authorization"), None);
    let as_console = server.http.get(server.url("/api/v1/session")).bearer_auth(visit.split_once('=').unwrap().1);
    assert_eq!(as_console.send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
}
