"""History, beside stock git. BENCH_REPOSITORY names the repository to push and clone; by default it is this one."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import wadi
from harness.measure import check, interleave, timed
from harness.processes import BENCH, free_port, scratch, serving
from harness.table import Row
from rows import _linux

SETTINGS = ["user.name=bench", "user.email=bench@example.test", "gc.auto=0", "maintenance.auto=false"]
ROUNDS = 3


def git(folder: Path, *arguments: str | Path) -> str:
    options = [word for setting in SETTINGS for word in ("-c", setting)]
    return subprocess.check_output(["git", *options, *arguments], cwd=folder, text=True).strip()


def address(server: wadi.Wadi, project: str) -> str:
    return f"http://git:{server.token}@127.0.0.1:{server.port}/git/{project}.git"


def commit() -> Iterator[Row]:
    """Only the commit is timed. At the end, both sides must have the same tree."""
    with wadi.start() as server, scratch() as folder:
        subprocess.run(["cp", "-al", _linux.tree(), folder / "tree"], check=True)
        tree = folder / "tree"
        git(tree, "init", "-q")
        git(tree, "-c", "core.compression=0", "add", "-A")
        git(tree, "commit", "-qm", "Import")
        _linux.import_into(server, "linux")
        server.call("commit", project="linux", message="Import")
        _linux.wait_for_index(server, "linux")
        tracked = git(tree, "ls-files", "*.c").splitlines()

        def change(number: int) -> tuple[str, str]:
            return tracked[number * 997 % len(tracked)], f"/* Round {number} */\n"

        def ours(number: int) -> float:
            path, content = change(number)
            server.call("write", project="linux", path=path, content=content)
            reply = server.call("commit", project="linux", message="Change")
            check(reply.json()["created"], True)
            return reply.ms

        def theirs(number: int) -> float:
            path, content = change(number)
            (tree / path).unlink()  # It is a hard link to the tree that other rows use.
            (tree / path).write_text(content)
            return timed(lambda: git(tree, "commit", "-aqm", "Change"))[0]

        samples = interleave(20, ours, theirs, warm_up=2)
        git(tree, "fetch", "-q", "--depth=1", address(server, "linux"), "main")
        check(git(tree, "rev-parse", "FETCH_HEAD^{tree}"), git(tree, "rev-parse", "HEAD^{tree}"))
    yield Row("Commit one changed file in Linux", "ms", *samples, peer="`git commit -a`", target=5)


def transfer() -> Iterator[Row]:
    """The peer is `git daemon`, set to do what Wadi does: check the objects, and update the files."""
    source, port = Path(os.environ.get("BENCH_REPOSITORY", BENCH.parent)), free_port()
    head = git(source, "rev-parse", "HEAD")
    commits = int(git(source, "rev-list", "--count", "HEAD"))
    with wadi.start() as server, scratch() as folder:
        program = Path(git(folder, "--exec-path"), "git-daemon")
        daemon = ["--export-all", "--enable=receive-pack", "--listen=127.0.0.1", "--log-destination=none"]
        with serving([program, *daemon, f"--port={port}", f"--base-path={folder}"], port):
            for number in range(ROUNDS):
                server.call("create_project", name=f"p{number}")
                git(folder, "init", "-qb", "main", f"p{number}")
                git(folder / f"p{number}", "config", "receive.denyCurrentBranch", "updateInstead")
                git(folder / f"p{number}", "config", "receive.fsckObjects", "true")
                git(folder / f"p{number}", "config", "receive.fsck.zeroPaddedFilemode", "ignore")
                git(folder / f"p{number}", "config", "receive.autoGc", "false")

            def push(url: str) -> float:
                return timed(lambda: git(source, "push", "-q", url, "HEAD:refs/heads/main"))[0]

            def clone(url: str, *options: str) -> float:
                ms, _ = timed(lambda: git(folder, "clone", "-q", "--bare", *options, url, "clone"))
                check(git(folder / "clone", "rev-parse", "HEAD"), head)
                git(folder / "clone", "fsck", "--connectivity-only", "--no-progress")
                shutil.rmtree(folder / "clone")
                return ms

            def row(work: str, run: Callable[[str], float]) -> Row:
                samples = interleave(
                    ROUNDS, lambda n: run(address(server, f"p{n}")), lambda n: run(f"git://127.0.0.1:{port}/p{n}")
                )
                return Row(f"{work} ({commits:,} commits)", "ms", *samples, peer="`git daemon`")

            yield row("Push a history", push)
            yield row("Clone it", clone)
            yield row("Clone it with `--depth 1`", lambda url: clone(url, "--depth=1"))


ROWS = [commit, transfer]
