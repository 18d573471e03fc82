"""Each kind of large input at one size and at ten times that, to show what grows faster than the job."""

import functools
import gzip
import resource
import socket
import threading
from contextlib import ExitStack

from rig import table


def exchange(address, data):
    if address.startswith("http://"):
        client = socket.create_connection(("127.0.0.1", int(address.rsplit(":", 1)[1])))
    else:
        client = socket.socket(socket.AF_UNIX)
        client.connect(address.removeprefix("unix:"))

    def send():
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)

    with client:
        threading.Thread(target=send).start()
        return client.makefile("rb").read()


def lines(make):
    """A job that sends `make(size)`, and then a line to show that the connection is still served."""
    data = functools.cache(lambda size: make(size) + b"\nping\n")

    def job(server, size):
        assert exchange(server.address, data(size)).endswith(b"pong\n")

    return job


def keys(count):
    return b"".join(b"[%d]\n" % i for i in range(count))


def packed(server, size):
    body = gzip.compress(b"[1]\n" * 250_000) * (size // 1_000_000)
    head = b"POST / HTTP/1.0\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(body)
    assert exchange(server.inlet, head + body).count(b"seen\n") == size // 4 - 1


def half_lines(server, count):
    with ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(count)]
        for piece in (b'{"id":', b"1}\n"):
            for client in clients:
                client.sendall(piece)
        assert all(client.recv(10) for client in clients)


def filters(count):
    return "".join(f"[filter.f{i}]\ncapacity = 1k\n" for i in range(count))


# What it is, the usual size, the job, and any further settings for a size.
CASES = [
    ("Fresh keys, from a capacity of 10,000", 1_000_000, lines(keys), None),
    ("Claims in one transaction", 100_000, lines(lambda n: b"begin\n" + keys(n) + b"commit"), None),
    (
        "Fields of one event",
        100_000,
        lines(lambda n: b"{%s}" % b",".join(b'"%d":1' % i for i in range(n))),
        None,
    ),
    ("Digits of an exponent", 1_000_000, lines(lambda n: b"[1.5e" + b"9" * n + b"]"), None),
    ("Levels of nesting", 100_000, lines(lambda n: b"[" * n), None),
    ("Bytes of a line over `max_line`", 100_000_000, lines(lambda n: b"x" * n), None),
    ("Bytes unpacked from gzip", 10_000_000, packed, None),
    (
        "Switches between filters",
        10_000,
        lines(lambda n: b"use f0\n[1]\nuse f1\n[1]\n" * (n // 2)),
        lambda _: filters(2),
    ),
    ("Connections with half a line", 1000, half_lines, None),
    ("Filters, with their start and a save", 100, lines(lambda _: b"save"), filters),
]


def scaling(rig):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    def measure(job, size, more_settings):
        settings = "capacity = 10k\nmax_connections = 10010\n" + (
            more_settings(size) if more_settings else ""
        )
        with rig.dedupd(settings, "address = http://127.0.0.1:0") as server:
            before = 0 if more_settings is filters else server.cpu_seconds()
            job(server, size)
            return {"ms": (server.cpu_seconds() - before) * 1e3, "mib": server.memory("VmHWM") / 2**20}

    rows = []
    for name, size, job, more_settings in CASES:
        runs = {times: functools.partial(measure, job, times * size, more_settings) for times in (1, 10)}
        once, tenfold = rig.medians(runs).values()
        cost = [f"{once['ms']:.1f}", f"{tenfold['ms']:.0f}", f"{once['mib']:.0f}", f"{tenfold['mib']:.0f}"]
        rows.append([name, f"{size:,}", *cost])
    table("At ten times the size", ["Input", "Size", "CPU ms", "At 10x", "Peak MiB", "At 10x"], rows)
