"""One request at a time, many connections, and starting up."""

import functools
import os
import resource
import threading
import time
from contextlib import contextmanager

from rig import load, millions, table

REQUESTS = 2_000_000


def requests(rig, server, shape, connections, prefix=(), pause_us=0):
    path = rig.workload(shape, REQUESTS, seed=3)[0]
    size = path.stat().st_size // REQUESTS
    return load("requests", server.address, path, size, connections, 2, pause_us, prefix=prefix)


@contextmanager
def meanwhile(action):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    yield
    done.set()
    thread.join()


def latency(rig):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    cpus = sorted(os.sched_getaffinity(0))

    def on(*chosen):
        return ["taskset", "-c", ",".join(map(str, chosen))]

    def peer(connections, server_cpus, client_cpus):
        with rig.peer(prefix=on(*server_cpus)) as server:
            return requests(
                rig,
                server,
                "redis-add" if rig.options.redisbloom else "redis-set",
                connections,
                on(*client_cpus),
            )

    def ours(connections, server_cpus=cpus, client_cpus=cpus, settings="", beside=None, pause_us=0):
        with rig.dedupd("key = id\n" + settings, prefix=on(*server_cpus)) as server:
            rig.touch_pages(server)
            with meanwhile(lambda: beside(server) if beside else time.sleep(0.05)):
                return requests(rig, server, "add", connections, on(*client_cpus), pause_us)

    flood = rig.workload("small", 10_000_000)[0]
    run = functools.partial
    runs = {}
    for name, *placing in [
        ("One at a time, one core", 1, cpus[:1], cpus[:1]),
        ("One at a time, a core each", 1, cpus[:1], cpus[-1:]),
        ("1,000 connections", 1000, cpus, cpus),
    ]:
        runs[f"{name}: {rig.peer_name}"] = run(peer, *placing)
        runs[f"{name}: dedupd"] = run(ours, *placing)

    def saving(server):
        # Waking another core costs more than a request, so the loop stays on the client's core.
        assert server.ask("save") == "ok"
        os.sched_setaffinity(server.process.pid, cpus[:1])

    runs["One at a time, one core, with saves running"] = run(ours, 1, cpus, cpus[:1], beside=saving)
    runs["A quiet client beside a flood"] = run(
        ours, 1, beside=lambda server: load("stream", server.inlet, flood), pause_us=1000
    )
    runs["`sync`, one connection"] = run(ours, 1, settings="persistence = sync")
    runs["`sync`, 64 connections"] = run(ours, 64, settings="persistence = sync")
    rows = [
        [name, millions(r["rate"]), f"{r['p50_us']:.1f}", f"{r['p99_us']:.1f}"]
        for name, r in rig.medians(runs).items()
    ]
    table("Requests, one in flight on each connection", ["Work", "Requests/s", "p50 µs", "p99 µs"], rows)

    with rig.dedupd("capacity = 1000\nmax_connections = 10010") as server:
        clients = [server.connect() for _ in range(10_000)]
        for client in clients:
            client.sendall(b"check a\n")
            assert client.recv(100) == b"new\n"
        table(
            "Idle connections",
            ["Count", "The whole daemon"],
            [["10,000", f"{server.memory() / 2**20:.0f} MiB"]],
        )
        for client in clients:
            client.close()


def loading(rig):
    settings = "key = id\ncapacity = 264M"
    with rig.dedupd(settings) as server:
        load("stream", server.address, rig.workload("small", 10_000_000)[0])
        assert server.ask("save") == "ok"

    def read_files():
        block = bytearray(1 << 20)
        for path in (rig.folder / "state" / "default").iterdir():
            with open(path, "rb", buffering=0) as file:
                while file.readinto(block):
                    pass

    def serve():
        with rig.dedupd(settings, keep_state=True):
            return time.monotonic()

    def from_cold(action):
        for path in (rig.folder / "state" / "default").iterdir():
            with open(path) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        start = time.monotonic()
        return {"seconds": (action() or time.monotonic()) - start}

    results = rig.medians(
        {
            "Reading its files": lambda: from_cold(read_files),
            "Starting, until it answers": lambda: from_cold(serve),
        }
    )
    table(
        "A 1 GiB filter, not in the page cache",
        ["Work", "Seconds"],
        [[name, f"{r['seconds']:.2f}"] for name, r in results.items()],
    )
