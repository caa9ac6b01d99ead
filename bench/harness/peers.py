"""Installs peers from npm, at the versions in their package.json."""

import shutil
import subprocess
import sys
from pathlib import Path

from harness.processes import BENCH, PEERS


def install(name: str) -> Path:
    """Copies bench/peers/NAME into the ignored folder, with its packages, and returns the copy."""
    folder = PEERS / name
    shutil.copytree(BENCH / "peers" / name, folder, dirs_exist_ok=True)
    wanted, installed = folder / "package.json", folder / "node_modules" / ".installed.json"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
        shutil.copy(wanted, installed)
    return folder
