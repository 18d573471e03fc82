"""A minimal system of the host's release, booted by systemd-nspawn with a private network."""

import contextlib
import ctypes
import os
import platform
import subprocess
from pathlib import Path

from harness import wait_for
from shell import attempt, output

CLONE_NEWNET = 0x40000000
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}


def bootstrap(root):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    mirrors = output(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {release}", "Component: main"
    )
    output("debootstrap", "--variant=minbase", "--include=systemd,dbus", release, root, mirrors.split()[0])


def fetch_dependencies(root, package):
    """Fills the apt cache in `root`, which has no network, with what `package` says that it needs."""
    places = [f"-oDir={root}", f"-oDir::State::status={root}/var/lib/dpkg/status"]
    output("apt-get", *places, "install", "-y", "--download-only", package)


@contextlib.contextmanager
def own_cgroups():
    """Without systemd on the host, nobody else gives the container a cgroup, or clears up after it."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    groups = [
        Path(place + own["" if kind == "cgroup2" else "name=systemd"], f"dedupd-test-{os.getpid()}")
        for _, place, kind, flags, *_ in mounts
        if kind == "cgroup2" or "name=systemd" in flags
    ]
    for group in groups:
        group.mkdir()
    try:
        yield groups
    finally:
        for group in groups:
            for below, _, _ in os.walk(group, topdown=False):
                os.rmdir(below)


@contextlib.contextmanager
def network_of(pid):
    """Sockets that this thread and its new threads open meanwhile are in the container's network."""

    def enter(namespace):
        assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0

    with open("/proc/thread-self/ns/net") as outside, open(f"/proc/{pid}/ns/net") as inside:
        enter(inside)
        try:
            yield
        finally:
            enter(outside)


class Container:
    def __init__(self, root, pid):
        self.root = root
        self.pid = pid

    def _command(self, script):
        return "nsenter", "--target", self.pid, "--all", "sh", "-ec", script

    def run(self, script):
        return output(*self._command(script), env=ENVIRONMENT)

    def attempt(self, script):
        return attempt(*self._command(script), env=ENVIRONMENT)

    def file(self, path):
        return self.root / path.lstrip("/")


def _find_init(process, log):
    assert process.poll() is None, log.read_text()
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for pid in attempt("pgrep", "--parent", process.pid).stdout.split():
            if (
                Path(f"/proc/{pid}/root/run/systemd/private").exists()
                and Path(f"/proc/{pid}/comm").read_text() == "systemd\n"
            ):
                return pid
    return None


@contextlib.contextmanager
def boot(root):
    command = ["systemd-nspawn", "--boot", "--directory", root, "--private-network", "--register=no"]
    command += ["--link-journal=no", "--console=pipe", f"--machine=dedupd-test-{os.getpid()}"]
    log = root.with_suffix(".log")
    with contextlib.ExitStack() as stack:
        groups = []
        if not Path("/run/systemd/system").exists():
            groups = stack.enter_context(own_cgroups())
            command.append("--keep-unit")

        def join_groups():
            for group in groups:
                (group / "cgroup.procs").write_text("0")

        sink = stack.enter_context(open(log, "w"))
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, preexec_fn=join_groups
        )
        stack.callback(process.wait)
        stack.callback(process.terminate)  # It shuts the container down in order.
        container = Container(root, wait_for(lambda: _find_init(process, log), "the container's systemd"))
        container.attempt("systemctl is-system-running --wait")
        stack.enter_context(network_of(container.pid))
        yield container
