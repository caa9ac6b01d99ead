"""Scripts, beside Cloudflare's Code Mode. Both sides run the same code, but for how it reads a file."""

import contextlib
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness import cloudflare, wadi
from harness.client import Client, Reply
from harness.measure import check, interleave
from harness.processes import memory_kb
from harness.table import Row

Task = Callable[[int], tuple[str, object]]
"""From a round's number to a script and its right result."""


@dataclass(frozen=True)
class Side:
    server: wadi.Wadi | cloudflare.Cloudflare
    exec_path: str
    read: str
    """JavaScript for the text of the file at `path`."""

    def write(self, path: str, text: str) -> None:
        if isinstance(self.server, wadi.Wadi):
            self.server.call("write", project="workspace", path=path, content=text)
        else:
            self.server.client.request("PUT", f"/files/{path}", text.encode())

    def send(self, client: Client, script: str) -> None:
        code = f"async () => {{ {script.replace('READ', self.read)} }}"
        client.send("POST", self.exec_path, json.dumps({"code": code}).encode())

    def time(self, script: str, expected: object) -> float:
        self.send(self.server.client, script)
        reply = self.server.client.receive()
        check(result(reply), expected)
        return reply.ms


def result(reply: Reply) -> Any:
    outcome = reply.json()
    check(outcome.get("error"), None)
    return outcome["result"]


@contextlib.contextmanager
def our_side() -> Iterator[Side]:
    with wadi.start() as server:
        read = "(await tools.read({ project: 'workspace', path })).content"
        yield Side(server, "/api/v1/exec", read)


@contextlib.contextmanager
def their_side(with_files: bool = False) -> Iterator[Side]:
    with cloudflare.start() as server:
        yield Side(server, "/workspace/exec" if with_files else "/exec", "(await state.readFile('/' + path))")


def compare(work: str, task: Task, rounds: int, target: float | None, files: dict[str, str]) -> Row:
    with our_side() as ours, their_side(with_files=bool(files)) as theirs:
        for path, text in files.items():
            ours.write(path, text)
            theirs.write(path, text)
        # Worked out beforehand, so that neither side gets a pause to catch up in.
        warm_up = rounds // 10
        tasks = [task(number) for number in range(warm_up + rounds)]
        samples = interleave(rounds, lambda n: ours.time(*tasks[n]), lambda n: theirs.time(*tasks[n]), warm_up)
    return Row(work, "ms", *samples, peer=cloudflare.NAME, target=target)


def fresh() -> Iterator[Row]:
    def task(n: int) -> tuple[str, object]:
        script = f"const items = [{n}, 2, 3].map((n) => n * 7); return {{ sum: items.reduce((a, b) => a + b) }};"
        return script, {"sum": (n + 5) * 7}

    yield compare("A fresh script, over HTTP", task, 1000, 3, {})


def reads() -> Iterator[Row]:
    generator = random.Random(1)
    texts = ["".join(f"{generator.randbytes(30).hex()} = \n" for _ in range(64)) for _ in range(500)]

    def task(n: int) -> tuple[str, object]:
        script = f"""let sum = 0;
            for (let i = 0; i < 100; i++) {{
              const path = `f${{({n} * 37 + i) % {len(texts)}}}.txt`;
              const text = READ;
              sum += text.length + text.charCodeAt(i * 40);
            }}
            return sum;"""
        read = (texts[(n * 37 + i) % len(texts)] for i in range(100))
        return script, sum(len(text) + ord(text[i * 40]) for i, text in enumerate(read))

    files = {f"f{index}.txt": text for index, text in enumerate(texts)}
    yield compare("A script that reads 100 files of 4 KB in turn", task, 200, 2, files)


def waiting() -> Iterator[Row]:
    count, wait_seconds = 500, 5

    def kb_each(start: Callable[[], contextlib.AbstractContextManager[Side]], number: int) -> float:
        with start() as side, contextlib.ExitStack() as stack:
            side.time("return 1", 1)
            before = memory_kb(side.server.pid)
            clients = [stack.enter_context(contextlib.closing(side.server.connect())) for _ in range(count)]
            for index, client in enumerate(clients):
                wait = f"await new Promise((done) => setTimeout(done, {wait_seconds * 1000}))"
                side.send(client, f"const start = Date.now(); {wait}; return [{number + index}, start, Date.now()];")
            time.sleep(wait_seconds - 1.5)
            began, during, ended = time.time() * 1000, memory_kb(side.server.pid), time.time() * 1000
            for index, client in enumerate(clients):
                label, start_ms, end_ms = result(client.receive())
                # Each must have been waiting for all of the time that the measurement took.
                check((label, start_ms < began, ended < end_ms), (number + index, True, True))
            return (during - before) / count

    samples = interleave(2, lambda n: kb_each(our_side, n), lambda n: kb_each(their_side, n))
    yield Row(f"Memory for each of {count} waiting scripts", "KB", *samples, peer=cloudflare.NAME, target=2)


def json_rows() -> Iterator[Row]:
    generator = random.Random(2)
    rows: list[dict[str, Any]] = [
        {"id": index, "customer": f"c{generator.randrange(1000)}", "cents": generator.randrange(10**6), "paid": True}
        for index in range(100_000)
    ]
    # In ten files, because a Workspace without R2 keeps a file in one row.
    files = {f"rows{part}.json": json.dumps(rows[part * 10_000 : (part + 1) * 10_000]) for part in range(10)}
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row["customer"]] += row["cents"]
    by_amount = sorted(rows, key=lambda row: (-row["cents"], row["id"]))

    def task(n: int) -> tuple[str, object]:
        script = f"""let rows = [];
            for (let part = 0; part < 10; part++) {{
              const path = `rows${{part}}.json`;
              rows = rows.concat(JSON.parse(READ));
            }}
            const totals = new Map();
            for (const row of rows) totals.set(row.customer, (totals.get(row.customer) ?? 0) + row.cents);
            rows.sort((a, b) => b.cents - a.cents || a.id - b.id);
            return [totals.get("c{n}"), rows[{n}].id];"""
        return script, [totals[f"c{n}"], by_amount[n]["id"]]

    yield compare("Parse, group and sort 100,000 JSON rows", task, 20, None, files)


ROWS = [fresh, reads, waiting, json_rows]
