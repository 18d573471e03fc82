"""Steady traffic with a short window, saves, reloads and connection churn. SOAK_SECONDS makes it long."""

import itertools
import os
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from harness import IS_SANITIZED, connect, events, exchange, wait_for

SECONDS = int(os.environ.get("SOAK_SECONDS", 12))
BATCH = 2000
SETTINGS = """key = id
capacity = 100k
error_rate = 1e-15
window = 2s
http = 127.0.0.1:0
[listener.ship]
address = 127.0.0.1:0
forward = {target}
[listener.post]
address = http://127.0.0.1:0
"""
EXTRA = "[filter.extra]\ncapacity = 100k\n[listener.extra]\naddress = 127.0.0.1:0\nfilter = extra\n"


def disk_bytes(folder):
    total = 0
    for path in folder.glob("*/*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


class Traffic:
    """Each job is one round, on a connection of its own, and says how long to rest."""

    def __init__(self, daemon, receivers):
        self.daemon = daemon
        self.receivers = receivers
        self.ship_to, self.post_to, self.metrics = daemon.addresses()[1:4]
        self.ids = itertools.count(0, BATCH)
        self.chance = random.Random(1)
        self.reloads = 0

    def fresh(self):
        first = next(self.ids)
        return events(range(first, first + BATCH), 100)

    def ask(self):
        assert self.daemon.verdicts(self.fresh()) == ["new"] * BATCH
        assert self.daemon.verdicts(b"begin\n" + self.fresh() + b"commit")[-1] == "ok"
        return 0.1

    def ship(self):
        exchange(self.ship_to, self.fresh() * 2)
        body = self.fresh()
        head = b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body)
        assert exchange(self.post_to, head + body).endswith(b"\r\n\r\n" + b"new\n" * BATCH)
        for stream in (stream for receiver in self.receivers for stream in receiver.streams):
            stream.clear()
        return 0.1

    def churn(self):
        address = self.chance.choice([self.daemon.address, self.ship_to, self.post_to])
        with connect(address) as client:
            client.sendall(self.chance.choice([b"", b'{"id":', b"begin\nadd a\n", b"POST / HTTP/1.1\r\nA: "]))
        return 0.005

    def administer(self):
        self.reloads += 1
        target = self.receivers[self.reloads % 2].address
        self.daemon.configure(SETTINGS.format(target=target) + EXTRA * (self.reloads % 3 == 0))
        assert self.daemon.verdicts(b"reload\nsave") == ["ok", "ok"]
        assert b"dedupd_keys" in exchange(self.metrics, b"GET /metrics HTTP/1.0\r\n\r\n")
        return 0.5


def test_memory_descriptors_and_disk_stay_flat(serve, receive):
    receivers = [receive().start(), receive().start()]
    daemon = serve(config=SETTINGS.format(target=receivers[0].address))
    traffic = Traffic(daemon, receivers)
    at_rest = daemon.descriptors() + 1  # The target may not be connected yet.
    done = threading.Event()

    def repeat(job):
        while not done.wait(job()):
            pass

    samples = []
    with ThreadPoolExecutor(4) as pool:
        jobs = [
            pool.submit(repeat, job) for job in (traffic.ask, traffic.ship, traffic.churn, traffic.administer)
        ]
        try:
            for _ in range(10 * SECONDS):
                time.sleep(0.1)
                samples.append((daemon.memory(), daemon.descriptors(), disk_bytes(daemon.state)))
        finally:
            done.set()
    for job in jobs:
        job.result()

    size = len(samples) // 4
    quarters = [list(map(statistics.median, zip(*samples[i * size :][:size], strict=True))) for i in range(4)]
    print(f"{next(traffic.ids)} keys, {traffic.reloads} reloads")
    print("Memory, descriptors and disk in each quarter:", quarters)
    for name, early, late, slack in zip(
        ("memory", "descriptors", "disk"), quarters[1], quarters[3], (8e6, 8, 3e6), strict=True
    ):
        if name != "memory" or not IS_SANITIZED:  # The sanitizers keep what is freed.
            assert late < 1.1 * early + slack, name
    daemon.configure(SETTINGS.format(target=receivers[0].address))
    daemon.reload()
    wait_for(lambda: daemon.descriptors() <= at_rest, "all connections to be closed")
    wait_for(lambda: (daemon.stats()["keys"], daemon.stats()["claims"]) == (0, 0), "the window to empty")
