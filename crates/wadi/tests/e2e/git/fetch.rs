//! Clones and fetches, in both protocol versions.

use serde_json::json;

use super::{Repo, commit, start, write};

const VERSIONS: [&str; 2] = ["-c protocol.version=0", "-c protocol.version=2"];

#[tokio::test]
async fn a_history_comes_back_with_the_same_ids_after_a_crash() {
    let (mut server, url) = start().await;
    let source = Repo::with_history();
    source.git(&format!("push --mirror {url}"));
    server.crash_and_restart().await;
    for version in VERSIONS {
        let clone = Repo::cloned(&url, &format!("--mirror {version}"));
        clone.fsck();
        assert_eq!(clone.git("show-ref --head --dereference"), source.git("show-ref --head --dereference"));
    }
}

#[tokio::test]
async fn an_empty_project_clones_onto_main() {
    let (_server, url) = start().await;
    Repo::cloned(&url, VERSIONS[0]);
    let clone = Repo::cloned(&url, "-c init.defaultBranch=master");
    assert_eq!(clone.git("symbolic-ref HEAD"), "refs/heads/main");
    clone.commit("a.txt", "one");
    clone.git("push");
}

#[tokio::test]
async fn a_fetch_brings_only_what_is_new() {
    let (server, url) = start().await;
    let source = Repo::with_history();
    source.git(&format!("push --mirror {url}"));
    for (round, version) in VERSIONS.into_iter().enumerate() {
        let clone = Repo::cloned(&url, version);
        // Enough commits of its own for several rounds of negotiation, and for git to gzip its requests.
        let own = "commit refs/heads/own\ncommitter T <t@example.test> 2000000000 +0000\ndata 0\n".repeat(100);
        clone.feed("fast-import --quiet", own.as_bytes());
        let loose = || clone.git("count-objects").split(' ').next().unwrap().parse::<usize>().unwrap();
        let before = loose();

        write(&server, "src/1/new.txt", version).await;
        let head = commit(&server).await;
        source.git(&format!("pull {url}"));
        source.git(&format!("tag -a -m New new{round}"));
        source.git(&format!("push {url} new{round}"));
        clone.git("pull");
        assert_eq!((clone.head(), clone.git("describe")), (head, format!("new{round}")));
        assert_eq!(loose() - before, 6, "a tag, a commit, three trees and a blob");
        clone.fsck();
    }
}

#[tokio::test]
async fn shallow_clones_end_where_those_from_git_itself_do() {
    let (_server, url) = start().await;
    let source = Repo::with_history();
    source.git(&format!("push --mirror {url}"));
    let original = format!("file://{}", source.path("").display());
    let cases: [(&str, &[&str]); 5] = [
        ("--depth 1", &["--deepen 3", "--depth 14", "--depth 2", "--unshallow"]),
        ("--depth 2 --no-single-branch", &["--deepen 1"]),
        ("--depth 1 --branch v1", &["--depth 1 origin side"]),
        ("--shallow-since 2020-01-25T12:00Z", &["--shallow-since 2020-01-23T12:00Z"]),
        ("--shallow-exclude v1", &["--shallow-exclude light"]),
    ];
    for (version, (options, fetches)) in VERSIONS.into_iter().flat_map(|version| cases.map(|case| (version, case))) {
        let [ours, theirs] = [&url, &original].map(|url| Repo::cloned(url, &format!("{version} {options}")));
        let commits = |repo: &Repo| repo.git("rev-list --all --parents");
        assert_eq!(commits(&ours), commits(&theirs), "{version} {options}");
        for fetch in fetches {
            ours.git(&format!("fetch {fetch}"));
            theirs.git(&format!("fetch {fetch}"));
            assert_eq!(commits(&ours), commits(&theirs), "{version} {options}, then {fetch}");
        }
        ours.fsck();
    }
}

#[tokio::test]
async fn a_shallow_clone_pulls_and_pushes() {
    let (server, url) = start().await;
    Repo::with_history().git(&format!("push --mirror {url}"));
    for version in VERSIONS {
        let clone = Repo::cloned(&url, &format!("--depth 1 {version}"));
        write(&server, "theirs.txt", version).await;
        commit(&server).await;
        clone.git("pull");
        clone.commit("ours.txt", version);
        clone.git("push");
        assert_eq!((commit(&server).await, clone.git("rev-list --count HEAD")), (clone.head(), "3".into()));
    }
}

#[tokio::test]
async fn a_fork_keeps_the_history() {
    let (server, url) = start().await;
    let source = Repo::with_history();
    source.git(&format!("push --mirror {url}"));
    server.call("fork_project", json!({ "project": "p", "name": "q" })).await;
    server.call("delete_project", json!({ "project": "p" })).await;
    let clone = Repo::cloned(&super::address(&server, "q"), "--mirror");
    clone.fsck();
    assert_eq!(clone.git("show-ref"), source.git("show-ref"));
}

#[tokio::test]
async fn a_clone_needs_the_token_and_a_project() {
    let (server, url) = start().await;
    let folder = Repo::empty_folder();
    folder.fails(&format!("clone {} .", server.url("/git/p.git")), "could not read Username");
    folder.fails(&format!("clone {} .", url.replace(&server.token, "wrong")), "Authentication failed");
    folder.fails(&format!("clone {} .", url.replace("p.git", "nothing.git")), "not found");
}
