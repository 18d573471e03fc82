"""Debian's rsyslog and syslog-ng, run from where scripts/test-shippers unpacked them."""

import json
import os
import subprocess
from pathlib import Path

from harness import ROOT, connect, free_port, wait_for

USR = Path(os.environ.get("SHIPPERS", ROOT / "build" / "shippers")).resolve() / "usr"


class Logger:
    """Listens on `port`. As a sender it runs drop-in recipes; as a receiver it writes each line to a file."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.config = folder / "main.conf"
        self.output = folder / "received"
        self.process = None

    def start(self, config):
        self.config.write_text(config)
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(self.command(), env=self.environment(), stdout=log, stderr=log)
        wait_for(self._is_listening, "the logger's start")

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            connect(f"127.0.0.1:{self.port}").close()
        except ConnectionRefusedError:
            return False
        return True

    def log(self, messages):
        with connect(f"127.0.0.1:{self.port}") as client:
            for message in messages:
                client.sendall(f"<14>1 2024-05-01T12:00:00Z web1 shop - - - {message}\n".encode())

    def wait_for_events(self, count):
        lines = 0

        def has_all():
            nonlocal lines
            lines += file.read().count(b"\n")
            return lines >= count

        wait_for(self.output.exists, "the first event")
        with open(self.output, "rb") as file:
            wait_for(has_all, f"{count} events")
        return [json.loads(line) for line in self.output.read_bytes().splitlines()]

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Rsyslog(Logger):
    def command(self):
        return [USR / "sbin" / "rsyslogd", "-n", "-iNONE", "-f", self.config]

    def environment(self):
        (modules,) = USR.glob("lib/*/rsyslog")
        return {**os.environ, "RSYSLOG_MODDIR": f"{modules}/"}

    def send(self, *recipes):
        head = f"""
            global(workDirectory="{self.folder}")
            module(load="imtcp")
            input(type="imtcp" address="127.0.0.1" port="{self.port}")
            if $inputname != "imtcp" then stop
        """
        self.start("\n".join([head, *recipes]))

    def receive(self):
        self.send(f"""
            template(name="raw" type="string" string="%rawmsg%\\n")
            action(type="omfile" file="{self.output}" template="raw")
        """)


class SyslogNg(Logger):
    LIBRARIES = USR / "lib" / "syslog-ng"

    def command(self):
        (modules,) = self.LIBRARIES.glob("[0-9]*")
        return [
            USR / "sbin" / "syslog-ng",
            "--foreground",
            "--stderr",
            "--no-caps",
            f"--module-path={modules}",
            f"--cfgfile={self.config}",
            f"--persist-file={self.folder}/persist",
            f"--pidfile={self.folder}/pid",
            f"--control={self.folder}/control",
        ]

    def environment(self):
        return {**os.environ, "LD_LIBRARY_PATH": str(self.LIBRARIES)}

    def send(self, *recipes, flags="syslog-protocol"):
        head = f"""@version: 3.38
            options {{ keep-hostname(yes); use-dns(no); dns-cache(no); }};
            source s_src {{ network(ip("127.0.0.1") port({self.port}) flags({flags})); }};
        """
        self.start("\n".join([head, *recipes]))

    def receive(self):
        destination = f'destination {{ file("{self.output}" template("${{MESSAGE}}\\n")); }};'
        self.send(f"log {{ source(s_src); {destination} flags(flow-control); }};", flags="no-parse")
