"""A keep-alive HTTP/1.1 client that does almost nothing, because `http.client` costs as much as a fast request."""

import json
import socket
import time
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reply:
    body: bytes
    ms: float
    """From just before the request was sent until its reply had been read."""

    def json(self) -> Any:
        return json.loads(self.body)


class Client:
    """One connection to a server on loopback. A reply that isn't 2xx raises."""

    def __init__(self, port: int, headers: dict[str, str] | None = None) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        headers = {"Host": f"127.0.0.1:{port}", "Content-Type": "application/json", **(headers or {})}
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._reader = self.socket.makefile("rb")
        self._sent_at = 0.0

    def request(self, method: str, path: str, body: bytes = b"") -> Reply:
        self.send(method, path, body)
        return self.receive()

    def post(self, path: str, value: object) -> Reply:
        return self.request("POST", path, json.dumps(value).encode())

    def send(self, method: str, path: str, body: bytes = b"") -> None:
        """With `receive`, lets one thread keep many connections busy."""
        message = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n".encode() + body
        self._sent_at = time.perf_counter()
        self.socket.sendall(message)

    def receive(self) -> Reply:
        status = self._reader.readline()
        length, chunked = 0, False
        while len(line := self._reader.readline().lower()) > 2:
            if line.startswith(b"content-length:"):
                length = int(line[15:])
            elif line.startswith(b"transfer-encoding:"):
                chunked = True
        body = self._read_chunks() if chunked else self._reader.read(length)
        ms = (time.perf_counter() - self._sent_at) * 1000
        if not status.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(f"{status.decode().strip() or 'the server hung up'}: {body[:500]!r}")
        return Reply(body, ms)

    def _read_chunks(self) -> bytes:
        chunks = []
        while size := int(self._reader.readline(), 16):
            chunks.append(self._reader.read(size))
            self._reader.readline()
        self._reader.readline()
        return b"".join(chunks)

    def close(self) -> None:
        self._reader.close()
        self.socket.close()
