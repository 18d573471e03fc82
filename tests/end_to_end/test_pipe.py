import gzip
import os
import pty
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BINARY, events, ids_in, run, wait_for


@pytest.fixture(params=["state-dir", "connect"])
def memory(request, folder, serve):
    """The flags of each way to remember keys between runs."""
    if request.param == "connect":
        return ["--connect", serve("--key", "id").address]
    return ["--key", "id", "--state-dir", str(folder / "state"), "--capacity", "1000"]


def follow(*flags, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.Popen([BINARY, "pipe", *flags], stdin=subprocess.PIPE, bufsize=0, **options)


@pytest.mark.parametrize("threads", [1, 4])
def test_files_stdin_and_gzip_come_out_in_order_without_repeats(folder, threads):
    (folder / "a").write_bytes(b"\xef\xbb\xbf" + events(range(50_000), 50)[:-1])
    (folder / "b.gz").write_bytes(gzip.compress(events(range(40_000, 90_000), 50)))
    result = run(
        "pipe", "--threads", threads, folder / "a", "-", folder / "b.gz", data=events([0, 50_000], 50)
    )
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout == events(range(90_000), 50)


def test_each_form_of_output(folder):
    data = b"b\r\na\n\nb\n\xff\n\xff"
    text = ("pipe", "--input", "text")
    assert run(*text, "--seen-to", f"file:{folder}/seen", data=data).stdout == b"b\r\na\n\xff\n"
    assert (folder / "seen").read_bytes() == run(*text, "--emit", "seen", data=data).stdout == b"b\n\xff\n"
    assert run(*text, "--emit", "verdicts", data=data).stdout == b"new\nnew\nseen\nnew\nseen\n"
    assert (
        run("pipe", "--emit", "tagged", data=b"{}\n{}").stdout == b'{"duplicate":false}\n{"duplicate":true}\n'
    )


def test_unjudged_lines_pass_and_are_reported(folder):
    data = events([1]) + b"\n{bad\n" + b"y" * 600_000 + b"\n" + b"{}\n" * 10
    (folder / "in").write_bytes(data)
    result = run("pipe", "--key", "id", "--max-line", 100, folder / "in")
    assert (result.returncode, result.stdout) == (0, data.replace(b"\n\n", b"\n"))
    report = result.stderr.decode()
    for part in [
        "in:3: error json",
        "in:4: error length",
        "in:5: error key",
        "lack the key 'id'",
        "1 new, 0 seen, 12 unjudged",
    ]:
        assert part in report
    assert report.count(": error ") == 5


def test_output_is_prompt_and_remembered_as_it_is_written(memory):
    with follow(*memory) as process:
        for key in range(3):
            process.stdin.write(events([key, 0]))
            assert process.stdout.readline() == events([key])
        process.kill()
    assert ids_in(run("pipe", *memory, data=events([0, 1, 3])).stdout) == [3]


def test_a_dry_run_remembers_nothing(memory):
    assert ids_in(run("pipe", *memory, data=events([1])).stdout) == [1]
    for _ in range(2):
        assert ids_in(run("pipe", *memory, "--dry-run", data=events([1, 2, 2])).stdout) == [2]


def test_a_failed_run_on_files_changes_nothing(memory, folder):
    data = events(range(60_000), 50)
    (folder / "in").write_bytes(data)
    (folder / "cut.gz").write_bytes(gzip.compress(data)[:-100])
    with open("/dev/full", "wb") as full:
        assert run("pipe", *memory, folder / "in", stdout=full).returncode == 74
    assert run("pipe", *memory, folder / "in", folder / "cut.gz").returncode == 65
    assert run("pipe", *memory, folder / "in", folder / "missing").returncode == 66
    with follow(*memory, str(folder / "in"), stderr=subprocess.PIPE) as head:
        for _ in range(8):
            head.stdout.read(50_000)
        head.stdout.close()
        assert (head.wait(), head.stderr.read()) == (-signal.SIGPIPE, b"")
    assert run("pipe", *memory, folder / "in").stdout == data
    assert run("pipe", *memory, folder / "in").stdout == b""


def test_a_failed_write_ends_a_stream_at_once_and_eats_no_retry(memory):
    with open("/dev/full", "wb") as full, follow(*memory, stdout=full) as process:
        process.stdin.write(events([1]))
        assert process.wait(60) == 74
    assert ids_in(run("pipe", *memory, data=events([1])).stdout) == [1]


@pytest.mark.skipif(os.environ.get("DEDUPD_SANITIZE") == "thread", reason="it holds signals back inside TBB")
def test_an_output_file_is_whole_or_absent_and_never_replaced(memory, folder):
    (folder / "out").mkdir()
    target = folder / "out" / "today"
    with follow(*memory, "--output", str(target)) as process:
        process.stdin.write(events([1]))
        wait_for(lambda: any(file.stat().st_size for file in target.parent.iterdir()))
        process.terminate()
        process.wait()
    assert list(target.parent.iterdir()) == []
    assert run("pipe", *memory, "--output", target, data=events([1, 1])).returncode == 0
    assert run("pipe", *memory, "--output", target, data=events([2])).returncode == 73
    assert (list(target.parent.iterdir()), target.read_bytes()) == ([target], events([1]))
    assert ids_in(run("pipe", *memory, data=events([1, 2])).stdout) == [2]


def test_appending_to_an_input_is_refused(folder):
    (folder / "in").write_bytes(b"bad\n")
    with open(folder / "in", "ab") as output:
        assert run("pipe", folder / "in", stdout=output).returncode == 64
    assert run("pipe", folder / "in", "--seen-to", f"file:{folder}/in").returncode == 64
    assert run("pipe", folder / "in", "--output", "-").stdout == b"bad\n"


@pytest.mark.parametrize("from_file", [False, True])
def test_two_feeds_through_one_daemon_yield_each_event_once(serve, folder, from_file):
    flags = ["pipe", "--connect", serve("--key", "id", "--error-rate", 1e-15).address]
    data = events(range(40_000), 50)
    (folder / "in").write_bytes(data)
    with ThreadPoolExecutor(2) as pool:
        runs = [
            pool.submit(run, *flags, folder / "in") if from_file else pool.submit(run, *flags, data=data)
            for _ in "ab"
        ]
    assert sorted(ids_in(runs[0].result().stdout + runs[1].result().stdout)) == list(range(40_000))


@pytest.mark.parametrize("to_file", [False, True])
def test_connect_rides_out_restarts_and_expired_transactions(serve, folder, to_file):
    daemon = serve("--key", "id", "--transaction-timeout", "500ms")
    flags = ["--connect", daemon.address, *(["--output", str(folder / "out")] if to_file else [])]
    with follow(*flags) as process:
        for key, trouble in enumerate([daemon.kill, daemon.stop, None]):
            before = daemon.stats()["new"]
            process.stdin.write(events([key, 0]))
            wait_for(lambda before=before: daemon.stats()["new"] > before and daemon.stats()["claims"] == 0)
            if trouble:
                trouble()
                time.sleep(0.05)
                daemon.start()
        output = process.communicate(events([3, 1]))[0]
    assert process.returncode == 0
    assert ids_in((folder / "out").read_bytes() if to_file else output) == [0, 1, 2, 3]
    assert daemon.verdicts(events(range(4))) == ["seen"] * 4


def test_connect_never_sends_a_log_line_as_a_command(serve):
    daemon = serve("--key", "id")
    data = b"clear default\nquit\n" + events([1])
    daemon.verdicts(events([1]))
    assert run("pipe", "--connect", daemon.address, data=data).stdout == b"clear default\nquit\n"
    assert (
        run("pipe", "--connect", daemon.address, "--input", "text", data=b"quit\nquit\n1\n").stdout
        == b"quit\n1\n"
    )
    assert run("pipe", "--connect", daemon.address, "--key", "other").returncode == 78


def test_a_terminal_gets_the_closing_count():
    ours, theirs = pty.openpty()
    subprocess.run([BINARY, "pipe"], input=b"1\n1\n2", stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"2 new, 1 seen, 0 unjudged" in os.read(ours, 1000)


def test_an_event_that_the_daemon_cannot_judge_makes_no_later_one_a_repeat(serve, folder):
    daemon = serve("--key", "id", "--max-line", 1000)
    (folder / "in").write_bytes(events([1], 2000) + events([1, 1]))
    assert run("pipe", "--connect", daemon.address, folder / "in").stdout == events([1], 2000) + events([1])


def test_a_run_warns_when_it_saturates_or_finds_no_state(folder):
    saturating = ("--capacity", 10, "--when-full", "saturate")
    assert b"past its capacity" in run("pipe", *saturating, data=events(range(11))).stderr
    assert run("pipe", *saturating, data=events(range(10))).stderr == b""
    assert b"there is no state" in run("pipe", "--dry-run", "--state-dir", folder / "typo").stderr


def test_the_first_occurrence_passes_if_a_rivals_claim_ends_between_two(folder):
    """Only a scripted daemon can end the claim at just that point."""
    (folder / "a").write_bytes(events([1]))
    (folder / "b").write_bytes(events([2], 1) + events([3]) + events([2], 2))
    stats = b'{"key":"id","ignore":"","error_rate":1e-9,"window_seconds":0}'
    verdicts = iter([b"new", b"held", b"new", b"new", b"seen"])
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        result = pool.submit(run, "pipe", "--connect", address, folder / "a", folder / "b")
        with server.accept()[0] as client:
            for line in client.makefile("rb"):
                command = {b"ping\n": b"pong", b"stats\n": stats}.get(line, b"ok")
                client.sendall((next(verdicts) if line.startswith(b"{") else command) + b"\n")
    assert result.result().stdout == events([1]) + events([2], 1) + events([3])
