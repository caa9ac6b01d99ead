use std::{fs, path::Path, time::Duration};

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};

use super::{eventually, shell};
use crate::{
    Change, ImportOptions,
    actor::lifecycle::Measure,
    search::{Allowance, Pattern, Report, Search},
    streams,
    testing::{Fixture, seeded},
};

async fn grep(fixture: &Fixture, arguments: Value) -> String {
    fixture.view("grep", arguments).await.text
}

/// Adds enough binary content that the project is indexed, and waits for that.
async fn index(fixture: &Fixture, seed: u8) {
    let before = fixture.project().ask(Measure).await.unwrap().index_bytes;
    fixture.write(&[(&format!("padding{seed}"), [vec![seed], vec![0; 5 << 20]].concat())]).await;
    eventually("the index is built", async || {
        let usage = fixture.project().ask(Measure).await.unwrap();
        usage.index_bytes != before && !usage.indexing
    })
    .await;
}

#[tokio::test]
async fn modes_context_and_limits() {
    let fixture = Fixture::new().await;
    fixture.write(&[("a", "1\nx\n3\nx\r\n5\n6\n7\nX.\n"), (".b", "x"), ("binary", "x\n\0")]).await;
    assert_eq!(grep(&fixture, json!({"pattern": "x"})).await, ".b:1:x\na:2:x\na:4:x");
    assert_eq!(
        grep(&fixture, json!({"pattern": "x", "path": "a", "context": 1, "ignore_case": true})).await,
        "a-1-1\na:2:x\na-3-3\na:4:x\na-5-5\na-7-7\na:8:X."
    );
    assert_eq!(grep(&fixture, json!({"pattern": ".", "literal": true})).await, "a:8:X.");
    assert_eq!(grep(&fixture, json!({"pattern": "x", "mode": "count"})).await, ".b:1\na:2");
    assert_eq!(grep(&fixture, json!({"pattern": "x", "mode": "files"})).await, ".b\na");
    for (mode, limit, truncated) in [("lines", 3, false), ("lines", 2, true), ("files", 2, false), ("count", 1, true)] {
        let found = fixture.on_p("grep", json!({"pattern": "x", "mode": mode, "limit": limit})).await.unwrap();
        assert_eq!(found["truncated"], truncated, "{mode} {limit}");
    }
    let found = fixture.on_p("find", json!({"pattern": "*", "limit": 2})).await.unwrap();
    assert_eq!(found, json!({"paths": [".b", "a"], "truncated": true}));
}

#[tokio::test]
async fn a_match_in_a_very_long_line_is_visible() {
    let fixture = Fixture::new().await;
    fixture.write(&[("min.js", format!("{0}xneedle{0}", "€".repeat(400_000)))]).await;
    let found = fixture.on_p("grep", json!({"pattern": "needle"})).await.unwrap();
    let text = found["matches"][0]["text"].as_str().unwrap();
    assert!(text.starts_with("…€") && text.contains("€xneedle€") && text.ends_with("€…"), "{text}");
    assert_eq!(text.chars().count(), 500);
}

#[tokio::test]
async fn more_matches_than_a_reply_holds_are_cut_and_say_so() {
    let fixture = Fixture::new().await;
    let lines = format!("{}\n", "x".repeat(499)).repeat(2000);
    fixture.project().write((0..20).map(|n| Change::write(format!("{n}"), lines.clone())).collect()).await.unwrap();
    let found = fixture.on_p("grep", json!({"pattern": "x", "limit": 1_000_000})).await.unwrap();
    assert!(found["truncated"] == true && found["matches"].as_array().unwrap().len() > 20_000);
}

#[tokio::test]
async fn a_search_in_many_turns_finds_each_line_once() {
    let fixture = Fixture::new().await;
    let paths: Vec<_> = (10..30).map(|n| format!("d/{n}")).collect();
    let text = format!("hit\n{}", "-\n".repeat(250_000));
    fixture.project().write(paths.iter().map(|path| Change::write(path, text.clone())).collect()).await.unwrap();
    for (limit, is_cut) in [(20, false), (15, true)] {
        let search = Search {
            pattern: Pattern {
                text: "hit".into(),
                literal: false,
                ignore_case: false,
                context: 0,
                report: Report::Lines,
            },
            path: "d".into(),
            glob: None,
            include_ignored: false,
            allowance: Allowance::new(limit),
            first: String::new(),
            turn: Duration::ZERO,
        };
        let (files, truncated) = fixture.project().search(search).await.unwrap();
        assert_eq!(
            (files.into_iter().map(|file| file.path).collect::<Vec<_>>(), truncated),
            (paths[..limit].into(), is_cut)
        );
    }
}

#[tokio::test]
async fn the_index_is_never_stale() {
    let fixture = Fixture::new().await;
    let large = format!("{}needle\n", "filler\n".repeat(262_143 * 6 / 7 + 1));
    let utf16: Vec<u8> = "\u{FEFF}needle".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fixture.write(&[("a", &b"needle"[..]), ("b", b"hay"), ("large", large.as_bytes()), ("utf16", &utf16)]).await;
    index(&fixture, 1).await;
    let found = async || grep(&fixture, json!({"pattern": "needle", "mode": "files"})).await;
    assert_eq!(found().await, "a\nlarge\nutf16");
    fixture.write(&[("a", "straw"), ("b", "a needle"), ("c", "needle")]).await;
    fixture.on_p("move", json!({"from": "large", "to": "moved"})).await.unwrap();
    assert_eq!(found().await, "b\nc\nmoved\nutf16");
    index(&fixture, 2).await;
    assert_eq!(found().await, "b\nc\nmoved\nutf16");
}

fn patterns() -> impl Strategy<Value = String> {
    let atoms = [
        "abk",
        "ba",
        "k",
        "S",
        "É",
        "ſ",
        "ab ",
        "[ab]",
        "[k-s]",
        ".",
        r"\w",
        r"\b",
        "^",
        "$",
        "(?i:kés)",
        r"(?-u:\xFF)",
        "@",
    ];
    prop::sample::select(atoms.to_vec()).prop_map(String::from).prop_recursive(3, 16, 5, |part| {
        let repeat = prop::sample::select(vec!["?", "*", "+", "{2}", "{1,3}", "{4}"]);
        prop_oneof![
            4 => prop::collection::vec(part.clone(), 2..5).prop_map(|parts| parts.concat()),
            1 => prop::collection::vec(part.clone(), 2..4).prop_map(|parts| format!("(?:{})", parts.join("|"))),
            1 => (part, repeat).prop_map(|(part, repeat)| format!("({part}){repeat}")),
        ]
    })
}

#[tokio::test]
async fn indexed_and_plain_scans_agree() {
    let pieces =
        ["abk", "ba", "a", "k", "K", "\u{212A}", "s", "S", "ſ", "é", "É", "ab ", "\n", "@", "`"].map(str::as_bytes);
    let texts = prop::collection::vec(prop::sample::select([&pieces[..], &[b"\xFF"]].concat()), 0..40);
    let mut runner = TestRunner::new(seeded(1));
    let files =
        (0..300).map(|n| Change::write(format!("{n}"), texts.new_tree(&mut runner).unwrap().current().concat()));
    let files: Vec<_> = files.collect();
    let (plain, indexed) = (Fixture::awake().await, Fixture::awake().await);
    plain.project().write(files.clone()).await.unwrap();
    indexed.project().write(files).await.unwrap();
    index(&indexed, 1).await;

    let (cases, mut selective) = ((patterns(), any::<bool>()), 0);
    for _ in 0..400 {
        let (pattern, ignore_case) = cases.new_tree(&mut runner).unwrap().current();
        let arguments = json!({"pattern": pattern, "ignore_case": ignore_case, "mode": "count", "limit": 1000});
        let expected = plain.on_p("grep", arguments.clone()).await.unwrap();
        assert_eq!(indexed.on_p("grep", arguments.clone()).await.unwrap(), expected, "{arguments}");
        selective += usize::from((1..100).contains(&expected["counts"].as_array().unwrap().len()));
    }
    assert_eq!(plain.project().ask(Measure).await.unwrap().index_bytes, 0);
    assert!(selective > 80, "only {selective} patterns told files apart");
}

async fn import(fixture: &Fixture, folder: &Path) {
    let archive = tempfile::NamedTempFile::new().unwrap();
    shell(folder, &format!("tar cf {} .", archive.path().display()));
    fixture.project().import(streams::once(fs::read(archive).unwrap().into()), ImportOptions::default()).await.unwrap();
}

/// The sorted lines that ripgrep prints, with no settings but the tree's own.
fn ripgrep(folder: &Path, arguments: &str) -> Vec<String> {
    let settings = "--no-config --hidden --no-require-git --no-ignore-parent --no-ignore-global --no-ignore-dot";
    let printed = shell(folder, &format!("rg {settings} {arguments} </dev/null 2>/dev/null || true"));
    sorted(printed.lines().map(Into::into))
}

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

fn paths_in(found: &Value) -> Vec<String> {
    sorted(found["paths"].as_array().unwrap().iter().map(|path| path.as_str().unwrap().into()))
}

#[tokio::test]
async fn ignore_rules_and_globs_mean_what_they_mean_to_ripgrep() {
    let (fixture, folder) = (Fixture::awake().await, tempfile::tempdir().unwrap());
    let tree = r#"
        for folder in . src src/deep src/dist dist logs docs/a/b '[id]'; do
            mkdir -p "$folder"
            for name in a.ts b.tsx c.log keep.log .env top '#x'; do echo hit > "$folder/$name"; done
        done
        printf '%s\r\n' '# comment' '*.log' '!keep.log' '/top' 'dist/' 'logs/*' '!logs/a.ts' 'docs/**/b.tsx' > .gitignore
        printf '%s\n' '!c.log' '/a.ts' '\#x' > src/.gitignore
        echo '!a.ts' > dist/.gitignore"#;
    shell(folder.path(), tree);
    import(&fixture, folder.path()).await;

    let found = async |mut arguments: Value| {
        (arguments["pattern"], arguments["mode"]) = ("hit".into(), "files".into());
        paths_in(&fixture.on_p("grep", arguments).await.unwrap())
    };
    let all = ripgrep(folder.path(), "-l hit");
    assert!(all.len() > 20 && all.len() < 40);
    assert_eq!(found(json!({})).await, all);
    assert_eq!(found(json!({"include_ignored": true})).await, ripgrep(folder.path(), "-l --no-ignore hit"));
    for path in ["dist", "c.log", "src/deep"] {
        assert_eq!(
            found(json!({"path": path})).await,
            ripgrep(folder.path(), &format!("-lH --ignore-parent hit {path}")),
            "{path}"
        );
    }
    for glob in ["*.ts", "*.log", "src/*", "src/**/*.{ts,tsx}", "/a.ts", "!src", "!*.ts", "**/*", "?.ts?", r"\[id\]/*"]
    {
        assert_eq!(
            found(json!({"glob": glob})).await,
            ripgrep(folder.path(), &format!("-l -g '{glob}' hit")),
            "{glob}"
        );
        let listed = paths_in(&fixture.on_p("find", json!({"pattern": glob})).await.unwrap());
        assert_eq!(listed, ripgrep(folder.path(), &format!("--files --no-ignore -g '{glob}'")), "{glob}");
    }
}

#[tokio::test]
async fn results_on_our_own_source_are_ripgreps() {
    let (fixture, folder) = (Fixture::awake().await, tempfile::tempdir().unwrap());
    shell(folder.path(), &format!("cp -r '{}/..'/*/src --backup=numbered .", env!("CARGO_MANIFEST_DIR")));
    import(&fixture, folder.path()).await;
    index(&fixture, 1).await;
    for pattern in [
        "ProjectActor",
        r"fn \w+_bytes\(",
        "(?i)workspace_?ID",
        r"^\s*//!.*\.$",
        r"[A-Z]{4}_[A-Z]{5}\b",
        "[a-z_]{22}",
        "…|€",
    ] {
        let found = fixture.on_p("grep", json!({"pattern": pattern, "limit": 100_000})).await.unwrap();
        let places = found["matches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| format!("{}:{}:", hit["path"].as_str().unwrap(), hit["line"]));
        let mut expected = ripgrep(folder.path(), &format!("-no -r '' '{pattern}'"));
        expected.dedup();
        assert!(!expected.is_empty());
        assert_eq!(sorted(places), expected, "{pattern}");
    }
}
