"""Files: small reads and writes beside Cloudflare's Workspace, and a large tree beside ripgrep and git."""

import contextlib
import random
import select
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence

from harness import cloudflare, wadi
from harness.client import Client
from harness.measure import check, interleave, timed
from harness.processes import scratch
from harness.table import Row
from rows import _linux

CLIENTS = 16
PATHS = 1000
OUR_FILES = "/api/v1/projects/workspace/files"

RARE_WORDS = [
    "tcp_rack_reo_timeout",
    "ext4_mb_regular_allocator",
    "hrtimer_forward_now",
    "kvm_mmu_zap_all_fast",
    "btrfs_orphan_cleanup",
    "xfs_alloc_ag_vextent_near",
    "wake_up_new_task",
    "pegasus_get_drvinfo",
    "Torvalds, 1991",
]
COMMON_WORDS = ["kmalloc", "mutex_lock", "printk", "spin_lock", "kfree", "EXPORT_SYMBOL", "dev_err"]
"""Each is in thousands of files. All of the matching lines are returned."""
UBIQUITOUS_WORDS = ["static", "return", "struct", "include", "void"]
"""Each is in most files, so the index can do little."""
REGEXES = [r"[A-Z]{14}\d{3}", r"\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}", r"\b[a-z]{24,}\b", r"[a-z]{12}[A-Z][a-z]{9}", r"\d{21}"]
GLOBS = ["*.rs", "*.dtsi", "Kconfig*", "drivers/net/**/*.h", "*_test.c", "*.{py,sh}", "**/mm/*.c"]


def text_of(number: int) -> bytes:
    return f"{number:063}\n".encode() + random.Random(number % PATHS).randbytes(2016).hex().encode()


def per_second(clients: Sequence[Client], requests: Sequence[tuple[str, str, bytes]], expected: Sequence[bytes]) -> float:
    """Keeps every client busy until all the requests are answered."""
    waiting, replies, poller = {}, {}, select.epoll()
    unsent = iter(enumerate(requests))

    def send(client: Client) -> None:
        if upcoming := next(unsent, None):
            waiting[client.socket.fileno()] = client, upcoming[0]
            client.send(*upcoming[1])

    started = time.perf_counter()
    with poller:
        for client in clients:
            poller.register(client.socket, select.EPOLLIN)
            send(client)
        while waiting:
            for descriptor, _ in poller.poll():
                client, position = waiting.pop(descriptor)
                replies[position] = client.receive().body
                send(client)
    seconds = time.perf_counter() - started
    check([replies[position] for position in range(len(expected))], list(expected))
    return len(requests) / seconds


def small_files() -> Iterator[Row]:
    rounds = 9
    with wadi.start() as ours, cloudflare.start() as theirs, contextlib.ExitStack() as stack:

        def side(connect: Callable[[], Client], prefix: str) -> tuple[Callable[[int], float], Callable[[int], float]]:
            clients = [stack.enter_context(contextlib.closing(connect())) for _ in range(CLIENTS)]

            def write(number: int) -> float:
                puts = [("PUT", f"{prefix}/d{n % 20}/f{n}", text_of(number * PATHS + n)) for n in range(PATHS)]
                return per_second(clients, puts, [])

            def read(number: int) -> float:
                order = random.Random(number).choices(range(PATHS), k=2000)
                gets = [("GET", f"{prefix}/d{n % 20}/f{n}", b"") for n in order]
                return per_second(clients, gets, [text_of(rounds * PATHS + n) for n in order])

            return write, read

        (our_write, our_read), (their_write, their_read) = side(ours.connect, OUR_FILES), side(theirs.connect, "/files")
        writes = interleave(rounds, our_write, their_write, warm_up=1)
        _linux.wait_for_index(ours, "workspace")
        reads = interleave(rounds, our_read, their_read, warm_up=1)
    for work, samples in (("Read", reads), ("Durable write of", writes)):
        yield Row(f"{work} 4 KB, {CLIENTS} clients", "/s", *samples, cloudflare.NAME, target=2, more_is_better=True)


def against_ripgrep(
    work: str, inputs: Sequence[str], ours: Callable[[str], tuple[float, list[str]]], flags: list[str], target: float | None
) -> Row:
    """`ours` gives its time, and the lines that ripgrep should print, as far as their second colon."""
    command = ["rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-global", *flags]
    results: dict[tuple[bool, int], list[str]] = {}

    def our_side(number: int) -> float:
        ms, results[True, number] = ours(inputs[number % len(inputs)])
        return ms

    def their_side(number: int) -> float:
        arguments = [*command, inputs[number % len(inputs)]]
        ms, printed = timed(lambda: subprocess.check_output(arguments, cwd=_linux.tree(), stdin=subprocess.DEVNULL))
        results[False, number] = [b":".join(line.split(b":")[:2]).decode() for line in printed.split(b"\n")[:-1]]
        return ms

    samples = interleave(len(inputs), our_side, their_side, warm_up=1)
    for number in range(len(inputs)):
        differing = set(results[True, number]) ^ set(results[False, number])
        # `find` lists symbolic links, and ripgrep doesn't.
        check([line for line in differing if not (_linux.tree() / line).is_symlink()], [])
    return Row(work, "ms", *samples, peer="ripgrep", target=target)


def search() -> Iterator[Row]:
    with wadi.start() as server:
        _linux.import_into(server, "linux")
        ms, usage = timed(lambda: _linux.wait_for_index(server, "linux"))
        tree = f"{usage['files']:,} files, {usage['file_bytes'] / 1e6:,.0f} MB"
        yield Row(f"Build the search index of Linux ({tree})", "s", [ms / 1000])
        yield Row("The size of that index", "MB", [usage["index_bytes"] / 1e6])

        def asking(method: str, field: str, line: Callable[[dict[str, object]], str], **options: str) -> Callable[[str], tuple[float, list[str]]]:
            def ask(pattern: str) -> tuple[float, list[str]]:
                reply = server.call(method, project="linux", pattern=pattern, limit=10**6, **options)
                found = reply.json()
                check(found["truncated"], False)
                return reply.ms, [line(each) for each in found[field]]

            return ask

        lines = asking("grep", "matches", lambda hit: f"{hit['path']}:{hit['line']}")
        counts = asking("grep", "counts", lambda hit: f"{hit['path']}:{hit['count']}", mode="count")
        yield against_ripgrep("`grep` for a rare word", RARE_WORDS, lines, ["-n"], 10)
        yield against_ripgrep("`grep` for a common word, every match", COMMON_WORDS, lines, ["-n"], 2)
        yield against_ripgrep("`grep` to count a word that most files have", UBIQUITOUS_WORDS, counts, ["-c"], None)
        yield against_ripgrep("`grep` for a regex with no literal", REGEXES, lines, ["-n"], 1)
        yield against_ripgrep("`find` by glob", GLOBS, asking("find", "paths", str), ["--files", "--no-ignore", "-g"], 2)


def import_tree() -> Iterator[Row]:
    """One round, since git takes most of a minute. Both sides must end with the same paths."""
    listings = []

    def ours(_: int) -> float:
        with wadi.start() as server:
            ms = _linux.import_into(server, "linux").ms + server.call("commit", project="linux", message="Import").ms
            paths = server.call("find", project="linux", pattern="**/*", limit=10**6).json()["paths"]
            listings.append(set(paths))
        return ms / 1000

    def theirs(_: int) -> float:
        git = "git -c user.name=bench -c user.email=bench@example.test -c gc.auto=0 -c maintenance.auto=false"
        script = f'tar -xzf "$0" && git init -q && git add -Af && {git} commit -qm Import'
        with scratch() as folder:
            ms, _done = timed(lambda: subprocess.run(["sh", "-c", script, _linux.archive()], cwd=folder, check=True))
            listings.append(set(subprocess.check_output(["git", "ls-files", "-z"], cwd=folder, text=True).split("\0")[:-1]))
        return ms / 1000

    samples = interleave(1, ours, theirs)
    check(listings[0] ^ listings[1], set())
    yield Row("Import and commit Linux", "s", *samples, peer="untar, `git add`, `git commit`", target=2)


ROWS = [small_files, search, import_tree]
