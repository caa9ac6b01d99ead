//! What a push does to a project, and what it may not do.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
};

use serde_json::json;

use super::{Repo, commit, noise, read, start, write};

#[tokio::test]
async fn a_push_to_main_updates_the_files_and_keeps_other_work() {
    let (server, url) = start().await;
    for path in ["gone.txt", "becomes-folder", "becomes-file/a.txt"] {
        write(&server, path, "old").await;
    }
    commit(&server).await;
    let clone = Repo::cloned(&url, "");
    write(&server, "draft.txt", "uncommitted").await;

    clone.git("rm -r gone.txt becomes-folder becomes-file");
    clone.write("becomes-folder/a.txt", "new");
    clone.commit("becomes-file", "needle");
    clone.git("push");
    let paths = server.call("find", json!({ "project": "p", "pattern": "**/*" })).await;
    assert_eq!(paths["paths"], json!(["becomes-file", "becomes-folder/a.txt", "draft.txt"]));
    let found = server.call("grep", json!({ "project": "p", "pattern": "needle" })).await;
    assert_eq!(found["matches"][0]["path"], "becomes-file");

    commit(&server).await;
    clone.git("pull");
    assert_eq!(clone.git("diff --name-status HEAD~1"), "A\tdraft.txt");
}

#[tokio::test]
async fn a_push_that_would_overwrite_work_is_refused_and_leaves_nothing() {
    let (server, url) = start().await;
    write(&server, "a.txt", "first").await;
    let first = commit(&server).await;
    for path in ["a.txt", "new.txt", "folder/inside.txt", "file"] {
        write(&server, path, "uncommitted").await;
    }
    let clone = Repo::cloned(&url, "");
    for (pushed, ours) in
        [("a.txt", "a.txt"), ("new.txt", "new.txt"), ("folder", "folder/inside.txt"), ("file/x", "file")]
    {
        clone.git(&format!("reset --hard {first}"));
        clone.commit(pushed, "pushed");
        clone.fails("push --force", &format!("uncommitted work in \"{ours}\". Commit"));
        assert_eq!(read(&server, ours).await.unwrap(), b"uncommitted");
    }
    Repo::init().fails(&format!("fetch {url} {}", clone.head()), "has no object");

    let second = commit(&server).await;
    clone.fails("push --force", "main has commits that this would drop");
    clone.fails("push origin :main", "can't be deleted");
    clone.fails("push --atomic --force origin main main:other", "another ref of this atomic push");
    assert_eq!(clone.git("ls-remote --heads origin"), format!("{second}\trefs/heads/main"));
}

#[tokio::test]
async fn other_branches_and_tags_move_freely_and_leave_the_files() {
    let (server, url) = start().await;
    let repo = Repo::with_history();
    repo.git(&format!("remote add origin {url}"));
    let said = repo.run("push origin side v1", b"").stderr;
    assert!(String::from_utf8_lossy(&said).contains("HEAD:main"), "it says why the project is still empty");
    assert_eq!(read(&server, "side.txt").await, None);

    repo.git("push --force origin merged:side");
    repo.fails("push origin side:refs/heads/side/x", "can't exist beside refs/heads/side");
    repo.fails("push origin side:refs/heads/main/x", "can't exist beside refs/heads/main");
    repo.git("push origin :side :v1 side:refs/heads/side/x");
    assert_eq!(repo.git("ls-remote origin"), format!("{}\trefs/heads/side/x", repo.git("rev-parse side")));
}

#[tokio::test]
async fn modes_links_submodules_and_odd_names_survive_a_commit_and_a_revert() {
    let (server, url) = start().await;
    let repo = Repo::init();
    let names: [&[u8]; 8] =
        [b"caf\xe9", b"new\nline", b"a\\b", b" *[x]?", b"-", "ünï\u{ef80}".as_bytes(), b"a.b", b"a/b"];
    for name in names {
        repo.write(OsStr::from_bytes(&[b"odd/", name].concat()), name);
    }
    repo.write("odd/run.sh", "#!/bin/sh");
    symlink("../nowhere", repo.path("odd/link")).unwrap();
    repo.git("add --all");
    repo.git("update-index --chmod=+x odd/run.sh");
    repo.git(&format!("update-index --add --cacheinfo 160000,{},odd/module", "12".repeat(20)));
    repo.git("commit -m Odd");
    repo.git(&format!("push {url} main"));

    // A copy goes through the project's own rows, and the write makes the commit rebuild the original folder.
    server.call("copy", json!({ "project": "p", "from": "odd", "to": "copy" })).await;
    write(&server, "odd/more.txt", "more").await;
    commit(&server).await;
    let clone = Repo::cloned(&url, "");
    let listing = |repo: &Repo, folder: &str, without: &str| -> Vec<String> {
        repo.git(&format!("ls-tree HEAD:{folder}")).lines().filter(|l| !l.ends_with(without)).map(Into::into).collect()
    };
    assert_eq!(listing(&clone, "odd", "more.txt"), listing(&repo, "odd", "more.txt"));
    assert_eq!(listing(&clone, "copy", "module"), listing(&repo, "odd", "module"));

    server.call("revert_project", json!({ "project": "p", "commit": repo.head() })).await;
    clone.git("pull");
    assert_eq!(clone.git("rev-parse HEAD^{tree}"), repo.git("rev-parse HEAD^{tree}"));
    clone.fsck();
}

#[tokio::test]
async fn large_files_and_their_deltas_go_both_ways() {
    let (server, url) = start().await;
    let repo = Repo::init();
    let mut content = noise(1_600_000);
    // Deltas cross the row limit in both directions, within one pack and then between thin ones.
    for (length, push) in
        [(1_500_001, false), (1_500_000, false), (1_600_000, true), (1_599_000, true), (1_400_000, true)]
    {
        content[length / 2] ^= 1;
        repo.commit("large.bin", &content[..length]);
        if push {
            repo.git(&format!("push {url} main"));
            assert!(read(&server, "large.bin").await.unwrap() == content[..length]);
        }
    }
    server.call("revert_project", json!({ "project": "p", "commit": "HEAD~4" })).await;
    let clone = Repo::cloned(&url, "");
    clone.fsck();
    assert!(fs::read(clone.path("large.bin")).unwrap() == repo.feed("show HEAD~4:large.bin", b""));
}

#[tokio::test]
async fn pushes_at_the_same_time_all_land() {
    let (_server, url) = start().await;
    let repo = Repo::with_history();
    std::thread::scope(|scope| {
        for branch in ["main", "side", "merged", "v1"] {
            let (repo, url) = (&repo, &url);
            scope.spawn(move || repo.git(&format!("push {url} {branch}")));
        }
    });
    let clone = Repo::cloned(&url, "--mirror");
    clone.fsck();
    assert_eq!(clone.git("show-ref").lines().count(), 4);
}

#[tokio::test]
async fn a_push_cannot_take_a_secret_out_of_gitignore() {
    let (server, url) = start().await;
    let repo = Repo::init();
    repo.commit(".gitignore", ".env\n*.log\n");
    repo.git(&format!("push {url} main"));
    write(&server, ".env", "secret").await;
    repo.commit(".gitignore", ".env\n");
    repo.git(&format!("push {url} main"));
    repo.commit(".gitignore", "dist\n");
    repo.fails(&format!("push {url} main"), "out of .gitignore");
    server.call("delete", json!({ "project": "p", "path": ".env" })).await;
    repo.git(&format!("push {url} main"));
}
