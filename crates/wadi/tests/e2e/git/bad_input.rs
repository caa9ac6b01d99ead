//! Packs and requests that are broken, odd or cut short, or that git would refuse to check out.

use serde_json::json;

use super::{Repo, noise, read, start};
use crate::support::{Server, eventually};

impl Repo {
    /// Stores an object without git's own checks.
    fn object(&self, kind: &str, content: &[u8]) -> String {
        String::from_utf8(self.feed(&format!("hash-object -w --literally --stdin -t {kind}"), content))
            .unwrap()
            .trim()
            .into()
    }

    /// Entries are a mode and a name, and an id.
    fn tree(&self, entries: &[(&str, &str)]) -> String {
        let bytes =
            |id: &str| (0..20).map(|at| u8::from_str_radix(&id[at * 2..][..2], 16).unwrap()).collect::<Vec<_>>();
        let entries = entries.iter().flat_map(|(entry, id)| [entry.as_bytes(), b"\0", &bytes(id)].concat());
        self.object("tree", &entries.collect::<Vec<_>>())
    }

    fn pack(&self, ids: &[&str]) -> Vec<u8> {
        self.feed("pack-objects --stdout", (ids.join("\n") + "\n").as_bytes())
    }
}

async fn post(server: &Server, service: &str, body: Vec<u8>) -> String {
    let request = server.http.post(server.url(&format!("/git/p.git/{service}"))).bearer_auth(&server.token);
    let request = request.header("content-type", format!("application/x-{service}-request"));
    request.body(body).send().await.unwrap().text().await.unwrap()
}

async fn push(server: &Server, name: &str, id: &str, pack: &[u8]) -> String {
    let command = format!("{} {id} {name}\0report-status", "0".repeat(40));
    post(server, "git-receive-pack", [format!("{:04x}{command}0000", command.len() + 4).as_bytes(), pack].concat())
        .await
}

#[tokio::test]
async fn trees_that_fsck_refuses_are_refused() {
    let (server, url) = start().await;
    let repo = Repo::init();
    let blob = repo.object("blob", b"text");
    let folder = repo.tree(&[("100644 config", &blob)]);
    let missing = "ab".repeat(20);
    let cases: [(&[(&str, &str)], &str); 11] = [
        (&[("40000 ..", &folder)], "not allowed"),
        (&[("40000 .git", &folder)], "not allowed"),
        (&[("40000 .GiT", &folder)], "not allowed"),
        (&[("40000 git~1", &folder)], "not allowed"),
        (&[("40000 a\\.git", &folder)], "not allowed"),
        (&[("100644 a/b", &blob)], "not allowed"),
        (&[("120000 .gitmodules", &blob)], "not allowed"),
        (&[("100644 b", &blob), ("100644 a", &blob)], "out of order"),
        (&[("120000 a", &blob), ("100644 a.b", &blob), ("40000 a", &folder)], "both a file and a folder"),
        (&[("40000 a", &blob)], "used both as"),
        (&[("100644 a", &missing)], "is missing"),
    ];
    for (entries, reason) in cases {
        let tree = repo.tree(entries);
        let commit = repo.git(&format!("commit-tree -m Bad {tree}"));
        let report = push(&server, "refs/heads/side", &commit, &repo.pack(&[&commit, &tree, &folder, &blob])).await;
        assert!(report.contains(reason) && report.contains("ng refs/heads/side"), "{entries:?}: {report}");
    }
    assert_eq!(repo.git(&format!("ls-remote {url}")), "");
    Repo::init().fails(&format!("fetch {url} {blob}"), "has no object");
}

#[tokio::test]
async fn broken_packs_and_commands_are_refused() {
    let (server, url) = start().await;
    let repo = Repo::with_history();
    let (head, pack) = (repo.head(), repo.feed("pack-objects --stdout --revs", b"main\n"));
    let mut flipped = pack.clone();
    flipped[100] ^= 1;
    let thin = repo.feed("pack-objects --stdout --revs --thin", b"main\n^main~3\n");
    let cases: [(&str, &str, &[u8], &str); 8] = [
        ("refs/heads/main", &head, &flipped, "checksum is wrong"),
        ("refs/heads/main", &head, &pack[..10], "cut short"),
        ("refs/heads/main", &head, &thin, "base is missing"),
        ("refs/heads/main", &head, b"", "is missing"),
        ("refs/heads/a..b", &head, &pack, "not a legal ref name"),
        ("HEAD", &head, &pack, "not a legal ref name"),
        ("refs/heads/tree", &repo.git("rev-parse main^{tree}"), &pack, "must point to a commit"),
        ("refs/heads/main", "xyz", &pack, "not a SHA-1 object id"),
    ];
    for (name, id, pack, reason) in cases {
        let report = push(&server, name, id, pack).await;
        assert!(report.contains(reason), "{reason}: {report}");
    }
    for service in ["git-receive-pack", "git-upload-pack"] {
        for body in ["zzzz", "00ffshort", "0003", "0009want\n"] {
            let report = post(&server, service, body.into()).await;
            assert!(report.contains("not git's protocol"), "{service} {body}: {report}");
        }
    }

    let shallow = Repo::cloned(&format!("file://{}", repo.path("").display()), "--depth 1");
    shallow.fails(&format!("push {url} main"), "git fetch --unshallow");
    repo.git(&format!("push {url} main"));
}

#[tokio::test]
async fn a_few_trees_that_stand_for_countless_files_are_not_checked_out() {
    let (_server, url) = start().await;
    let repo = Repo::init();
    let mut tree = repo.tree(&[("100644 a", &repo.object("blob", b"text"))]);
    let names = ["a", "b"].map(|letter| format!("40000 {}", letter.repeat(250)));
    for _ in 0..40 {
        tree = repo.tree(&[(&names[0], &tree), (&names[1], &tree)]);
    }
    let commit = repo.git(&format!("commit-tree -m Many {tree}"));
    repo.fails(&format!("push {url} {commit}:refs/heads/main"), "1,000,000 paths");
}

#[tokio::test]
async fn the_oddities_of_old_repositories_keep_their_ids() {
    let (server, url) = start().await;
    let repo = Repo::init();
    let folder = repo.tree(&[("100664 a", &repo.object("blob", b"text"))]);
    let tree = repo.tree(&[("040000 padded", &folder)]);
    let headers = format!("tree {tree}\nauthor <> 1 +051800\ncommitter T<t@example.test>1 +0000\n");
    let commit = repo.object("commit", headers.as_bytes());
    repo.git(&format!("push {url} {commit}:refs/heads/main"));
    assert_eq!(Repo::cloned(&url, "").head(), commit);
    assert_eq!(read(&server, "padded/a").await.unwrap(), b"text");
    assert_eq!(server.call("list_commits", json!({ "project": "p" })).await["commits"][0]["message"], "");

    let latin = format!("tree {tree}\nparent {commit}\nauthor T <t> 1 +0000\ncommitter T <t> 1 +0000\n");
    let latin = repo.object("commit", &[latin.as_bytes(), b"encoding ISO-8859-1\nbare\n\ncaf\xE9\n"].concat());
    let tag = format!("object {latin}\ntype commit\ntag v1\ntagger T <t> 1 +0000\nextra header\n\nOld\n");
    repo.git(&format!("push {url} {}:refs/tags/v1", repo.object("tag", tag.as_bytes())));
    let listed = server.call("list_commits", json!({ "project": "p", "from": "v1" })).await;
    assert_eq!(listed["commits"][0]["message"], "café");
}

#[tokio::test]
async fn a_push_that_a_crash_cuts_short_can_be_made_again() {
    let (mut server, url) = start().await;
    let repo = Repo::with_history();
    for (number, content) in noise(12_000_000).chunks(100_000).enumerate() {
        repo.write(format!("many/{number}"), content);
    }
    repo.commit("last.txt", "last");
    let pushing = std::thread::spawn({
        let url = url.clone();
        move || (repo.run(&format!("push {url} main"), b"").status.success(), repo)
    });
    let usage = async || server.call("workspace_info", json!({ "project": "p" })).await["projects"][0].clone();
    eventually("part of the pack to be stored", async || usage().await["stored_bytes"] != 0).await;
    server.kill().await;
    let (acknowledged, repo) = pushing.join().unwrap();
    server.start_again().await;

    let moved = !repo.git(&format!("ls-remote {url}")).is_empty();
    assert!(moved || !acknowledged);
    assert_eq!(read(&server, "last.txt").await.is_some(), moved, "the files move with main");
    repo.git(&format!("push {url} main"));
    Repo::cloned(&url, "").fsck();
}
