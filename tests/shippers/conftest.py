import runpy

import pytest
from harness import ROOT
from loggers import Rsyslog, SyslogNg

# By path, since this file is a `conftest` too.
shared = runpy.run_path(str(ROOT / "tests" / "end_to_end" / "conftest.py"))
folder, serve = shared["folder"], shared["serve"]


@pytest.fixture
def logger(folder):
    """Makes system loggers, each in a folder of its own, and ends them after the test."""
    loggers = []

    def make(name):
        home = folder / f"logger{len(loggers)}"
        home.mkdir()
        loggers.append({"rsyslog": Rsyslog, "syslog-ng": SyslogNg}[name](home))
        return loggers[-1]

    yield make
    for each in loggers:
        each.kill()
