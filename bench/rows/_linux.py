"""A real, large tree: Debian's linux-source, fetched on first use."""

import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from harness.client import Reply
from harness.processes import PEERS
from harness.wadi import Wadi

FOLDER = PEERS / "linux"

# Debian's .gitignore ends by ignoring everything but its packaging, which would leave nothing to search or commit.
_PREPARE = r"""
apt-get download "$(apt-cache depends linux-source | grep -o 'linux-source-[0-9.]*' | head -n 1)"
rm -rf tree && mkdir tree
dpkg-deb --fsys-tarfile linux-source-*.deb | tar -xO --wildcards '*.tar.xz' | tar -xJ -C tree --strip-components=1
rm linux-source-*.deb
sed -i '\|^/\*$|d' tree/.gitignore
tar -c -C tree . | gzip > partial && mv partial tree.tar.gz
"""


@cache
def archive() -> Path:
    """The tree as a tar.gz, with no wrapping folder."""
    if not (FOLDER / "tree.tar.gz").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["bash", "-euo", "pipefail", "-c", _PREPARE], cwd=FOLDER, check=True, stdout=sys.stderr)
    return FOLDER / "tree.tar.gz"


def tree() -> Path:
    """The tree on disk. Don't change it."""
    return archive().parent / "tree"


def import_into(server: Wadi, project: str) -> Reply:
    server.call("create_project", name=project)
    return server.client.request("POST", f"/api/v1/projects/{project}/import", archive().read_bytes())


def wait_for_index(server: Wadi, project: str) -> dict[str, Any]:
    """Returns the project's usage, once no indexing competes with a measurement."""
    while (usage := server.call("workspace_info", project=project).json()["projects"][0])["indexing"]:
        time.sleep(0.1)
    return dict(usage)
