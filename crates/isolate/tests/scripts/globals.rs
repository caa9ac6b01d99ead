//! The globals beyond the language, against what Node gives for the same expressions.

use serde_json::{Map, Value};

use crate::support::{Scripts, assert_has};

/// `node record.mjs` in `tests/node` makes `expected.json` from `cases.js`.
#[tokio::test]
async fn globals_behave_as_in_node() {
    let expected: Map<String, Value> = serde_json::from_str(include_str!("../node/expected.json")).unwrap();
    let actual = Scripts::new().value(include_str!("../node/cases.js")).await;
    assert_eq!(actual.as_object().unwrap().len(), expected.len());
    let differences: Vec<_> = (expected.iter().filter(|&(case, value)| actual[case] != *value))
        .map(|(case, value)| format!("{case}\n  node: {value}\n  ours: {}", actual[case]))
        .collect();
    assert!(differences.is_empty(), "{} of {} differ:\n{}", differences.len(), expected.len(), differences.join("\n"));
}

#[tokio::test]
async fn what_intl_lacks_is_refused() {
    let scripts = Scripts::new();
    for (code, expected) in [
        (
            "(1).toLocaleString('en', { style: 'unit', unit: 'byte' })",
            "RangeError: Invalid or unsupported option style",
        ),
        ("new Date().toLocaleString('en', { calendar: 'hebrew' })", "unsupported option calendar"),
        ("new Date().toLocaleString('en', { year: 'numeric', day: 'numeric' })", "not supported"),
    ] {
        assert_has(&scripts.error(code).await.message, expected);
    }
}
