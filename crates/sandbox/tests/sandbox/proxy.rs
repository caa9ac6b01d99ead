use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::mpsc,
    thread,
};

use wadi_sandbox::RegistryProxy;
use wadi_toolchain::Registry;

use crate::{output, shell};

/// A registry that answers everything, and reports the head of each request.
fn registry() -> (Registry, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let registry = Registry::parse(&format!("http://{}/npm", listener.local_addr().unwrap())).unwrap();
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let head = BufReader::new(&socket).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            sender.send(head.collect::<Vec<_>>().join("\n")).unwrap();
            socket.write_all(b"HTTP/1.0 200 OK\r\n\r\nfrom the registry").unwrap();
        }
    });
    (registry, requests)
}

async fn ask(proxy: &RegistryProxy, request: &str) -> String {
    let script =
        r#"exec 3<>/dev/tcp/127.0.0.1/4873; printf '%s HTTP/1.0\r\nX-Note: private\r\n\r\n' "$0" >&3; cat <&3"#;
    output(shell(script).arg(request).registry(proxy)).await
}

#[tokio::test]
async fn only_the_name_of_a_package_leaves_the_sandbox() {
    let ((registry, requests), cache) = (registry(), tempfile::tempdir().unwrap());
    let proxy = RegistryProxy::new(registry, cache.path().into());
    for refused in ["PUT /left-pad", "POST /-/npm/v1/security/audits", "GET /-/whoami", "GET /../admin"] {
        assert!(ask(&proxy, refused).await.contains(" 403 "), "{refused}");
    }
    assert!(ask(&proxy, "GET /left-pad?note=private").await.ends_with("from the registry"));
    let seen: Vec<_> = requests.try_iter().collect();
    assert_eq!(seen.len(), 1);
    assert!(seen[0].starts_with("GET /npm/left-pad HTTP") && !seen[0].contains("private"), "{seen:?}");
}

#[tokio::test]
async fn an_archive_is_downloaded_once() {
    let ((registry, requests), cache) = (registry(), tempfile::tempdir().unwrap());
    let proxy = RegistryProxy::new(registry, cache.path().into());
    for _ in 0..2 {
        assert!(ask(&proxy, "GET /left-pad/-/left-pad-1.0.0.tgz").await.ends_with("from the registry"));
    }
    assert_eq!(requests.try_iter().count(), 1);
}
