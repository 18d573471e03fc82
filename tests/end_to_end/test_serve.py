import json
import random
import resource
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import IS_SANITIZED, Conversation, connect, events, exchange, read_all, run, verdicts, wait_for


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def test_netcat_gets_the_textbook_answers_over_tcp_and_a_unix_socket(serve):
    daemon = serve("-m", 10, "-k", 3, "--when-full", "saturate", "--listen", "127.0.0.1:0")

    def netcat(data, *place):
        return subprocess.run(["nc", "-N", *place], input=data, capture_output=True, timeout=60).stdout

    assert (
        netcat(b"check apple\nadd apple\ncheck apple", *daemon.addresses()[1].split(":"))
        == b"new\nnew\nseen\n"
    )
    assert netcat(b"ADD apple\n", "-U", daemon.address[5:]) == b"seen\n"
    assert (daemon.stats()["m"], daemon.stats()["k"], daemon.stats()["layout"]) == (10, 3, "classic")


@pytest.mark.skipif(not has_ipv6(), reason="no IPv6 loopback")
def test_ipv6(serve):
    assert verdicts(serve("--listen", "[::1]:0").addresses()[1], b"[1]\n[1.0]") == ["new", "seen"]


def test_listeners_have_their_own_filter_input_and_form(serve):
    daemon = serve(
        config="[filter.words]\ncapacity = 100\n"
        "[listener.text]\naddress = 127.0.0.1:0\nfilter = words\ninput = text\nemit = json\n"
    )
    assert (
        exchange(daemon.addresses()[1], b"quit\nquit")
        == b'{"line":1,"verdict":"new"}\n{"line":2,"verdict":"seen"}\n'
    )
    assert daemon.verdicts(b"check quit\nuse words\ncheck quit") == ["new", "ok", "seen"]
    assert "filter words: key *;" in daemon.log()


def test_a_log_in_many_spellings_gets_the_verdicts_of_an_exact_set(serve):
    chance = random.Random(1)
    lines, wanted, known = [], [], set()
    for _ in range(30_000):
        key = (
            f"10.0.0.{chance.randrange(99)}",
            chance.choice(["é", "a\n", 7, 2**70, None]),
            chance.randrange(40),
        )
        host = {"id.host": key[0]} if chance.random() < 0.5 else {"id": {"host": key[0]}}
        members = list(
            {**host, "q": key[1], "list": [chance.random(), key[2]], "ts": chance.random()}.items()
        )
        chance.shuffle(members)
        lines.append(json.dumps(dict(members), ensure_ascii=chance.random() < 0.5).encode())
        wanted.append("error key" if key[1] is None else "seen" if key in known else "new")
        known.add(key)
    assert serve("--key", "id.host, q, list.1").verdicts(b"\r\n".join(lines)) == wanted


@pytest.mark.parametrize("persistence", ["journal", "sync"])
def test_eight_connections_racing_get_one_new_for_each_key_while_the_filter_grows(serve, persistence):
    daemon = serve("--capacity", 1000, "--error-rate", 1e-15, "--threads", 4, "--persistence", persistence)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(daemon.verdicts, [events(range(60_000))] * 8))
    assert [column.count("new") for column in zip(*replies, strict=True)] == [1] * 60_000
    assert daemon.stats()["generations"] > 3


def test_many_clients_with_one_request_each_get_one_new_between_them(serve):
    daemon = serve()
    clients = [Conversation(daemon.address) for _ in range(50)]
    for key in range(20):
        for client in clients:
            client.socket.sendall(b"add %d\n" % key)
        assert sorted(client.replies.readline() for client in clients) == [b"new\n"] + [b"seen\n"] * 49


def test_a_client_may_send_a_million_events_before_it_reads(serve):
    with connect(serve("--emit", "json").address) as client:
        client.sendall(b"".join(b"[%d]\n" % i for i in range(1_000_000)))
        client.shutdown(socket.SHUT_WR)
        assert read_all(client).count(b"\n") == 1_000_000


def test_a_client_that_never_reads_is_paused_alone_and_loses_nothing(serve):
    daemon = serve("--max-memory", "100MiB")
    with connect(daemon.address) as deaf:
        deaf.setblocking(False)
        sent = 0
        while "not reading its replies" not in daemon.log():
            try:
                sent += deaf.send(b"?\n" * 10_000)
            except BlockingIOError:
                time.sleep(0.01)
        assert daemon.verdicts(b"add a") == ["new"]
        deaf.settimeout(60)
        deaf.shutdown(socket.SHUT_WR)
        assert read_all(deaf).count(b"\n") == (sent + 1) // 2
    assert daemon.log().count("needs a listener with `forward`") == 1


def test_a_client_past_max_connections_is_told_so(serve):
    daemon = serve("--max-connections", 1)
    with Conversation(daemon.address) as first:
        assert first.ask("ping") == "pong"
        assert exchange(daemon.address, b"") == b"error denied: max_connections is reached\n"
    wait_for(lambda: daemon.ask("ping") == "pong")


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers need descriptors too")
def test_running_out_of_descriptors_neither_spins_nor_stops_the_daemon(serve):
    daemon = serve()
    pid = daemon.process.pid

    def context_switches():
        return int(Path(f"/proc/{pid}/status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])

    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (daemon.descriptors(), limits[1]))
    with Conversation(daemon.address) as client:
        wait_for(lambda: "new clients have to wait" in daemon.log())
        before = context_switches()
        wait_for(lambda: context_switches() > before + 3, "the daemon to sleep between tries")
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        assert client.ask("add a") == "new"


def test_a_stale_socket_is_replaced_and_a_live_one_or_a_file_never(serve, folder):
    daemon = serve()
    second = run("serve", "--listen", daemon.address, "--persistence", "none")
    assert (second.returncode, b"already in use" in second.stderr) == (74, True)
    assert daemon.ask("ping") == "pong"
    daemon.kill()
    assert daemon.start().ask("ping") == "pong"
    daemon.stop()
    assert not Path(daemon.address[5:]).exists()
    (folder / "file").write_text("mine")
    assert run("serve", "--listen", f"unix:{folder}/file", "--persistence", "none").returncode == 74
    assert (folder / "file").read_text() == "mine"


def test_a_stop_answers_just_the_events_that_it_recorded(serve):
    daemon = serve("--key", "id")
    with ThreadPoolExecutor(1) as pool:
        replies = pool.submit(daemon.verdicts, events(range(500_000)))
        wait_for(lambda: daemon.stats()["new"] > 0)
        daemon.stop()
    assert daemon.start().stats()["keys"] == replies.result().count("new")


def test_a_wrong_key_is_warned_of_once(serve):
    daemon = serve("--key", "uid")
    for _ in range(2):
        assert set(daemon.verdicts(events(range(5000)))) == {"error key"}
    assert daemon.log().count("lack the key 'uid'") == 1


def test_a_lost_connection_or_a_time_out_releases_claims(serve):
    daemon = serve("--transaction-timeout", "300ms")
    with Conversation(daemon.address) as idle:
        idle.socket.sendall(b"begin\nadd a\n")
        assert [idle.replies.readline(), idle.replies.readline()] == [b"ok\n", b"new\n"]
        wait_for(lambda: daemon.verdicts(b"begin\nadd a") == ["ok", "new"], "the claim to expire")
        assert idle.ask("commit").startswith("error expired")
    assert daemon.verdicts(b"begin\nadd a\ncommit\ncheck a") == ["ok", "new", "ok", "seen"]


def test_a_client_that_half_closes_and_never_reads_holds_no_claims(serve):
    daemon = serve("--key", "id")
    with connect(daemon.address) as deaf:
        deaf.sendall(b"begin\n" + events(range(200_000)))
        deaf.shutdown(socket.SHUT_WR)
        wait_for(lambda: (daemon.stats()["new"], daemon.stats()["claims"]) == (200_000, 0))
