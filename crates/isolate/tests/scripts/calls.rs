//! `tools`, and the order of things.

use serde_json::json;
use wadi_error::Kind;

use crate::support::{Scripts, assert_has};

#[tokio::test]
async fn calls_run_at_once() {
    let code = "await Promise.all([1, 2, 3].map((value) => tools.echo({ value, meet: true })))";
    assert_eq!(Scripts::new().value(code).await, json!([1, 2, 3]));
}

#[tokio::test]
async fn many_and_large_calls_wait_their_turn() {
    let scripts = Scripts::new();
    let many = "const values = Array.from({ length: 2000 }, (_, index) => index);
        const ticking = setInterval(() => {}, 1);
        const echoed = await Promise.all(values.map((value) => tools.echo({ value })));
        clearInterval(ticking);
        echoed.join() === values.join()";
    assert_eq!(scripts.value(many).await, true);
    // The answers fill the socket one way while the log fills it the other.
    let large = "const text = 'x'.repeat(400_000);
        const calls = [1, 2, 3, 4].map((n) => tools.echo({ value: text + n }));
        for (let i = 0; i < 4; i++) console.log(text);
        (await Promise.all(calls)).map((echoed) => echoed.slice(text.length))";
    assert_eq!(scripts.value(large).await, json!(["1", "2", "3", "4"]));
}

#[tokio::test]
async fn calls_that_were_made_are_seen_through() {
    for ending in ["return", "throw 1"] {
        let scripts = Scripts::new();
        scripts.exec(&format!("for (let i = 0; i < 100; i++) tools.echo({{ wait_ms: 5 }}); {ending}")).await;
        assert_eq!(*scripts.seen.lock(), vec![json!(null); 100]);
    }
}

#[tokio::test]
async fn a_failed_call_throws_an_error_with_a_kind() {
    let scripts = Scripts::new();
    let code = "tools.echo({ fail: true, value: 'taken' }).catch((e) => [e instanceof Error, e.kind, e.message])";
    assert_eq!(scripts.value(code).await, json!([true, "conflict", "taken"]));
    for (code, kind, expected) in [
        ("tools.ecko({})", Kind::NotFound, "`echo`"),
        ("tools['not an identifier']()", Kind::NotFound, "not an identifier"),
        ("tools.echo({ valeu: 1 })", Kind::Invalid, "`value`"),
        ("tools.echo('text')", Kind::Invalid, "one object of named arguments"),
        ("tools.js_exec({ code: '1' })", Kind::Denied, "can't start another script"),
    ] {
        let error = scripts.error(code).await;
        assert_eq!(error.kind, kind, "{code}");
        assert_has(&error.message, expected);
    }
}

#[tokio::test]
async fn methods_are_found_and_described() {
    let code = "const { search, describe } = await tools;
        const [[bare], [named]] = [await search('give back'), await search({ query: 'give back' })];
        [bare.name, named.name, (await describe(bare.name)).name]";
    assert_eq!(Scripts::new().value(code).await, json!(["echo", "echo", "echo"]));
}

#[tokio::test]
async fn a_script_has_its_callers_rights() {
    let mut scripts = Scripts::new();
    scripts.call.read_only = true;
    assert_eq!(scripts.error("tools.echo()").await.kind, Kind::Denied);
}

#[tokio::test]
async fn timers_fire_in_order() {
    let code = "const order = [], start = Date.now();
        setTimeout((word) => order.push(word), 0, 'timeout');
        clearTimeout(setTimeout(() => order.push('cleared')));
        Promise.resolve().then(() => order.push('microtask'));
        await new Promise((done) => {
          const id = setInterval(() => order.push('tick') === 4 && (clearInterval(id), done()), 10);
        });
        [order, Date.now() - start >= 20, performance.now() >= 20]";
    assert_eq!(Scripts::new().value(code).await, json!([["microtask", "timeout", "tick", "tick"], true, true]));
}

#[tokio::test]
async fn only_near_timeouts_outlast_the_return() {
    let code = "setTimeout(() => console.log('soon'), 10); setTimeout(() => console.log('late'), 30_000); setInterval(() => {}, 1); 1";
    let outcome = Scripts::new().exec(code).await;
    assert_eq!(outcome.logs, ["soon", "[warn] The script returned with 2 timer(s) still set. They were cancelled."]);
    assert!(outcome.ok);
}
