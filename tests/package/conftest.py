"""Borrows the end-to-end tests' fixtures, whose file cannot be imported under a name that this one has."""

import runpy

from harness import ROOT

_fixtures = runpy.run_path(str(ROOT / "tests/end_to_end/conftest.py"))
folder, serve, receive = (_fixtures[name] for name in ("folder", "serve", "receive"))
