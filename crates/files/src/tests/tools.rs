use futures::{TryStreamExt, future::try_join_all};
use serde_json::{Value, json};
use wadi_error::Kind;

use crate::{Change, Mode, ROW_LIMIT, blob_id, streams, testing::Fixture};

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

#[test]
fn ids_are_gits() {
    assert_eq!(blob_id(b"hello\n").unwrap().to_string(), "ce013625030ba8dba906f756967f9e9ca394464a");
}

#[tokio::test]
async fn scripts_get_a_whole_file_and_the_model_a_page() {
    let fixture = Fixture::new().await;
    let (long, wide) = (numbered_lines(2500), format!("x{}\nnext", "é".repeat(40_000)));
    fixture.write(&[("long", &*long), ("wide", &wide), ("empty", "")]).await;

    assert_eq!(fixture.on_p("read", json!({"path": "long"})).await.unwrap()["content"], long);
    let page = fixture.view("read", json!({"path": "long"})).await.text;
    assert!(page.contains("line 2000\n\n[Lines 1 to 2000") && page.ends_with("offset=2001.]"));
    assert!(fixture.view("read", json!({"path": "long", "offset": 2001})).await.text.ends_with("line 2500\n"));
    let some = fixture.on_p("read", json!({"path": "long", "offset": 2, "limit": 2})).await.unwrap();
    assert_eq!((&some["content"], &some["next_offset"]), (&json!("line 2\nline 3\n"), &json!(4)));
    let past = fixture.on_p("read", json!({"path": "long", "offset": 2501})).await.unwrap_err();
    assert!(past.message.contains("only 2500 lines"));

    let cut = fixture.view("read", json!({"path": "wide"})).await.text;
    assert!(cut.contains("é\n[Line 1 is cut") && cut.len() < 52_000);
    assert_eq!(fixture.on_p("read", json!({"path": "empty", "limit": 5})).await.unwrap()["content"], "");
}

#[tokio::test]
async fn lines_of_a_large_file_are_read_and_edited() {
    let fixture = Fixture::new().await;
    fixture.write(&[("big", numbered_lines(150_000))]).await;
    let edits = json!([{"old": "line 149999\n", "new": "changed\n"}]);
    let diff = fixture.on_p("edit", json!({"path": "big", "edits": edits})).await.unwrap();
    assert!(diff["diff"].as_str().unwrap().contains("\n-line 149999\n+changed\n"));
    let tail = fixture.on_p("read", json!({"path": "big", "offset": 149_999})).await.unwrap();
    assert_eq!(tail["content"], "changed\nline 150000\n");
}

#[tokio::test]
async fn images_are_shown_and_other_bytes_survive_as_base64() {
    let fixture = Fixture::new().await;
    fixture.write(&[("a.png", &b"\x89PNG\r\n\x1a\n\0"[..]), ("a.bin", b"\0\xFF"), ("latin1", b"caf\xE9")]).await;
    assert_eq!(fixture.view("read", json!({"path": "a.png"})).await.images[0].media_type, "image/png");
    assert!(fixture.view("read", json!({"path": "a.bin"})).await.text.contains("binary"));
    assert_eq!(fixture.on_p("read", json!({"path": "latin1"})).await.unwrap()["lossy"], true);

    let read = fixture.on_p("read", json!({"path": "a.bin"})).await.unwrap();
    fixture
        .on_p("write", json!({"path": "b", "content": read["content"], "encoding": read["encoding"]}))
        .await
        .unwrap();
    assert_eq!(fixture.project().read("b").await.unwrap().data, &b"\0\xFF"[..]);
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_edits_of_one_file_all_apply() {
    let fixture = Fixture::new().await;
    fixture.write(&[("f", numbered_lines(40))]).await;
    let edit = |n| json!({"path": "f", "edits": [{"old": format!("line {n}\n"), "new": "done\n"}]});
    try_join_all((1..=40).map(|n| fixture.on_p("edit", edit(n)))).await.unwrap();
    assert_eq!(fixture.text("f").await, "done\n".repeat(40));
}

#[tokio::test]
async fn a_path_is_data() {
    let fixture = Fixture::new().await;
    fixture.write(&["a%/x", "a_/x", "a*/x", "ab/x", "a", "a.txt", "[id]/x", "i/x"].map(|path| (path, "1"))).await;
    for path in ["a%", "a_", "a*", "[id]", "a"] {
        assert_eq!(fixture.on_p("delete", json!({"path": path, "recursive": true})).await.unwrap()["files"], 1);
    }
    assert_eq!(fixture.paths("p").await, ["a.txt", "ab/x", "i/x"]);
}

#[tokio::test]
async fn bad_input_is_named_and_changes_nothing() {
    let fixture = Fixture::new().await;
    fixture.write(&[("src/App.ts", "1")]).await;
    for (method, arguments, kind, words) in [
        ("write", json!({"path": "../x", "content": ""}), Kind::Invalid, "leaves the project"),
        ("write", json!({"path": "src", "content": ""}), Kind::Conflict, "is a folder"),
        ("write", json!({"path": "src/App.ts/x", "content": ""}), Kind::Conflict, "is a file"),
        ("write", json!({"path": "x", "content": "!", "encoding": "base64"}), Kind::Invalid, "base64"),
        ("read", json!({"path": "app.ts"}), Kind::NotFound, "did you mean \"src/App.ts\""),
        ("write", json!({"path": ".gitmodules", "content": "x", "mode": "symlink"}), Kind::Invalid, "not allowed"),
        ("read", json!({"path": "src"}), Kind::Invalid, "is a folder"),
        ("ls", json!({"path": "nowhere"}), Kind::NotFound, "nowhere"),
        ("delete", json!({"path": "src"}), Kind::Invalid, "recursive"),
        ("delete", json!({"path": ".", "recursive": true}), Kind::Invalid, "root"),
        ("edit", json!({"path": "src/App.ts", "edits": []}), Kind::Invalid, "from 1"),
        ("grep", json!({"pattern": "f("}), Kind::Invalid, "literal: true"),
        ("find", json!({"pattern": "{a"}), Kind::Invalid, "glob"),
        ("move", json!({"from": "src", "to": "src"}), Kind::Invalid, "both"),
    ] {
        let error = fixture.on_p(method, arguments).await.unwrap_err();
        assert!(error.kind == kind && error.message.contains(words), "{method}: {error:?}");
    }
    assert_eq!(fixture.paths("p").await, ["src/App.ts"]);
    let error = fixture.call("ls", json!({"project": "q"})).await.unwrap_err();
    assert!(error.kind == Kind::NotFound && error.message.contains("list_projects"), "{error}");
}

#[tokio::test]
async fn links_are_followed_inside_the_project_and_modes_are_kept() {
    let fixture = Fixture::new().await;
    let link = |path: &str, target: &'static str| Change::write(path, target).mode(Mode::Symlink);
    let script = Change::write("bin/run", "one").mode(Mode::Executable);
    let changes = vec![script, link("a/tools", "../bin"), link("out", "../x"), link("abs", "/x"), link("loop", "loop")];
    fixture.project().write(changes).await.unwrap();

    fixture.on_p("write", json!({"path": "a/tools/run", "content": "two"})).await.unwrap();
    fixture.on_p("edit", json!({"path": "a/tools/run", "edits": [{"old": "two", "new": "three"}]})).await.unwrap();
    let listed = fixture.on_p("ls", json!({"path": "a/tools"})).await.unwrap();
    assert_eq!(listed["entries"], json!([{"name": "run", "kind": "file", "size": 5, "executable": true}]));
    for path in ["out", "abs", "loop"] {
        assert_eq!(fixture.on_p("read", json!({"path": path})).await.unwrap_err().kind, Kind::Invalid);
    }
    fixture.on_p("delete", json!({"path": "a/tools"})).await.unwrap();
    assert_eq!(fixture.text("bin/run").await, "three");
}

#[tokio::test]
async fn ls_shows_one_level() {
    let fixture = Fixture::new().await;
    fixture.write(&[("a/x", "1"), ("a/y/z", "22"), ("a.txt", "333"), ("b", "")]).await;
    assert_eq!(fixture.view("ls", json!({})).await.text, "a/\na.txt (3 bytes)\nb (0 bytes)\n");
    let root = fixture.call("ls", json!({"project": "workspace"})).await.unwrap();
    let names: Vec<&Value> = root["entries"].as_array().unwrap().iter().map(|entry| &entry["name"]).collect();
    assert_eq!(names, ["outputs", "uploads"]);
}

#[tokio::test]
async fn a_conditional_write_applies_whole_or_not_at_all() {
    let fixture = Fixture::new().await;
    fixture.write(&[("a", "1")]).await;
    let (project, id) = (fixture.project(), |text: &str| Some(blob_id(text.as_bytes()).unwrap()));
    for stale in [id("0"), None] {
        let changes = vec![Change::write("b", "2"), Change::write("a", "2").expecting(stale)];
        assert_eq!(project.write(changes).await.unwrap_err().kind, Kind::Conflict);
    }
    assert_eq!(fixture.paths("p").await, ["a"]);
    project
        .write(vec![Change::delete("a").expecting(id("1")), Change::write("a/b", "2").expecting(None)])
        .await
        .unwrap();
    assert_eq!(fixture.paths("p").await, ["a/b"]);
}

#[tokio::test]
async fn blobs_on_both_sides_of_the_row_limit_come_back_in_bulk_and_in_ranges() {
    let fixture = Fixture::new().await;
    let project = fixture.project();
    let content = |size: u64| (0..size).map(|n| (n % 251) as u8).collect::<Vec<_>>();
    for size in [0, ROW_LIMIT, ROW_LIMIT + 1] {
        project.put(&size.to_string(), None, streams::once(content(size).into())).await.unwrap();
    }
    let entries = project.list().await.unwrap();
    let files: Vec<_> = project.blobs(&entries).try_collect().await.unwrap();
    assert_eq!(files.len(), 3);
    for (entry, stream) in files {
        let expected = content(entry.path.parse().unwrap());
        assert!(streams::gather(stream).await.unwrap() == expected && entry.id == blob_id(&expected).unwrap());
    }
    for entry in &entries[1..] {
        assert_eq!(streams::gather(project.open(entry, Some(251..254))).await.unwrap(), &[0, 1, 2][..]);
    }
}

#[tokio::test]
async fn a_folder_too_large_for_one_message_moves_and_goes_whole() {
    let fixture = Fixture::new().await;
    let deep = format!("{}/", "d".repeat(250)).repeat(15);
    let paths = |top: &str| (0..4200).map(|n| format!("{top}/{deep}{n:04}")).collect::<Vec<_>>();
    fixture.project().write(paths("a").into_iter().map(|path| Change::write(path, "x")).collect()).await.unwrap();
    assert_eq!(fixture.on_p("move", json!({"from": "a", "to": "b"})).await.unwrap()["files"], 4200);
    assert!(fixture.paths("p").await == paths("b"));
    fixture.on_p("delete", json!({"path": "b", "recursive": true})).await.unwrap();
    assert!(fixture.paths("p").await.is_empty());
}

#[tokio::test]
async fn copies_and_moves_replace_nothing_unless_told() {
    let fixture = Fixture::new().await;
    fixture.write(&[("a/small", vec![1]), ("a/large", vec![2; 2_000_000]), ("b/small", vec![3])]).await;
    assert_eq!(fixture.on_p("copy", json!({"from": "a", "to": "b"})).await.unwrap_err().kind, Kind::Conflict);
    assert_eq!(fixture.paths("p").await, ["a/large", "a/small", "b/small"]);
    fixture.on_p("copy", json!({"from": "a", "to": "b", "overwrite": true})).await.unwrap();
    fixture.on_p("move", json!({"from": "b", "to": "b/inner"})).await.unwrap();

    let across = json!({"from": "b/inner", "to": "outputs", "to_project": "workspace"});
    fixture.on_p("move", across).await.unwrap();
    assert_eq!(fixture.paths("p").await, ["a/large", "a/small"]);
    assert!(fixture.project_named("workspace").read("outputs/large").await.unwrap().data == vec![2; 2_000_000]);
    let clash = json!({"from": "a", "to": "outputs", "to_project": "workspace"});
    assert_eq!(fixture.on_p("move", clash).await.unwrap_err().kind, Kind::Conflict);
    assert_eq!(fixture.paths("p").await, ["a/large", "a/small"]);
}
