//! What passes between a visitor and a Worker, and what the agent can see of it.

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wadi_error::Kind;

use super::Project;
use crate::support::{Server, eventually};

#[tokio::test]
async fn vars_stay_data() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let vars = json!({"TEXT": "\"), (name = 'é😀'\\\n\u{0}\u{7f}1", "NESTED": {"list": [1, null, true]}});
    app.deploy_worker("return Response.json(env)", json!({ "vars": vars })).await;
    assert_eq!(app.json("/").await, vars);
}

#[tokio::test]
async fn large_bodies_and_websockets_pass_through() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let worker = "
        if (path == '/echo') return new Response(request.body);
        const [client, socket] = Object.values(new WebSocketPair());
        socket.accept();
        socket.addEventListener('message', (event) => socket.send(event.data.toUpperCase()));
        return new Response(null, { status: 101, webSocket: client });";
    app.deploy_worker(worker, json!({})).await;

    let large: Vec<u8> = (0..20_000_000u32).map(|n| (n % 251) as u8).collect();
    let echo = app.request(Method::POST, "/echo").body(large.clone()).send().await.unwrap();
    assert!(echo.bytes().await.unwrap() == large);

    // The key and its answer are the example of RFC 6455.
    let handshake = app.request(Method::GET, "/").header("connection", "Upgrade").header("upgrade", "websocket");
    let handshake =
        handshake.header("sec-websocket-version", "13").header("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ==");
    let response = handshake.send().await.unwrap();
    assert_eq!(response.headers()["sec-websocket-accept"], "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    let mut socket = response.upgrade().await.unwrap();
    socket.write_all(b"\x81\x82\0\0\0\0hi").await.unwrap();
    let mut frame = [0; 4];
    socket.read_exact(&mut frame).await.unwrap();
    assert_eq!(&frame, b"\x81\x02HI");
}

#[tokio::test]
async fn an_upload_that_is_refused_unread_gets_its_answer() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    app.deploy_worker("return new Response('too large', { status: 413 })", json!({})).await;
    for size in [10, 100_000, 1_000_000, 20_000_000].repeat(5) {
        let response = app.request(Method::POST, "/").body(vec![0; size]).send().await.unwrap();
        assert_eq!((response.status().as_u16(), response.text().await.unwrap()), (413, "too large".into()), "{size}");
    }
}

#[tokio::test]
async fn there_is_no_network_and_the_cache_is_empty() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let worker = "
        await caches.default.put(request, new Response('kept', { headers: { 'cache-control': 'max-age=60' } }));
        const cached = await caches.default.match(request);
        return Response.json([cached ?? null, await fetch(env.OWN_SERVER).catch((error) => error.message)]);";
    app.deploy_worker(worker, json!({"vars": {"OWN_SERVER": server.url("/healthz")}})).await;
    let reply = app.json("/").await;
    assert!(reply[0].is_null() && reply[1].as_str().unwrap().contains("no network access"), "{reply}");
}

#[tokio::test]
async fn logs_have_console_lines_and_exceptions_and_outlive_a_crash() {
    let mut server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let worker = "
        if (path == '/throw') throw new TypeError('no such item');
        if (path == '/later') ctx.waitUntil(Promise.reject(new Error('in the background')));
        if (path == '/long') console.log('x'.repeat(200000));
        if (path == '/') { console.log('two\\nlines', { a: 1 }); console.warn('careful'); }
        return new Response('ok');";
    app.deploy_worker(worker, json!({})).await;
    app.text("/").await;
    let thrown = server.call("fetch_app", json!({"app": "app", "path": "/throw"})).await;
    assert_eq!(thrown["status"], 500);
    let error = thrown["errors"][0].as_str().unwrap();
    assert!(error.starts_with("Uncaught TypeError: no such item\n") && error.contains("index.js:"), "{error}");
    app.text("/later").await;
    app.text("/long").await;
    eventually("the long line", async || app.has_logged("[cut at 8 KiB").await).await;

    server.crash_and_restart().await;
    let logs = Project { server: &server, name: "app" }.logs().await;
    assert_eq!(logs[..3], ["info: two\nlines { a: 1 }", "warn: careful", &format!("error: {error}")]);
    assert!(logs.len() == 5 && logs[3].contains("in the background"), "{logs:?}");
    let page = server.call("get_logs", json!({"app": "app", "level": "error", "limit": 1})).await;
    assert_eq!((&page["logs"][0]["id"], &page["truncated"]), (&json!(4), &json!(true)));
}

#[tokio::test]
async fn fetch_app_sends_what_it_is_given() {
    let server = Server::start().await;
    let app = Project::create(&server, "app").await;
    let worker = "
        if (path == '/bytes') return new Response(new Uint8Array([255, 0]));
        const { method, url, headers } = request;
        return Response.json([method, url, headers.get('content-type'), headers.get('x-a'), await request.text()]);";
    app.deploy_worker(worker, json!({})).await;

    let arguments = json!({"app": "app", "path": "a b?q=é", "method": "put", "headers": {"X-A": "1"}, "body": [1]});
    let reply = server.call("fetch_app", arguments).await;
    let url = format!("http://app.localhost:{}/a%20b?q=%C3%A9", server.port);
    assert_eq!(reply["body"], json!(["PUT", url, "application/json", "1", "[1]"]).to_string());
    assert_eq!(reply["headers"]["content-type"], "application/json");

    let reply = server.call("fetch_app", json!({"app": "app", "path": "/bytes"})).await;
    assert_eq!((&reply["body"], &reply["binary"]), (&json!("/wA="), &json!(true)));
    let elsewhere = server.try_call("fetch_app", json!({"app": "app", "path": server.url("/healthz")})).await;
    assert_eq!(elsewhere.unwrap_err().kind, Kind::Invalid);
}
