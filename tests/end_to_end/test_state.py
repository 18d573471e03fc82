import os
import random
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import events, run, wait_for


def test_no_answered_key_is_forgotten_when_the_daemon_is_killed_under_load(serve):
    """KILLS=1000 makes it a long run."""
    chance = random.Random(1)
    daemon = serve("--key", "id", "--capacity", 20_000, "--error-rate", 1e-15)
    answered = []
    for round_number in range(int(os.environ.get("KILLS", 50))):
        starts = [(2 * round_number + side) * 100_000 for side in range(2)]
        data = [events(range(start, start + 30_000)) for start in starts]
        with ThreadPoolExecutor(3) as pool:
            replies = [pool.submit(daemon.verdicts, lines) for lines in data]
            pool.submit(daemon.verdicts, b"save\n" * chance.randrange(3))
            time.sleep(chance.random() * 0.02)
            daemon.kill()
        daemon.start()
        for start, lines, reply in zip(starts, data, replies, strict=True):
            count = 0 if reply.exception() else reply.result().count("new")
            after = daemon.verdicts(b"begin\n" + lines + events(range(start + 30_000, start + 30_100)))[1:]
            assert after[:count] == ["seen"] * count
            assert after[30_000:] == ["new"] * 100
            answered += range(start, start + count, 50)
    assert set(daemon.verdicts(events(answered))) == {"seen"}


@pytest.mark.parametrize("persistence", ["journal", "sync", "snapshot"])
def test_a_stop_keeps_keys_and_a_clear_survives_a_crash(serve, persistence):
    daemon = serve("--persistence", persistence, "--capacity", 100)
    assert daemon.verdicts(b"add a") == ["new"]
    daemon.stop()
    assert "1 keys loaded" in daemon.start().log()
    assert daemon.verdicts(b"check a\nclear default\nadd b\nsave") == ["seen", "ok", "new", "ok"]
    daemon.kill()
    assert daemon.start().verdicts(b"check a\ncheck b") == ["new", "seen"]


def test_state_is_private_and_locked(serve, folder):
    daemon = serve()
    assert {path.stat().st_mode & 0o077 for path in [daemon.state, *daemon.state.rglob("*")]} == {0}
    for command in [("serve", "--listen", f"unix:{folder}/other"), ("reset", "default"), ("pipe",)]:
        result = run(*command, "--state-dir", daemon.state)
        assert (result.returncode, b"locked by another dedupd" in result.stderr) == (74, True)


def test_another_key_needs_a_reset_which_deletes_nothing(serve):
    daemon = serve("--capacity", 100, config="key = id")
    daemon.verdicts(b"add a")
    daemon.stop()
    daemon.configure("key = uid")
    for command in [
        daemon.command()[1:],
        ["check-config", daemon.folder / "dedupd.conf", "--state-dir", daemon.state],
    ]:
        result = run(*command)
        assert (result.returncode, b"dedupd reset default" in result.stderr) == (78, True)
    assert run("reset", "default", "--state-dir", daemon.state).returncode == 0
    assert daemon.start().verdicts(b"add a") == ["new"]
    assert (daemon.state / "default.old-1" / "manifest").exists()


def test_a_damaged_filter_answers_errors_while_the_others_serve(serve):
    daemon = serve("--capacity", 100, config="[filter.b]\ncapacity = 100")
    daemon.verdicts(b"add a\nuse b\nadd a")
    daemon.stop()
    file = next((daemon.state / "default").glob("generation-*"))
    file.write_bytes(damaged := b"\xff" + file.read_bytes()[1:])
    assert daemon.start().verdicts(b"add a\nuse b\nadd a") == ["error storage", "ok", "seen"]
    assert f"{file} is damaged" in daemon.log()
    daemon.stop()
    assert file.read_bytes() == damaged


def check_recovery(daemon, make_room):
    replies = daemon.verdicts(events(range(100_000)))
    refused = [key for key, reply in enumerate(replies) if reply != "new"]
    assert set(replies) == {"new", "error storage"}
    assert daemon.verdicts(events([0])) == ["seen"]
    make_room()
    wait_for(lambda: daemon.stats()["status"] == "ok", "recording to resume")
    assert set(daemon.verdicts(events(refused[:500]))) == {"new"}
    daemon.kill()
    retried = set(refused[500:])
    assert daemon.start().verdicts(b"begin\n" + events(range(100_000)))[1:] == [
        "new" if key in retried else "seen" for key in range(100_000)
    ]


def test_failing_writes_eat_no_retry(serve):
    daemon = serve("--key", "id", "--capacity", "100k", "--error-rate", 1e-15)
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (300_000, limits[1]))
    check_recovery(daemon, lambda: resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits))


def test_on_a_full_disk_the_daemon_stays_up_and_recovers(serve):
    daemon = serve("--key", "id", "--capacity", "100k", "--error-rate", 1e-15)
    daemon.kill()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", daemon.state]).returncode != 0:
        pytest.skip("may not mount a tmpfs")
    try:
        (daemon.state / "filler").write_bytes(b"x" * 3_800_000)
        check_recovery(daemon.start(), (daemon.state / "filler").unlink)
    finally:
        daemon.kill()
        subprocess.run(["umount", daemon.state], check=True)
