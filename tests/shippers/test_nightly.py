import gzip
import subprocess

import pytest
from harness import BINARY, PATIENCE, events
from recipes import recipe


class Job:
    """The crontab's command, run as cron runs it: by sh, with only the crontab's environment."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("bin", "clean"):
            (folder / name).mkdir()
        (folder / "bin" / "dedupd").symlink_to(BINARY)
        script = folder / "bin" / "dedupd-nightly"
        script.write_text(recipe("dedupd-nightly", {"/srv/events": folder}))
        script.chmod(0o755)
        variable, entry = recipe("nightly.cron", {"/usr/local/bin": folder / "bin"}).splitlines()
        self.environment = dict([variable.split("=")])
        self.command = entry.split(maxsplit=6)[6]

    def drop(self, day, name, data):
        (self.folder / "incoming" / day).mkdir(parents=True, exist_ok=True)
        (self.folder / "incoming" / day / f"{name}.ndjson.gz").write_bytes(data)

    def run(self, day=""):
        command = ["/bin/sh", "-c", f"{self.command} {day}"]
        return subprocess.run(command, env=self.environment, capture_output=True, timeout=PATIENCE)

    def outputs(self):
        return {path.name: path.read_bytes() for path in (self.folder / "clean").iterdir()}


@pytest.fixture
def job(folder):
    return Job(folder)


def packed(ids):
    return gzip.compress(events(ids))


def test_a_night_drops_what_earlier_nights_had_and_gives_cron_nothing_to_mail(job):
    job.drop("2024-05-01", "a", packed(range(600)))
    job.drop("2024-05-01", "b", packed(range(400, 1000)))
    assert job.run("2024-05-01").returncode == 0

    # Today too, in case midnight passes during the test.
    for when in ("yesterday", "today"):
        day = subprocess.check_output(["date", "-d", when, "+%F"], env={}, text=True).strip()
        job.drop(day, "a", packed(range(900, 1500)))
    result = job.run()
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert [data for _, data in sorted(job.outputs().items())] == [
        events(range(1000)),
        events(range(1000, 1500)),
    ]


def test_a_failed_night_can_be_run_again_and_a_good_one_is_never_replaced(job):
    job.drop("2024-05-01", "a", packed(range(50_000)))
    job.drop("2024-05-01", "b", packed(range(50_000, 60_000))[:-1000])
    result = job.run("2024-05-01")
    assert result.returncode != 0 and b"b.ndjson.gz" in result.stderr
    assert job.outputs() == {}

    job.drop("2024-05-01", "b", packed(range(50_000, 60_000)))
    assert job.run("2024-05-01").returncode == 0
    assert job.run("2024-05-01").returncode != 0
    assert job.outputs() == {"2024-05-01.ndjson": events(range(60_000))}
