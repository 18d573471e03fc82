"""Hostile sizes and paces. The daemon runs under a cap on memory and CPU time, and must serve others."""

import gzip
import resource
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from harness import IS_SANITIZED, Conversation, connect, exchange, read_all, run, verdicts, wait_for

MIB = 1 << 20
CROWD = 10_000


def cap():
    if not IS_SANITIZED:  # The sanitizers reserve terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (768 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)


@contextmanager
def bystander(daemon):
    """A client that goes on asking meanwhile."""
    replies, done = [], threading.Event()

    def ask(client):
        while len(replies) < 2 or not done.wait(0.01):
            replies.append(client.ask("add bystander"))

    with Conversation(daemon.address) as client:
        thread = threading.Thread(target=ask, args=(client,))
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        assert client.ask("add another") == "new"
    assert replies == ["new"] + ["seen"] * (len(replies) - 1)


@pytest.fixture
def daemon(serve):
    """With the least memory for buffers, which is 128 MiB."""
    flags = ("--capacity", 1000, "--max-memory", "64MiB", "--threads", 2, "--max-connections", CROWD + 10)
    started = serve(*flags, config="[listener.web]\naddress = http://127.0.0.1:0", preexec_fn=cap)
    started.url = started.addresses()[1]
    with bystander(started):
        yield started


def check_memory(daemon, mebibytes):
    assert IS_SANITIZED or daemon.peak_memory() < mebibytes * MIB


@contextmanager
def crowd(address, count=CROWD):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if IS_SANITIZED:
        count //= 20
    if limit < count + 200:
        pytest.skip(f"may open only {limit} files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with ExitStack() as stack:
        yield [stack.enter_context(connect(address)) for _ in range(count)]


def wait_until_idle(daemon):
    def cpu_time():
        time.sleep(0.2)
        with open(f"/proc/{daemon.process.pid}/schedstat") as file:
            return int(file.read().split()[0]) / 1e9

    wait_for(lambda: -cpu_time() + cpu_time() < 0.03, "the daemon to have read all that it will")


@pytest.mark.parametrize("start", [b"", b"[1e"], ids=["an endless line", "a billion-digit exponent"])
def test_a_line_is_refused_as_it_passes_the_limit_and_is_never_held(daemon, start):
    with Conversation(daemon.address) as client:
        client.socket.sendall(start + b"7" * 17 * MIB)
        assert client.replies.readline().startswith(b"error length: the line is longer than max_line")
        for _ in range(100):
            client.socket.sendall(b"7" * 10_000_000)
        assert client.ask("]\n[1]") == "new"
    check_memory(daemon, 80)


@pytest.mark.parametrize("level", [b"[", b'{"a":'])
def test_a_million_levels_of_nesting_are_refused(daemon, level):
    closed = level * 1_000_000 + b"1" + (b"]" if level == b"[" else b"}") * 1_000_000
    lines = closed + b"\n" + level * 1_000_000 + b"\n[1]"
    assert daemon.verdicts(lines) == ["error depth", "error depth", "new"]
    check_memory(daemon, 100)


def test_a_million_fields_and_a_long_exponent_are_judged(daemon):
    fields = [b'"%d":%d' % (i, i % 10) for i in range(1_000_000)]
    lines = [b"{" + b",".join(each) + b"}" for each in (fields, fields[::-1], fields[1:])]
    lines += [b"[1e" + b"7" * 10_000_000 + b"]", b"[10e" + b"7" * 9_999_999 + b"6]"]
    assert daemon.verdicts(b"\n".join(lines)) == ["new", "seen", "new", "new", "seen"]
    check_memory(daemon, 150)


def head(*headers):
    return "\r\n".join(["POST / HTTP/1.1", "Connection: close", *headers, "", ""]).encode()


@pytest.mark.parametrize("filling", [b"x", b"\n"], ids=["one line", "blank lines"])
def test_a_body_that_unpacks_a_thousandfold_is_streamed(daemon, filling):
    body = gzip.compress(filling * 10_000_000) * 30 + gzip.compress(b"\n[1]")
    answer = exchange(daemon.url, head("Content-Encoding: gzip", f"Content-Length: {len(body)}") + body)
    assert answer.startswith(b"HTTP/1.1 200")
    assert answer.endswith(b"\nnew\n")
    assert (b"error length" in answer) == (filling == b"x")
    check_memory(daemon, 80)


def test_ten_thousand_half_lines_take_little_memory_and_are_all_answered(daemon):
    with crowd(daemon.address) as clients:
        for client in clients:
            client.sendall(b'{"id":')
        wait_until_idle(daemon)
        check_memory(daemon, 80)
        for client in clients:
            client.sendall(b"1}\n")
        assert sorted(client.recv(10) for client in clients) == [b"new\n"] + [b"seen\n"] * (len(clients) - 1)


def test_ten_thousand_long_half_lines_are_held_or_refused_within_the_budget(daemon):
    with crowd(daemon.address) as clients:
        for client in clients:
            client.sendall(b'["' + b"x" * 100_000)
        wait_until_idle(daemon)
        for client in clients:
            client.sendall(b'"]\n')
        replies = {client.recv(100).split(b":")[0] for client in clients}
        assert replies - {b"error length"} == {b"new\n", b"seen\n"}
    check_memory(daemon, 200)


def test_ten_thousand_half_bodies_in_gzip_are_held_or_refused_within_the_budget(daemon):
    body = gzip.compress(b"[1]\n" + b" " * 40_000 + b"\n")
    with crowd(daemon.url) as clients:
        for client in clients:
            client.sendall(head("Content-Encoding: gzip", f"Content-Length: {len(body)}") + body[:-4])
        wait_until_idle(daemon)
        for client in clients:
            with suppress(ConnectionError):
                client.sendall(body[-4:])
        assert {client.recv(12) for client in clients} - {b"HTTP/1.1 503"} == {b"HTTP/1.1 200"}
    check_memory(daemon, 200)


@pytest.mark.parametrize("line", [b"?\n", b"help\n"])
def test_a_crowd_that_never_reads_is_paused_and_loses_nothing(daemon, line):
    with crowd(daemon.address, 2000) as clients:
        for client in clients:
            client.sendall(line * 10_000)
        wait_until_idle(daemon)
        check_memory(daemon, 200)
        clients[-1].shutdown(socket.SHUT_WR)
        assert read_all(clients[-1]) == exchange(daemon.address, line) * 10_000


def test_clients_that_send_a_byte_a_second_are_served_and_hold_nobody_up(daemon):
    with crowd(daemon.address, 1000) as clients:
        for byte in b"[1]":
            for client in clients:
                client.sendall(bytes([byte]))
            time.sleep(1)
        assert daemon.verdicts(b"[1]") == ["new"]
        for client in clients:
            client.sendall(b"\n")
        assert {client.recv(10) for client in clients} == {b"seen\n"}
    check_memory(daemon, 40)


def test_a_transaction_without_end_is_refused_further_claims(daemon):
    replies = verdicts(daemon.address, b"begin\n" + b"".join(b"[%d]\n" % i for i in range(1_200_000)))
    assert (replies[:2], replies[-1]) == (["ok", "new"], "error full")
    assert daemon.verdicts(b"[0]") == ["new"]
    check_memory(daemon, 200)


def test_pipe_passes_an_endless_line_without_holding_it(folder):
    (folder / "in.gz").write_bytes(gzip.compress(b"x" * 10_000_000) * 100)
    with open("/dev/null", "wb") as nowhere:
        result = run("pipe", "--threads", 2, folder / "in.gz", stdout=nowhere, preexec_fn=cap)
    assert (result.returncode, b"error length" in result.stderr) == (0, True)


def test_stalled_posts_with_long_answers_stay_within_the_budget(daemon):
    with crowd(daemon.url, 1000) as clients:
        for client in clients:
            client.sendall(head("Content-Length: 1000000") + b"{x\n" * 12_000)
        wait_until_idle(daemon)
        assert daemon.verdicts(b"begin\n[1]") == ["ok", "new"]
    check_memory(daemon, 200)
