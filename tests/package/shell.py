"""Runs the tools that operators run."""

import os
import subprocess
from pathlib import Path

from harness import ROOT

BUILD = Path(os.environ.get("BUILD_DIR", ROOT / "build"))


def attempt(*command, **options):
    options.setdefault("input", "")
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1200, **options)


def output(*command, **options):
    """The output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout.strip()
