"""The Debian package under a real systemd. Each test starts from a fresh install."""

import contextlib
import json
import os
import shutil
import socket
import ssl
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from container import boot, bootstrap, fetch_dependencies
from harness import ROOT, Conversation, connect, events, free_port, ids_in, verdicts, wait_for
from shell import BUILD, output

ADDRESS = "127.0.0.1:7460"
CONFIG = "/etc/dedupd/dedupd.conf"
KEYS = events(range(1000))
ALL_NEW, ALL_SEEN = ["new"] * 1000, ["seen"] * 1000


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    root = tmp_path_factory.mktemp("container") / "root"
    bootstrap(root)
    for revision in "12":
        package = output(
            ROOT / "scripts/package", root / "srv" / revision, env=os.environ | {"REVISION": revision}
        )
    fetch_dependencies(root, package)
    with boot(root) as container:
        container.run("useradd member; useradd stranger")
        yield container
    shutil.rmtree(root)


@pytest.fixture
def system(booted):
    booted.run("apt install -y /srv/1/dedupd_*.deb")
    yield booted
    print(booted.run("journalctl -u dedupd -u dedupd.socket --cursor-file=/run/cursor"))
    booted.run("""
        dpkg --purge dedupd
        systemctl reset-failed
        rm -rf /etc/dedupd /var/lib/dedupd /var/log/dedupd /run/dedupd /etc/systemd/system/dedupd.*.d
    """)


def show(system, name):
    return system.run(f"systemctl show dedupd --value -p {name}")


def log(system, flags=""):
    """Of the service's latest run."""
    return system.run(
        f"journalctl --sync; journalctl -o cat {flags} _SYSTEMD_INVOCATION_ID={show(system, 'InvocationID')}"
    )


def add_settings(system, text):
    with system.file(CONFIG).open("a") as file:
        file.write(text + "\n")


def drop_in(system, text, kind="service"):
    folder = system.file(f"/etc/systemd/system/dedupd.{kind}.d")
    folder.mkdir()
    (folder / "test.conf").write_text(f"[{kind.title()}]\n{text}\n")
    system.run("systemctl daemon-reload")


def start_with_keys(system):
    system.run("systemctl start dedupd")
    assert verdicts(ADDRESS, KEYS) == ALL_NEW


@contextlib.contextmanager
def in_a_loop(step):
    """Repeats `step` in a thread for as long as the block runs, and raises what it raised."""
    done = threading.Event()

    def repeat():
        while not done.wait(0.001):
            step()

    with ThreadPoolExecutor() as pool:
        result = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        result.result()


@contextlib.contextmanager
def replaced_with_no_refusal(system):
    before = show(system, "MainPID")
    with in_a_loop(lambda: connect(ADDRESS).close()):
        yield
    assert show(system, "MainPID") not in (before, "0")


def test_an_install_and_a_start_are_all_that_it_takes(system):
    assert show(system, "ActiveState") == "inactive"
    assert system.run("systemctl is-enabled dedupd.service dedupd.socket").split() == ["enabled"] * 2
    start_with_keys(system)
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN
    assert system.run("dedupd ask save") == "ok"
    assert system.run(f"stat -c %U /proc/{show(system, 'MainPID')}") == "dedupd"
    assert system.run("stat -c '%U %a' /var/lib/dedupd") == "dedupd 700"
    wait_for(lambda: show(system, "StatusText").startswith("1"), "the keys in the status line")
    assert "ready" in log(system)
    assert log(system, "-p warning") == ""
    assert system.run("dpkg --verify dedupd") == ""


def test_the_units_verify_and_are_exposed_by_at_most_one_and_a_half(system):
    assert system.run("systemd-analyze verify --man=no dedupd.service dedupd.socket 2>&1") == ""
    print(system.run("systemd-analyze security --threshold=15 dedupd.service").splitlines()[-1])


def test_the_kafka_unit_runs_a_member_that_waits_for_its_broker(system):
    unit = "dedupd-kafka@orders.service"
    settings = r"brokers = 127.0.0.1:9\ngroup = g\nfrom = a\nto = b\nkey = id\n"
    system.run(f"printf '{settings}' >/etc/dedupd/kafka-orders.conf")
    assert system.run(f"systemd-analyze verify --man=no {unit} 2>&1") == ""
    system.run(f"systemd-analyze security --threshold=15 {unit}; systemctl start {unit}")
    system.run(f"timeout 60 sh -c 'until journalctl -u {unit} | grep -q \"cannot reach\"; do sleep 1; done'")
    system.run(f"systemctl stop {unit}; rm /etc/dedupd/kafka-orders.conf")
    assert system.run(f"systemctl show -P Result {unit}") == "success"


def test_the_group_may_use_the_socket_but_not_administer(system):
    system.run("systemctl start dedupd; usermod -aG dedupd member")
    ask = "dedupd ask --connect unix:/run/dedupd/dedupd.sock"
    assert system.run("stat -c '%G %a' /run/dedupd/dedupd.sock") == "dedupd 660"
    assert system.run(f"runuser -u member -- {ask} add apple") == "new"
    assert "error denied" in system.attempt(f"runuser -u member -- {ask} clear default").stderr
    assert "Permission denied" in system.attempt(f"runuser -u stranger -- {ask} ping").stderr


def test_a_client_starts_the_service_through_its_socket(system):
    system.run("systemctl start dedupd.socket")
    assert show(system, "ActiveState") == "inactive"
    assert verdicts(ADDRESS, KEYS) == ALL_NEW


def test_the_socket_unit_can_hold_a_low_port_for_another_listener(system):
    start_with_keys(system)
    add_settings(system, "[filter.low]\n[listener.low]\nfilter = low\naddress = 127.0.0.1:514")
    drop_in(system, "ListenStream=127.0.0.1:514", kind="socket")
    system.run("systemctl restart dedupd.socket dedupd.service")
    assert verdicts("127.0.0.1:514", KEYS) == ALL_NEW
    assert system.run("dedupd ask reload") == "ok"
    assert verdicts("127.0.0.1:514", KEYS) == ALL_SEEN


def test_a_reload_adds_a_filter_and_a_listener_and_keeps_connections(system):
    system.run("systemctl start dedupd")
    with Conversation(ADDRESS) as client:
        assert client.ask("add apple") == "new"
        add_settings(
            system, "[filter.more]\n[listener.more]\nfilter = more\naddress = unix:/run/dedupd/more.sock"
        )
        system.run("systemctl reload dedupd")
        wait_for(lambda: "reloaded" in log(system), "the reload")
        assert client.ask("add apple") == "seen"
    assert system.run("dedupd ask --connect unix:/run/dedupd/more.sock add apple") == "new"
    assert show(system, "ActiveState") == "active"


def test_a_reload_of_a_bad_file_fails_and_the_daemon_serves_on(system):
    start_with_keys(system)
    add_settings(system, "capacty = 1M")
    assert system.attempt("systemctl reload dedupd").returncode != 0
    wait_for(lambda: "did you mean 'capacity'" in log(system), "the reason in the journal")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN


def test_a_start_with_a_bad_file_fails_once_and_logs_an_error(system):
    add_settings(system, "capacty = 1M")
    assert system.attempt("systemctl start dedupd").returncode != 0
    assert [show(system, name) for name in ("ActiveState", "ExecMainStatus", "NRestarts")] == [
        "failed",
        "78",
        "0",
    ]
    assert "capacty" in log(system, "-p err")


def test_a_restart_refuses_no_connection(system):
    start_with_keys(system)
    with replaced_with_no_refusal(system):
        system.run("systemctl restart dedupd; systemctl restart dedupd")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN
    assert system.run("dedupd ask save") == "ok"


def test_after_kill_9_it_comes_back_with_its_keys(system):
    start_with_keys(system)
    with replaced_with_no_refusal(system):
        system.run(f"kill -9 {show(system, 'MainPID')}")
        assert verdicts(ADDRESS, KEYS) == ALL_SEEN


def test_the_watchdog_spares_a_working_daemon_and_replaces_a_frozen_one(system):
    drop_in(system, "WatchdogSec=3s")
    start_with_keys(system)
    pid = show(system, "MainPID")
    time.sleep(4)
    assert show(system, "MainPID") == pid
    system.run(f"kill -STOP {pid}")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN
    assert show(system, "MainPID") != pid


def test_the_sandbox_lets_it_raise_its_limit_on_open_files(system):
    drop_in(system, "LimitNOFILE=256:2000")
    add_settings(system, "max_connections = 1000")
    system.run("systemctl start dedupd")
    assert int(system.run(f"grep 'open files' /proc/{show(system, 'MainPID')}/limits").split()[3]) > 1000


def test_an_upgrade_keeps_keys_and_settings_and_refuses_no_connection(system):
    add_settings(system, "[filter.mine]")
    start_with_keys(system)
    with replaced_with_no_refusal(system):
        system.run("apt install -y /srv/2/dedupd_*.deb")
    assert system.run("dpkg-query -W dedupd").endswith("-2")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN
    assert "mine" in json.loads(system.run("dedupd ask filters"))


def test_an_upgrade_leaves_a_disabled_service_alone(system):
    system.run("systemctl disable dedupd; apt install -y /srv/2/dedupd_*.deb")
    assert (show(system, "UnitFileState"), show(system, "ActiveState")) == ("disabled", "inactive")


@pytest.mark.parametrize("removal", ["remove", "purge"])
def test_removal_stops_it_and_keeps_the_state(system, removal):
    start_with_keys(system)
    system.run(f"apt {removal} -y dedupd")
    with pytest.raises(ConnectionRefusedError):
        connect(ADDRESS)
    assert system.file(CONFIG).exists() == (removal == "remove")
    system.run("apt install -y /srv/1/dedupd_*.deb; systemctl start dedupd")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN


def test_an_install_with_cmake_runs_as_a_service_too(system):
    system.run("dpkg --purge dedupd; userdel dedupd; groupdel -f dedupd || true")
    output(
        "cmake", "--install", BUILD, "--prefix", "/usr/local", env=os.environ | {"DESTDIR": str(system.root)}
    )
    try:
        system.run("systemd-sysusers && systemctl daemon-reload")
        start_with_keys(system)
        assert system.run(f"readlink /proc/{show(system, 'MainPID')}/exe") == "/usr/local/bin/dedupd"
    finally:
        system.run("systemctl stop dedupd.socket dedupd.service; find /usr/local -type f -delete")


def test_a_backup_brings_the_keys_back(system):
    start_with_keys(system)
    stop, start = "systemctl stop dedupd.socket dedupd.service", "systemctl start dedupd"
    system.run(f"{stop}; (umask 077; tar -C /var/lib -cf /root/dedupd.tar dedupd)")
    system.run(f"dedupd reset default --config {CONFIG}")
    start_with_keys(system)
    system.run(f"dedupd ask clear default; {stop}")
    system.run(f"mv /var/lib/dedupd /var/lib/dedupd.old; tar -C /var/lib -xf /root/dedupd.tar; {start}")
    assert verdicts(ADDRESS, KEYS) == ALL_SEEN


def test_tls_a_token_and_forwarding_work_in_the_sandbox(system, receive):
    system.run("mkdir -m 700 /etc/dedupd/private")
    private = system.file("/etc/dedupd/private")
    certificate, key = private / "cert.pem", private / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost"
    output("openssl", *request.split(), "-out", certificate, "-keyout", key)
    (private / "token").write_text("sesame\n")
    system.file("/etc/hosts").write_text("127.0.0.1 localhost\n")
    system.run("chown -R dedupd /etc/dedupd/private")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(certificate, key)
    store = receive(wrap=lambda client: server.wrap_socket(client, server_side=True)).start()
    tls = "tls_cert = /etc/dedupd/private/cert.pem\ntls_key = /etc/dedupd/private/key.pem"
    add_settings(
        system,
        f"""key = id
        [listener.clients]
        address = 127.0.0.1:7462
        token_file = /etc/dedupd/private/token
        {tls}
        [listener.shippers]
        address = 127.0.0.1:7470
        forward = tls://{store.address.replace("127.0.0.1", "localhost")}
        forward_ca = /etc/dedupd/private/cert.pem
        seen_to = file:/var/log/dedupd/seen.ndjson
        {tls}""",
    )
    system.run("systemctl start dedupd")

    client = ssl.create_default_context(cafile=certificate)
    with client.wrap_socket(connect("127.0.0.1:7470"), server_hostname="localhost") as shipper:
        shipper.sendall(events([1, 2, 1, 3]))
        assert ids_in(store.wait_for_lines(3)) == [1, 2, 3]
    repeats = system.file("/var/log/dedupd/seen.ndjson")
    wait_for(lambda: repeats.exists() and ids_in(repeats.read_bytes()) == [1], "the repeat in its file")
    ask = "cd /etc/dedupd/private; dedupd ask --connect tls://localhost:7462 --tls-ca cert.pem"
    assert system.run(f"{ask} --token-file token add 4") == "new"
    assert "error denied" in system.attempt(f"{ask} add 5").stderr

    system.run("cd /var/log/dedupd; mv seen.ndjson old; systemctl kill -s HUP --kill-who=main dedupd")
    wait_for(repeats.exists, "the file to be opened anew")


def test_with_no_privileges_a_stop_still_acknowledges_no_further_events(system):
    add_settings(system, "key = id\nstop_timeout = 2s")
    add_settings(system, f"[listener.in]\naddress = 127.0.0.1:7470\nforward = 127.0.0.1:{free_port()}")
    system.run("systemctl start dedupd")
    # The destination is away, so one of the two waits for the other's claim, and stays connected.
    with connect("127.0.0.1:7470") as first, connect("127.0.0.1:7470") as second:
        for shipper in first, second:
            shipper.sendall(events([1]))
        system.run("systemctl stop --no-block dedupd")
        wait_for(lambda: "stopping" in log(system), "the stop")
        for shipper in first, second:
            with contextlib.suppress(ConnectionError):
                shipper.sendall(events([2]))
        wait_for(lambda: show(system, "ActiveState") == "inactive", "the end of the stop")
        assert [acknowledged_bytes(first), acknowledged_bytes(second)] == [len(events([1]))] * 2


def acknowledged_bytes(client):
    """tcpi_bytes_acked, less the one that stands for the SYN."""
    return struct.unpack_from("Q", client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 128), 120)[0] - 1
