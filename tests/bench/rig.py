"""Starts the servers, and measures one run."""

import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEDUPD = os.environ.get("DEDUPD", str(ROOT / "build" / "dedupd"))
LOAD = str(ROOT / "build" / "tests" / "dedupd-load")


def load(*words, prefix=()):
    return json.loads(subprocess.check_output([*prefix, LOAD, *map(str, words)]))


class Server:
    def __init__(self, process, address):
        self.process = process
        self.address = address

    def cpu_seconds(self):
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def memory(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(field + r":\s*(\d+)", status)[1]) * 1024

    def connect(self):
        client = socket.socket(socket.AF_UNIX)
        try:
            client.connect(self.address.removeprefix("unix:"))
        except OSError:
            client.close()
            raise
        return client

    def ask(self, line):
        with self.connect() as client:
            client.sendall(line.encode() + b"\r\n")
            return client.makefile().readline().strip()


class Rig:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.files = {}
        self.peer_name = "RedisBloom" if options.redisbloom else "Redis SET NX"

    def workload(self, shape, count, repeats=30, seed=1):
        """The file, and its number of distinct keys."""
        path = self.folder / f"{shape}-{count}-{repeats}-{seed}"
        if path not in self.files:
            self.files[path] = load("generate", path, shape, count, repeats, seed)["distinct"]
            os.sync()
        return path, self.files[path]

    def forget_workloads(self):
        for path in self.files:
            path.unlink()
        self.files.clear()

    @contextmanager
    def running(self, command, **options):
        path = self.folder / "socket"
        path.unlink(missing_ok=True)
        with (
            open(self.folder / "log", "w") as log,
            subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
        ):
            server = Server(process, f"unix:{path}")
            try:
                while not self.answers(server):
                    assert process.poll() is None, (self.folder / "log").read_text()
                    time.sleep(0.002)
                yield server
            finally:
                process.kill()

    @staticmethod
    def answers(server):
        try:
            return server.ask("ping").lower().endswith("pong")
        except OSError:
            return False

    @contextmanager
    def dedupd(self, settings="", listener="address = unix:{folder}/in", keep_state=False, prefix=()):
        """`server.inlet` is the listener under test; the top one answers commands."""
        if not keep_state:
            shutil.rmtree(self.folder / "state", ignore_errors=True)
        defaults = {} if settings.startswith("m =") else {"capacity": "100M", "error_rate": "1e-6"}
        top = "".join(
            f"{name} = {value}\n"
            for name, value in defaults.items()
            if f"{name} =" not in settings.split("[")[0]
        )
        config = self.folder / "config"
        config.write_text(f"{top}{settings}\n[listener.in]\n{listener.format(folder=self.folder)}")
        flags = [
            "--config",
            config,
            "--listen",
            f"unix:{self.folder}/socket",
            "--state-dir",
            self.folder / "state",
        ]
        with self.running([*prefix, DEDUPD, "serve", *flags]) as server:
            server.addresses = re.findall(r"listening on (\S+)", (self.folder / "log").read_text())
            server.inlet = server.addresses[1]
            yield server

    @contextmanager
    def peer(self, error_rate=1e-6, prefix=()):
        """At its best: no persistence, a Unix socket, huge pages, and a filter that need not grow."""
        module = self.options.redisbloom
        command = [
            *prefix,
            self.options.redis,
            "--port",
            "0",
            "--unixsocket",
            self.folder / "socket",
            "--save",
            "",
        ]
        command += ["--disable-thp", "no", *(["--loadmodule", module] if module else [])]
        huge = {
            "MALLOC_CONF": "thp:always",
            "JE_MALLOC_CONF": "thp:always",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        }
        with self.running(command, env={**os.environ, **huge}, cwd=self.folder) as server:
            if module:
                assert server.ask(f"BF.RESERVE f {error_rate:.12f} 100000000 NONSCALING") == "+OK"
                load("stream", server.address, self.workload("redis-madd", 100_000, seed=2)[0])
            yield server

    def touch_pages(self, server):
        load("stream", server.address, self.workload("small", 100_000, seed=2)[0])

    def timed(self, server, address, path, count, *more):
        before = server.cpu_seconds()
        seconds = load("stream", address, path, *more)["seconds"]
        return {
            "rate": count / seconds,
            "cpu_ns": (server.cpu_seconds() - before) * 1e9 / count,
            "mb_s": path.stat().st_size / seconds / 1e6,
        }

    def stream(
        self,
        shape,
        count,
        settings="key = id",
        listener="address = unix:{folder}/in",
        repeats=30,
        wrap=None,
        more=(),
    ):
        """One run against a fresh daemon, whose verdicts must add up."""
        path, distinct = self.workload(shape, count, repeats)
        with self.dedupd(settings, listener) as server:
            self.touch_pages(server)
            before = json.loads(server.ask("stats"))
            result = self.timed(server, server.inlet, wrap(path) if wrap else path, count, *more)
            after = json.loads(server.ask("stats"))
        fresh = after["new"] - before["new"]
        assert after["errors"] == before["errors"]
        assert (
            shape in ("check", "switching") or distinct * (1 - after["error_rate"]) - 20 <= fresh <= distinct
        )
        return result

    def peer_stream(self, count, error_rate=1e-6):
        path, distinct = self.workload("redis-madd" if self.options.redisbloom else "redis-set", count)
        size = "BF.CARD f" if self.options.redisbloom else "DBSIZE"
        with self.peer(error_rate) as server:
            before = int(server.ask(size)[1:])
            result = self.timed(server, server.address, path, count)
            fresh = int(server.ask(size)[1:]) - before
        assert abs(fresh - distinct) <= distinct * error_rate + 20
        return result

    def medians(self, runs):
        """Takes the runs in turn, several times over, so that a noisy spell hits them all alike."""
        rounds = [{name: run() for name, run in runs.items()} for _ in range(self.options.rounds)]
        return {
            name: {
                field: statistics.median(each[name][field] for each in rounds) for field in rounds[0][name]
            }
            for name in runs
        }


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def millions(rate):
    return f"{rate / 1e6:.3g}M" if rate >= 1e6 else f"{rate / 1e3:.3g}k" if rate >= 1e3 else f"{rate:.0f}"
