import shutil
import tempfile
from pathlib import Path

import pytest
from harness import Daemon, Receiver


@pytest.fixture
def folder():
    """pytest's own folders have names too long for a Unix socket."""
    path = Path(tempfile.mkdtemp(prefix="dedupd-"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def serve(folder):
    """Starts daemons. One that has died by itself, as after a sanitizer's report, fails the test."""
    daemons = []

    def start(*flags, config=None, **options):
        home = folder / str(len(daemons))
        home.mkdir()
        daemons.append(Daemon(home, *flags, config=config))
        return daemons[-1].start(**options)

    yield start
    for daemon in daemons:
        daemon.kill()
    for daemon in daemons:
        assert daemon.process.returncode in (0, -9), daemon.log()


@pytest.fixture
def receive():
    receivers = []

    def make(*arguments, **options):
        receivers.append(Receiver(*arguments, **options))
        return receivers[-1]

    yield make
    for receiver in receivers:
        receiver.stop()
