//! The command line.

use std::process::Output;

use crate::support::Server;

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn complaint(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn a_second_server_on_the_same_data_is_refused() {
    let server = Server::start().await;
    let data = server.data_dir();
    let second = server.command(&["serve", "--listen", "127.0.0.1:0", "--data", data.to_str().unwrap()], "").await;
    assert!(complaint(second).contains("another Wadi server is using"));
    server.get("/session").await.unwrap();
}

#[tokio::test]
async fn commands_find_a_running_server_and_not_a_dead_one() {
    let mut server = Server::start().await;
    assert!(
        printed(server.command(&["call", "describe", "-"], r#"{"name": "search"}"#).await).contains("query: string")
    );
    assert!(printed(server.command(&["methods"], "").await).contains("describe "));
    assert!(printed(server.command(&["link"], "").await).starts_with(&server.url("/signin?code=")));
    assert!(
        complaint(server.command(&["call", "describe", r#"{"nam": "x"}"#], "").await).contains("did you mean `name`")
    );

    server.kill().await;
    assert!(complaint(server.command(&["methods"], "").await).contains("no server is running"));
}
