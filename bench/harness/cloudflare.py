"""Cloudflare's stack: workerd with Code Mode and a Workspace. peers/cloudflare/worker.js lists the routes."""

import contextlib
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import peers
from harness.client import Client
from harness.processes import free_port, scratch, serving

NAME = "Cloudflare's stack"


class Cloudflare:
    def __init__(self, pid: int, port: int) -> None:
        self.pid, self.port = pid, port
        self.client = self.connect()

    def connect(self) -> Client:
        return Client(self.port)


@cache
def _built() -> Path:
    folder = peers.install("cloudflare")
    (esbuild,) = folder.glob("node_modules/@esbuild/*/bin/esbuild")
    options = ["--bundle", "--format=esm", "--external:cloudflare:*", "--external:node:*", "--log-level=error"]
    subprocess.run([esbuild, "worker.js", *options, "--outfile=bundle.js"], cwd=folder, check=True)
    return folder


def workerd() -> Path:
    """The binary itself, without the Node launcher that npm puts in front of it."""
    (program,) = _built().glob("node_modules/@cloudflare/workerd-*/bin/workerd")
    return program


@contextlib.contextmanager
def start() -> Iterator[Cloudflare]:
    program, port = workerd(), free_port()
    with scratch() as data:
        options = ["--experimental", f"--socket-addr=http=127.0.0.1:{port}", f"--directory-path=disk={data}"]
        with serving([program, "serve", _built() / "config.capnp", *options], port) as pid:
            peer = Cloudflare(pid, port)
            with contextlib.closing(peer.client):
                yield peer
