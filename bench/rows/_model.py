"""An instant model that speaks Chat Completions: `python _model.py PORT`. It never parses a request, to stay instant.

A user's message says what it does:

    [[read N]]    Reads STEPS files in turn, from file N on, and checks each result. Then says "Done".
    [[time]]      Says when the request arrived, by the system's monotonic clock.
    [[stream N]]  Says N, and then counts, DELTAS_A_SECOND, until `POST /finish`. That answers how many were counting.

`GET /first` gives the first request that offered tools.
"""

import asyncio
import json
import re
import sys
import time
from typing import ClassVar, cast

STEPS = 50
FILES = 500
DELTAS_A_SECOND = 10
REMARK = "That file looks fine to me, so I will go on and read the next one in the folder before I change anything."
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
ORDER = re.compile(rb"\[\[(\w+) ?(\d*)\]\]")
RESULT = re.compile(rb'"tool_call_id":"f(\d+)s(\d+)')


def event(delta: object, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    chunk = {"id": "reply", "object": "chat.completion.chunk", "created": 0, "model": "instant", "choices": [choice]}
    return http_chunk(f"data: {json.dumps(chunk)}\n\n".encode())


def http_chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def ending(finish: str) -> bytes:
    return event({}, finish) + http_chunk(b"data: [DONE]\n\n") + http_chunk(b"")


WORDS = b"".join(event({"content": f"{word} "}) for word in REMARK.split())
STOP, CALLED = ending("stop"), ending("tool_calls")


def say(text: str) -> bytes:
    return HEAD + event({"role": "assistant", "content": text}) + STOP


def read(file: int, step: int) -> bytes:
    if step == STEPS:
        return say("Done")
    arguments = json.dumps({"project": "workspace", "path": f"f{file % FILES}.txt"})
    call = {"index": 0, "id": f"f{file}s{step}", "type": "function", "function": {"name": "read", "arguments": ""}}
    pieces = [{"index": 0, "function": {"arguments": arguments[at : at + 12]}} for at in range(0, len(arguments), 12)]
    return HEAD + WORDS + b"".join(event({"tool_calls": [piece]}) for piece in [call, *pieces]) + CALLED


class Connection(asyncio.Protocol):
    first = b""
    counting: ClassVar[dict["Connection", int]] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport, self.buffer = cast(asyncio.Transport, transport), bytearray()

    def connection_lost(self, exc: Exception | None) -> None:
        self.counting.pop(self, None)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        start = self.buffer.find(b"\r\n\r\n") + 4
        length = re.search(rb"content-length: *(\d+)", self.buffer[:start], re.IGNORECASE)
        if length and len(self.buffer) - start >= int(length[1]):
            request, self.buffer = bytes(self.buffer), bytearray()
            self.transport.write(self.answer(request, start))

    def answer(self, request: bytes, start: int) -> bytes:
        if request.startswith((b"GET /first", b"POST /finish")):
            body = self.first if request.startswith(b"GET") else b"%d" % self.finish()
            return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        arrived = time.monotonic()
        if b'"tools":' not in request:
            return say("A summary of the files that were read.")
        Connection.first = self.first or request[start:]
        result_at = request.rfind(b'"tool_call_id":')
        order = ORDER.search(request, max(result_at, request.rfind(b"[[", max(result_at, 0)), 0))
        if order is None:
            result = RESULT.match(request, result_at)
            assert result
            file, step = int(result[1]), int(result[2])
            shown = request.rfind(b"end of file %d." % (file % FILES)) > request.rfind(b'"role":"assistant"')
            return read(file + 1, step + 1) if shown else say(f"The result for file {file} is wrong")
        if order[1] == b"read":
            return read(int(order[2]), 0)
        if order[1] == b"time":
            return say(str(arrived))
        self.counting[self] = 0
        asyncio.get_running_loop().call_later(1 / DELTAS_A_SECOND, self.count)
        return HEAD + event({"role": "assistant", "content": order[2].decode()})

    def count(self) -> None:
        if self in self.counting:
            self.transport.write(event({"content": f" {self.counting[self]}"}))
            self.counting[self] += 1
            asyncio.get_running_loop().call_later(1 / DELTAS_A_SECOND, self.count)

    def finish(self) -> int:
        streams = len(self.counting)
        while self.counting:
            connection, count = self.counting.popitem()
            connection.transport.write(event({"content": f" {count}."}) + STOP)
        return streams


async def main(port: int) -> None:
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
