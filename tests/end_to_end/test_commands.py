import json
import os
import pty
import subprocess

import pytest
from harness import BINARY, run


def test_help_lists_commands_and_their_flags():
    assert run("--version").stdout.startswith(b"dedupd 0.")
    assert run().returncode == 64
    for command in ["serve", "pipe", "kafka", "ask", "plan", "check-config", "reset"]:
        assert f"  {command} ".encode() in run("--help").stdout
        assert run(command, "--help").stdout.startswith(f"Usage: dedupd {command}".encode())
    assert b"--error-rate RATE" in run("serve", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("serv", 64, "did you mean 'serve'?"),
        ("plan --capacty 5", 64, "did you mean '--capacity'?"),
        ("plan --capacity", 64, "missing"),
        ("plan --config x", 64, "has no flag '--config'\n"),
        ("plan --capacity 1.000", 78, "a dot is a decimal point"),
        ("pipe --output new.gz", 64, "must not end in .gz"),
        ("plan extra", 64, "usage"),
        ("pipe --key a --key b", 64, "list the paths with commas"),
        ("pipe --connect unix:/none --window 1h", 64, "does not go with --connect"),
        ("pipe --persistence sync", 64, "needs --state-dir"),
        ("serve --error-rate -1", 78, "error_rate = '-1'"),
        ("serve -m 0 -k 3", 78, "m = '0'"),
        ("serve --capacity 1T --max-memory 1GiB", 78, "max_memory"),
        ("serve --config /none", 78, "cannot open /none"),
        ("check-config /dev/null --listen 0.0.0.0:1", 78, "beyond loopback"),
        ("check-config /dev/null --token-file /dev/null", 78, "token_file"),
        ("reset ../x", 78, "a name has"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_a_reason(arguments, code, message):
    result = run(*arguments.split())
    assert (result.returncode, result.stdout) == (code, b"")
    assert message in result.stderr.decode()


def test_plan_says_what_the_daemon_then_takes(serve):
    for flags in [("--capacity", "1M", "--error_rate", "1e-6"), ("-m", 1000, "-k", 3)]:
        plan = json.loads(run("plan", "--json", *flags).stdout)
        stats = serve(*flags).stats()
        for name in ["m", "k", "bytes", "capacity", "error_rate", "layout"]:
            assert plan[name] == stats[name]
        assert 0 < plan["expected_wrong_drops"] < plan["capacity"] * plan["error_rate"]
    assert b"MiB" in run("plan", "--window", "1h").stdout


def test_check_config_shows_that_flags_beat_the_file_and_writes_nothing(folder):
    (folder / "conf").write_text(f"capacity = 5\nkey = a\nwindow = 1h\nstate_dir = {folder}/state")
    shown = (
        run("check-config", folder / "conf", "-m", 99, "-k", 2, "--ignore", "b").stdout.decode().splitlines()
    )
    assert {"m = 99", "key = *", "ignore = b", "window = 1h", "persistence = journal"} <= set(shown)
    assert not any(line.startswith("capacity") for line in shown)
    assert not (folder / "state").exists()


def test_ask_check_exits_like_grep(serve):
    daemon = serve(config="[filter.b]\ncapacity = 10")

    def ask(*words):
        result = run("ask", "--connect", daemon.address, *words)
        return result.returncode, result.stdout.decode().strip()

    assert ask("check", "-5") == (1, "new")
    assert ask("add", "-5") == (0, "new")
    assert ask("check", "-5") == (0, "seen")
    assert ask("--filter", "b", "check", "-5") == (1, "new")
    assert ask("--filter", "c", "check", "-5") == (2, "")
    assert ask("check", "{") == (2, "")
    assert ask("check", "a\nclear default") == (2, "")
    assert json.loads(ask("stats")[1])["keys"] == 1
    assert ask("help")[1].count("\n") > 3
    assert ask("clear", "default") == (0, "ok")
    daemon.stop()
    assert ask("check", "a") == (2, "")


def test_ask_shows_tables_on_a_terminal(serve):
    command = [BINARY, "ask", "--connect", serve().address, "stats"]
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=theirs, check=True)
    assert b"estimated error rate" in os.read(ours, 10_000)
    with subprocess.Popen([*command, "--watch"], stdout=theirs) as watcher:
        screen = b""
        while screen.count(b"NEW/S") < 2:
            screen += os.read(ours, 10_000)
        watcher.kill()
    assert b"default" in screen
