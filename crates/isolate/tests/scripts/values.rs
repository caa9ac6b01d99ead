//! Values on their way out of a script: as JSON, and in the log.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::Scripts;

#[tokio::test]
async fn values_that_json_lacks_have_a_form() {
    let scripts = Scripts::new();
    for (expression, expected) in [
        ("[undefined, , { a: undefined }]", json!([null, null, {}])),
        ("[NaN, Infinity, -Infinity, -0, 2 ** 40, 0.5]", json!(["NaN", "Infinity", "-Infinity", 0, 1u64 << 40, 0.5])),
        ("2n ** 70n", json!("1180591620717411303424")),
        ("[new Date(0), new Date(NaN)]", json!(["1970-01-01T00:00:00.000Z", "Invalid Date"])),
        ("[new Map([['a', 1n]]), new Map([[1, 2]]), new Set([1])]", json!([{"a": "1"}, [[1, 2]], [1]])),
        ("[new Uint8Array([1, 2]), new Uint8Array([3]).buffer, new Map([[4, 0]]).keys()]", json!([[1, 2], [3], [4]])),
        ("Object.assign(new TypeError('no'), { code: 7 })", json!({"code": 7, "name": "TypeError", "message": "no"})),
        ("[/a/g, Symbol('s'), function f() {}, new Number(1)]", json!(["/a/g", "Symbol(s)", "[Function f]", 1])),
        ("[new WeakMap(), new (class Hidden { #a })(), tools]", json!(["[WeakMap]", "[Hidden]", "[tools]"])),
        ("[Promise.resolve()]", json!(["[Promise: await it to get its value]"])),
        ("[new (class { a = 1 })(), { toJSON: () => 2 }, new Proxy({ b: 3 }, {})]", json!([{"a": 1}, 2, {"b": 3}])),
        ("[new Proxy([1], {}), Object.groupBy([1], () => 'k')]", json!([[1], {"k": [1]}])),
        ("{ a: 1, toJSON() { return this } }", json!({"a": 1})),
        ("new URL('https://a.test')", json!("https://a.test/")),
        ("{ ['\\ud800']: '😀'.slice(1) }", json!({"\u{fffd}": "\u{fffd}"})),
        ("((a, b) => (a.self = a, a.twice = [b, b], a))({}, [])", json!({"self": "[Circular]", "twice": [[], []]})),
    ] {
        assert_eq!(scripts.value(&format!("return {expression}")).await, expected, "{expression}");
        assert_eq!(scripts.value(&format!("tools.echo({{ value: {expression} }})")).await, expected, "{expression}");
    }
}

#[tokio::test]
async fn json_passes_through_a_script_unchanged() {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-(1i64 << 53)..1 << 53).prop_map(Value::from),
        any::<f64>().prop_filter("a fraction", |number| number.fract().abs() > 0.0).prop_map(Value::from),
        prop::collection::vec(any::<char>(), 0..9).prop_map(|text| String::from_iter(text).into()),
    ];
    let value = leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("__proto__|toJSON|[0-9]|.{0,4}", inner), 0..5).prop_map(Value::from_iter),
        ]
    });
    let values = prop::collection::vec(value, 300).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let values = Value::from(values);
    let code = format!("tools.echo({{ value: JSON.parse({}) }})", Value::from(values.to_string()));
    assert_eq!(Scripts::new().value(&code).await, values);
}

#[tokio::test]
async fn the_console_shows_whole_values() {
    let code = r"const a = { list: [1, 'two', { deep: [[[3n]]] }], 'odd key': undefined }; a.self = a;
        console.log('text', a);
        console.warn('%s has %d%%', 'it', '7', new Map([[1, new Set()]]));
        console.error(new Error('no'));
        console.group('group');
        console.info(new (class Point { x = 1 })(), new Uint8Array(1), new Date(0), '\ud800');
        console.groupEnd();
        console.table([{ a: 1 }]);
        console.count(); console.assert(true); console.log()";
    let expected = [
        r#"text { list: [ 1, "two", { deep: [ [ [ 3n ] ] ] } ], "odd key": undefined, self: [Circular] }"#,
        "[warn] it has 7% Map(1) { 1 => Set(0) {} }",
        "[error] Error: no (line 4)",
        "group",
        "  Point { x: 1 } Uint8Array [ 0 ] 1970-01-01T00:00:00.000Z \u{fffd}",
        "{ a: 1 }",
        "default: 1",
        "",
    ];
    assert_eq!(Scripts::new().exec(code).await.logs, expected);
}
