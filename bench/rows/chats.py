"""Chats, against the instant model of _model.py. A chat is followed over its event stream, as the web page does."""

import contextlib
import json
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness import cloudflare, peers, wadi
from harness.client import Client
from harness.measure import check, interleave, timed
from harness.processes import free_port, memory_kb, serving
from harness.table import Row
from rows import _model

PI = "pi-agent-core"
# Wadi keeps at most 256 idle actors awake, for 30 s. Making more chats than that puts all earlier ones to sleep.
AWAKE_AT_MOST, IDLE_SECONDS = 256, 30

Event = dict[str, Any]


class Follower:
    """A chat's event stream. What it hasn't read yet waits in the socket, at no cost to the measurement."""

    def __init__(self, server: wadi.Wadi, chat: str, after: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=120)
        self.received = bytearray()
        # HTTP/1.0 has no chunks to undo.
        head = f"GET /api/v1/chats/{chat}/events?after={after} HTTP/1.0\r\nHost: 127.0.0.1:{server.port}\r\n"
        self.socket.sendall(f"{head}Authorization: Bearer {server.token}\r\n\r\n".encode())

    def wait_for(self, text: bytes) -> None:
        searched = 0
        while self.received.find(text, searched) < 0:
            searched = max(len(self.received) - len(text), 0)
            more = self.socket.recv(1 << 20)
            check(bool(more), True)
            self.received += more

    def wait_for_end(self) -> "Follower":
        self.wait_for(b'"status":"idle"')
        self.socket.close()
        return self

    def events(self, kind: str) -> list[Event]:
        lines = self.received.split(b"\n")[:-1]
        events = (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))
        return [event for event in events if event["type"] == kind]

    def answer(self) -> str:
        check(self.events("error") + self.events("retry"), [])
        return str(self.events("assistant_message")[-1]["text"])


@dataclass(frozen=True)
class Rig:
    server: wadi.Wadi
    model_port: int

    def create(self) -> str:
        return str(self.server.client.post("/api/v1/chats", {}).json()["id"])

    def send(self, chat: str, text: str) -> Follower:
        after = self.server.client.post(f"/api/v1/chats/{chat}/messages", {"text": text}).json()["after"]
        return Follower(self.server, chat, after)

    def wake_ms(self, chat: str) -> float:
        """From sending a message until the model has the request."""
        sent = time.monotonic()
        return (float(self.send(chat, "[[time]]").wait_for_end().answer()) - sent) * 1000

    def ask_model(self, method: str, path: str) -> Any:
        with contextlib.closing(Client(self.model_port)) as client:
            return client.request(method, path).json()

    def write_files(self, lines: int) -> dict[str, str]:
        """Each line has 64 bytes."""
        generator, files = random.Random(1), {}
        for number in range(_model.FILES):
            text = "".join(f'{generator.randbytes(29).hex()} = ""\n' for _ in range(lines))
            files[f"f{number}.txt"] = f"{text}end of file {number}."
        for path, content in files.items():
            self.server.call("write", project="workspace", path=path, content=content)
        return files


@contextlib.contextmanager
def start() -> Iterator[Rig]:
    port = free_port()
    env = {"WADI_MODEL": "openai-compatible/instant", "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1"}
    with serving([sys.executable, _model.__file__, str(port)], port), wadi.start(env) as server:
        rig = Rig(server, port)
        rig.wake_ms(rig.create())
        yield rig


@contextlib.contextmanager
def start_pi(rig: Rig, files: dict[str, str]) -> Iterator[tuple[int, Client]]:
    """pi gets the same prompt and tools as Wadi sends."""
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    if int(version[1:].partition(".")[0]) < 22:
        raise RuntimeError(f"{PI} needs Node 22 or later on the PATH, and this is {version}")
    first, port = rig.ask_model("GET", "/first"), free_port()
    script = peers.install("pi") / "server.js"
    with serving(["node", script, str(port)], port) as pid, contextlib.closing(Client(port)) as client:
        prompt = {"system": first["messages"][0]["content"], "tools": [tool["function"] for tool in first["tools"]]}
        client.post("/setup", {"baseUrl": f"http://127.0.0.1:{rig.model_port}/v1", "files": files, **prompt})
        yield pid, client


def cpu_clock_ms(pid: int) -> float:
    """One process's CPU time, finer than the ticks of /proc. The clock is what clock_getcpuclockid(3) gives."""
    return time.clock_gettime(~pid << 3 | 2) * 1000


def turn() -> Iterator[Row]:
    rounds, warm_up = 30, 10
    with start() as rig, start_pi(rig, rig.write_files(64)) as (pi_pid, pi):
        # Read as each turn starts, so that a turn also pays for what it leaves to be done after its end.
        clocks: tuple[list[float], list[float]] = ([], [])

        def ours(number: int) -> float:
            clocks[0].append(cpu_clock_ms(rig.server.pid))
            ms, follower = timed(lambda: rig.send(rig.create(), f"[[read {number * 37}]]").wait_for_end())
            check((follower.answer(), len(follower.events("tool_result"))), ("Done", _model.STEPS))
            return ms

        def theirs(number: int) -> float:
            clocks[1].append(cpu_clock_ms(pi_pid))
            reply = pi.post("/turn", {"text": f"[[read {number * 37}]]"})
            check(reply.json(), {"text": "Done", "results": _model.STEPS})
            return reply.ms

        times = interleave(rounds, ours, theirs, warm_up)
    our_cpu, their_cpu = ([b - a for a, b in zip(c[warm_up:], c[warm_up + 1 :], strict=False)] for c in clocks)
    work = f"A turn of {_model.STEPS} steps that each read 4 KB"
    yield Row(f"{work}: CPU time", "ms", our_cpu, their_cpu, peer=PI, target=2)
    yield Row(f"{work}: time", "ms", *times, peer=PI, target=1)


def create() -> Iterator[Row]:
    with start() as rig, cloudflare.start() as peer:
        chats: list[str] = []

        def ours(_: int) -> float:
            reply = rig.server.client.post("/api/v1/chats", {})
            chats.append(reply.json()["id"])
            return reply.ms

        def theirs(number: int) -> float:
            return peer.client.request("POST", f"/objects/n{number}", b"%d" % number).ms

        samples = interleave(300, ours, theirs, 30)
        for number, chat in enumerate(chats):
            check(rig.server.client.request("GET", f"/api/v1/chats/{chat}").json()["id"], chat)
            check(peer.client.request("GET", f"/objects/n{number}").json(), number)
    yield Row("Create an actor and store its first write", "ms", *samples, peer="A Durable Object", target=1)


def awake() -> Iterator[Row]:
    count = 200

    def kb_each() -> float:
        with start() as rig:
            before, started = memory_kb(rig.server.pid), time.monotonic()
            for _ in range(count):
                rig.wake_ms(rig.create())
            after = memory_kb(rig.server.pid)
            check(time.monotonic() - started < IDLE_SECONDS, True)
            return (after - before) / count

    yield Row("Memory for an awake chat, after a turn", "KB", [kb_each() for _ in range(3)], bound=230)


def dormant() -> Iterator[Row]:
    """Takes minutes, and several GB of disk."""
    count = 100_000
    with start() as rig, contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(rig.server.connect())) for _ in range(20)]
        used = []
        for _ in range(count // len(clients)):
            for client in clients:
                client.send("POST", "/api/v1/chats", b"{}")
            made = [client.receive().json()["id"] for client in clients]
            used.append(made[0])
            rig.wake_ms(used[-1])
        time.sleep(IDLE_SECONDS + 10)
        megabytes = memory_kb(rig.server.pid) / 1024
        with contextlib.closing(rig.server.connect()) as client:
            check(client.request("GET", f"/api/v1/chats/{used[0]}").json()["title"], "[[time]]")
    yield Row(f"The server with {count:,} dormant chats, 1 in 20 with a turn", "MB", [megabytes], bound=100)


def crowd() -> Iterator[Row]:
    count, probes = 1000, 60
    with start() as rig:
        sleepers = [rig.create() for _ in range(2 * probes)]
        chats = [rig.create() for _ in range(count)]

        def wakes(chats: list[str]) -> Iterator[float]:
            for chat in chats:
                time.sleep(0.03)
                yield rig.wake_ms(chat)

        alone = list(wakes(sleepers[:probes]))
        followers = [rig.send(chat, f"[[stream {number}]]") for number, chat in enumerate(chats)]
        for follower in followers:
            follower.wait_for(b'"text_delta"')
        crowded = list(wakes(sleepers[probes:]))
        megabytes = memory_kb(rig.server.pid) / 1024
        check(rig.ask_model("POST", "/finish"), count)
        dropped = sum(not is_whole(follower.wait_for_end(), number) for number, follower in enumerate(followers))
    work = f"{count:,} followed chats that stream {_model.DELTAS_A_SECOND} deltas a second"
    yield Row(f"{work}: those dropped or garbled", "chats", [dropped], bound=0)
    yield Row(f"{work}: waking one more, to its model request", "ms", crowded, alone, "With none", target=0.334)
    yield Row(f"{work}: the server's memory", "MB", [megabytes])


def is_whole(follower: Follower, number: int) -> bool:
    answer = follower.answer()
    expected = " ".join(map(str, [number, *range(len(answer.split()) - 1)])) + "."
    return answer == expected and answer.startswith("".join(event["text"] for event in follower.events("text_delta")))


def long() -> Iterator[Row]:
    with start() as rig:
        rig.write_files(4)

        def chat_of(messages: int) -> str:
            chat = rig.create()
            for number in range(messages // (2 * _model.STEPS)):
                check(rig.send(chat, f"[[read {number * _model.STEPS}]]").wait_for_end().answer(), "Done")
            return chat

        def open_and_wake(chat: str) -> float:
            for _ in range(AWAKE_AT_MOST + 10):
                rig.create()
            time.sleep(0.2)
            state = rig.server.client.request("GET", f"/api/v1/chats/{chat}")
            history = rig.server.client.request("GET", f"/api/v1/chats/{chat}/history")
            ms = state.ms + history.ms + rig.wake_ms(chat)
            check(len(history.json()["events"]) >= 200, True)
            return ms

        # The page shows 200 messages at first, so both have a full page.
        long_chat, short_chat = chat_of(10_000), chat_of(200)
        samples = interleave(9, lambda _: open_and_wake(long_chat), lambda _: open_and_wake(short_chat))
    work = "Open a dormant chat of 10,000 messages, and reach its next model request"
    yield Row(work, "ms", *samples, peer="One of 200", target=0.67)


ROWS = [turn, create, awake, crowd, long, dormant]
