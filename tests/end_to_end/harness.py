"""Runs the real binary, and talks to it over real sockets."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("DEDUPD", ROOT / "build" / "dedupd")).resolve())
PATIENCE = 60
IS_SANITIZED = bool(os.environ.get("DEDUPD_SANITIZE"))


def wait_for(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return result


def run(*arguments, data=b"", **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, input=data, stderr=subprocess.PIPE, timeout=PATIENCE, **options)


def events(ids, padding=0):
    return b"".join(b'{"id":%d,"pad":"%s"}\n' % (i, b"x" * padding) for i in ids)


def ids_in(data):
    return [int(found) for found in re.findall(rb'^\{"id":(\d+),"pad":"x*"\}$', data, re.MULTILINE)]


def examples(pattern):
    """The lines of the manual's shell examples that have `pattern`. The recipes have tests of their own."""
    pages = ["README.md", "docs/keys.md", "docs/pipelines.md", "docs/kafka.md"]
    blocks = re.findall(r"```sh\n(.*?)```", "".join((ROOT / page).read_text() for page in pages), re.DOTALL)
    lines = [line for line in "".join(blocks).splitlines() if re.search(pattern, line)]
    assert lines, pattern
    return lines


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def connect(address):
    if address.startswith("unix:"):
        client = socket.socket(socket.AF_UNIX)
        try:
            client.connect(address[5:])
        except OSError:
            client.close()
            raise
    else:
        host, port = address.split("://")[-1].rsplit(":", 1)
        client = socket.create_connection((host.strip("[]"), int(port)))
    client.settimeout(PATIENCE)
    return client


def read_all(client):
    """All that arrives up to a close or a reset."""
    blocks = []
    try:
        while block := client.recv(1 << 20):
            blocks.append(block)
    except ConnectionError:
        pass
    return b"".join(blocks)


def exchange(address, data):
    """Sends and half-closes, as `nc -N` does, and returns all that comes back."""
    with connect(address) as client:

        def send():
            try:
                client.sendall(data)
                client.shutdown(socket.SHUT_WR)
            except OSError:
                pass

        sender = threading.Thread(target=send)
        sender.start()
        reply = read_all(client)
        sender.join()
        return reply


def verdicts(address, data):
    """The replies, with each error cut down to its code."""
    return [line.split(b":")[0].decode() for line in exchange(address, data).splitlines()]


class Conversation:
    """One line out, one line back."""

    def __init__(self, address=None, client=None):
        self.socket = client or connect(address)
        self.replies = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.replies.close()
        self.socket.close()

    def ask(self, line):
        self.socket.sendall(line.encode() + b"\n")
        return self.replies.readline().decode().rstrip("\n")


class Daemon:
    """`dedupd serve` in a folder that outlives restarts. `address` is a Unix socket on the top listener."""

    def __init__(self, folder, *flags, config=None):
        self.folder = folder
        self.address = f"unix:{folder}/socket"
        self.state = folder / "state"
        self.flags = list(map(str, flags))
        self.process = None
        if config is not None:
            self.configure(config)

    def configure(self, text):
        (self.folder / "dedupd.conf").write_text(text)

    def command(self):
        file = self.folder / "dedupd.conf"
        config = ["--config", str(file)] if file.exists() else []
        return [
            BINARY,
            "serve",
            "--listen",
            self.address,
            "--state-dir",
            str(self.state),
            *config,
            *self.flags,
        ]

    def start(self, **options):
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(self.command(), stderr=log, **options)
        wait_for(lambda: "info: ready" in self.log() or self.process.poll() is not None, "the start")
        assert self.process.poll() is None, self.log()
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def addresses(self):
        """As logged, so with the ports that the kernel picked; the top listener's come first."""
        return re.findall(r"listening on (\S+)", self.log())

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        def finished():
            return len(re.findall("info: reloaded|the reload failed", self.log()))

        before = finished()
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: finished() > before, "the reload")

    def verdicts(self, data):
        return verdicts(self.address, data)

    def ask(self, line):
        return exchange(self.address, line.encode()).decode().rstrip("\n")

    def stats(self, name=""):
        return json.loads(self.ask(f"stats {name}"))

    def memory(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(field + r":\s*(\d+)", status)[1]) * 1024

    def peak_memory(self):
        return self.memory("VmHWM")

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


class Receiver:
    """A destination that keeps what each connection brought. It can go away and come back."""

    def __init__(self, address=None, wrap=None):
        self.address = address or f"127.0.0.1:{free_port()}"
        self.wrap = wrap
        self.streams = []
        self.sockets = []
        self.threads = []
        self.reading = threading.Event()
        self.reading.set()

    def start(self):
        if self.address.startswith("unix:"):
            Path(self.address[5:]).unlink(missing_ok=True)
            server = socket.create_server(self.address[5:], family=socket.AF_UNIX)
        else:
            server = socket.create_server(("127.0.0.1", int(self.address.rsplit(":", 1)[1])))
        self._serve(server, self._accept)
        return self

    def _serve(self, sock, job):
        self.sockets.append(sock)
        self.threads.append(threading.Thread(target=job, args=(sock,), daemon=True))
        self.threads[-1].start()

    def _accept(self, server):
        with server:
            while True:
                try:
                    client = server.accept()[0]
                except OSError:
                    return
                try:
                    self._serve(self.wrap(client) if self.wrap else client, self._read)
                except OSError:
                    client.close()

    def _read(self, client):
        self.streams.append(stream := bytearray())
        with client:
            try:
                while self.reading.wait() and (block := client.recv(1 << 20)):
                    stream += block
            except OSError:
                pass

    def stop(self):
        """Keeps all that its kernel has acknowledged, and takes no more."""
        self.reading.set()
        while self.sockets:
            try:
                socket.socket.shutdown(self.sockets.pop(0), socket.SHUT_RDWR)
            except OSError:
                pass
            self.threads.pop(0).join()

    def cut(self):
        """Breaks the open connections, wherever they are in a line, and goes on accepting."""
        for client in self.sockets[1:]:
            try:
                socket.socket.shutdown(client, socket.SHUT_RDWR)
            except OSError:
                pass

    def data(self):
        """The whole lines of all connections."""
        return b"".join(stream[: stream.rfind(b"\n") + 1] for stream in map(bytes, self.streams))

    def wait_for_lines(self, count):
        wait_for(lambda: sum(stream.count(b"\n") for stream in self.streams) >= count, f"{count} lines")
        return self.data()
