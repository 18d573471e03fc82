import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Conversation, connect, events, exchange, free_port, ids_in, read_all, wait_for


def forwarder(serve, target, settings="", flags=()):
    """`daemon.address` answers commands, and `daemon.inlet` forwards."""
    inlet = f"127.0.0.1:{free_port()}"
    config = "key = id\ncapacity = 100k\nerror_rate = 1e-15\n"
    config += f"[listener.in]\naddress = {inlet}\nforward = {target}\n"
    daemon = serve(*flags, config=config + settings)
    daemon.inlet = inlet
    return daemon


@pytest.mark.parametrize("kind", ["tcp", "unix"])
@pytest.mark.parametrize("persistence", ["journal", "sync"])
def test_first_occurrences_and_unjudged_lines_go_on_and_nothing_comes_back(
    serve, receive, folder, kind, persistence
):
    receiver = receive(f"unix:{folder}/sink" if kind == "unix" else None).start()
    flags = ("--max-line", 1000, "--persistence", persistence)
    daemon = forwarder(serve, receiver.address, f"seen_to = file:{folder}/seen", flags)
    odd = b'quit\n{"id":\n{"no":"key"}\r\n' + b"x" * 3_000_000 + b"\n"
    data = events(range(30_000), 200)
    assert exchange(daemon.inlet, data + odd + data + odd) == b""
    assert receiver.wait_for_lines(30_008) == data + odd + odd
    assert (folder / "seen").read_bytes() == data
    assert (daemon.stats()["keys"], daemon.stats()["errors"], daemon.stats()["claims"]) == (30_000, 8, 0)


def test_two_feeds_of_one_stream_yield_each_event_once_and_in_order(serve, receive):
    receiver = receive().start()
    daemon = forwarder(serve, receiver.address)
    data = events(range(100_000), 100)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(exchange, [daemon.inlet] * 2, [data] * 2))
    daemon.stop()
    receiver.stop()
    assert receiver.data() == data


def test_feeds_in_opposite_orders_do_not_deadlock(serve, folder):
    daemon = forwarder(serve, f"file:{folder}/out")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(exchange, [daemon.inlet] * 2, [events(range(50_000)), events(range(49_999, -1, -1))]))
    assert sorted(ids_in((folder / "out").read_bytes())) == list(range(50_000))


def test_lines_of_different_senders_never_interleave(serve, folder):
    daemon = forwarder(serve, f"file:{folder}/out", flags=("--max-line", 100))
    with connect(daemon.inlet) as slow:
        slow.sendall(b"a" * 100_000)
        wait_for(lambda: daemon.stats()["errors"] == 1)
        exchange(daemon.inlet, events([1]))
        slow.sendall(b"a")
        slow.shutdown(socket.SHUT_WR)
        read_all(slow)
    assert (folder / "out").read_bytes() == events([1]) + b"a" * 100_001 + b"\n"


def test_a_key_is_not_remembered_while_its_event_is_undelivered(serve, receive):
    receiver = receive().start()
    receiver.reading.clear()
    daemon = forwarder(serve, receiver.address)
    data = events(range(100_000), 400)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(exchange, daemon.inlet, data)
        wait_for(lambda: daemon.stats()["claims"] > 15_000, "backpressure")
        assert daemon.stats()["new"] < 100_000
        daemon.kill()
    receiver.reading.set()
    exchange(daemon.start().inlet, data)
    daemon.stop()
    receiver.stop()
    assert set(ids_in(receiver.data())) == set(range(100_000))


def test_senders_wait_while_the_destination_is_away(serve, receive):
    receiver = receive()
    daemon = forwarder(serve, receiver.address)
    wait_for(lambda: "is away" in daemon.log())
    data = events(range(50_000), 200)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(exchange, daemon.inlet, data)
        assert daemon.stats()["new"] == 0
        receiver.start()
        sending.result()
    assert receiver.wait_for_lines(50_000) == data
    assert "is back" in daemon.log()


def test_a_stop_keeps_undelivered_events_and_they_go_out_first(serve, receive):
    receiver = receive()
    daemon = forwarder(serve, receiver.address, flags=("--stop-timeout", "100ms"))
    wait_for(lambda: "is away" in daemon.log())
    with connect(daemon.inlet) as first, connect(daemon.inlet) as second:
        first.sendall(events([1, 2, 1]))
        second.sendall(events([2]))
        daemon.stop()
    assert daemon.start().verdicts(b"check 1") == ["new"]
    daemon.stop()
    receiver.start()
    exchange(daemon.start().inlet, events([3, 1, 2]))
    daemon.stop()
    receiver.stop()
    assert sorted(ids_in(receiver.data())[:-1]) in ([1, 2], [1, 2, 2])
    assert ids_in(receiver.data())[-1] == 3
    assert list((daemon.state / "undelivered.d").iterdir()) == []


def test_a_chain_of_two_daemons_loses_nothing_when_the_second_restarts(serve, folder):
    second = forwarder(serve, f"file:{folder}/out")
    first = forwarder(serve, second.inlet)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(exchange, first.inlet, events(range(300_000), 100))
        for _ in range(3):
            wait_for(lambda: second.stats()["new"] > 0 or sending.done())
            second.stop()
            second.start()
    first.stop()
    second.stop()
    assert ids_in((folder / "out").read_bytes()) == list(range(300_000))


def test_a_file_is_reopened_on_sighup_and_a_torn_line_is_closed(serve, folder):
    (folder / "out").write_bytes(b"torn")
    daemon = forwarder(serve, f"file:{folder}/out", "emit = tagged")
    exchange(daemon.inlet, b'{"id":1}\n')
    (folder / "out").rename(folder / "out.1")
    daemon.reload()
    exchange(daemon.inlet, b'{"id":1}\n')
    assert (folder / "out.1").read_bytes() == b'torn\n{"id":1,"duplicate":false}\n'
    assert (folder / "out").read_bytes() == b'{"id":1,"duplicate":true}\n'


def test_a_deleted_file_is_made_again(serve, folder):
    daemon = forwarder(serve, f"file:{folder}/out")
    exchange(daemon.inlet, events([1]))
    (folder / "out").unlink()
    exchange(daemon.inlet, events([2]))
    assert (folder / "out").read_bytes() == events([2])


def test_a_file_that_cannot_be_written_holds_events_back_until_it_can(serve, folder):
    daemon = forwarder(serve, f"file:{folder}/later/out")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(exchange, daemon.inlet, events([1]))
        wait_for(lambda: "is away" in daemon.log())
        assert daemon.verdicts(b"check 1") == ["new"]
        (folder / "later").mkdir()
    assert (folder / "later" / "out").read_bytes() == events([1])


def test_events_come_back_to_a_sender_that_asks_for_them(serve):
    daemon = serve("--key", "id", "--emit", "new", "--listen", "127.0.0.1:0")
    data = events(range(30_000), 200)
    assert exchange(daemon.addresses()[1], data + data) == data
    assert exchange(daemon.address, data + b"quit") == b"quit\n"


def test_a_sender_that_never_takes_its_events_does_not_hold_their_keys_for_ever(serve):
    config = "[listener.ask]\naddress = 127.0.0.1:0"
    daemon = serve("--key", "id", "--emit", "new", "--transaction-timeout", "200ms", config=config)
    with connect(daemon.address) as deaf, Conversation(daemon.addresses()[1]) as client:
        deaf.sendall(events(range(10_000), 500))
        wait_for(lambda: '"new":10000' in client.ask("stats"))
        assert exchange(daemon.address, events([9999])) == events([9999])


def send_until_acknowledged(address, data):
    """An orderly close is the acknowledgement; a reset is not."""
    while True:
        try:
            with connect(address) as client:
                client.sendall(data)
                client.shutdown(socket.SHUT_WR)
                if client.recv(1) == b"":
                    return
        except OSError:
            time.sleep(0.005)


def test_no_event_is_lost_when_daemon_consumer_and_link_fail_at_random(serve, receive):
    chance = random.Random(1)
    receiver = receive().start()
    daemon = forwarder(serve, receiver.address)
    batch, faults, batches = 2000, 24, 0
    done = threading.Event()

    def send():
        nonlocal batches
        while not done.is_set():
            send_until_acknowledged(daemon.inlet, events(range(batches * batch, (batches + 1) * batch), 100))
            batches += 1

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            for _ in range(faults):
                wait_for(lambda before=batches: batches > before, "progress")
                time.sleep(chance.random() * 0.01)
                chance.choice(
                    [
                        lambda: (daemon.kill(), daemon.start()),
                        lambda: (receiver.stop(), receiver.start()),
                        receiver.cut,
                    ]
                )()
        finally:
            done.set()
        sending.result()
    daemon.stop()
    receiver.stop()
    ids = ids_in(receiver.data())
    assert set(ids) == set(range(batches * batch))
    assert len(ids) - batches * batch <= faults * batch


def test_a_reload_takes_undelivered_events_and_open_connections_to_the_new_target(serve, receive, folder):
    receiver = receive().start()
    receiver.reading.clear()
    daemon = forwarder(serve, receiver.address)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(exchange, daemon.inlet, events(range(100_000), 400))
        wait_for(lambda: daemon.stats()["claims"] > 15_000, "backpressure")
        settings = (daemon.folder / "dedupd.conf").read_text()
        daemon.configure(settings.replace(receiver.address, f"file:{folder}/out"))
        daemon.reload()
    assert (daemon.stats()["keys"], daemon.stats()["claims"]) == (100_000, 0)
    moved = ids_in((folder / "out").read_bytes())
    assert moved == list(range(moved[0], 100_000))


def test_a_refused_sender_gets_no_orderly_close(serve, folder):
    daemon = forwarder(serve, f"file:{folder}/out", "allow = 127.0.0.2")
    with pytest.raises(ConnectionResetError), connect(daemon.inlet) as client:
        client.recv(1)


def test_a_client_of_a_socket_from_systemd_may_connect_during_a_stop(serve, receive):
    receiver = receive()
    daemon = forwarder(serve, receiver.address)
    daemon.stop()
    with socket.create_server(("127.0.0.1", int(daemon.inlet.split(":")[1]))) as passed:
        activate = 'exec 3<&0 </dev/null; LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"'
        command = ["sh", "-c", activate, "sh", *daemon.command()]
        daemon.command = lambda: command
        daemon.start(stdin=passed)
        with connect(daemon.inlet) as early:
            early.sendall(events([1]))
            wait_for(lambda: daemon.ask("ping") and "is away" in daemon.log())
            daemon.process.terminate()
            wait_for(lambda: "stopping" in daemon.log())
            with connect(daemon.inlet) as late:
                late.sendall(events([2]))
                receiver.start()
                assert daemon.process.wait(60) == 0
                daemon.start(stdin=passed)
    assert ids_in(receiver.wait_for_lines(2)) == [1, 2]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_sender_whose_events_come_back_is_reset_if_some_were_not_judged(serve, end):
    daemon = serve("--key", "id", "--emit", "new", "--listen", "127.0.0.1:0")
    with connect(daemon.addresses()[1]) as client:
        client.sendall(events([1]))
        assert client.recv(100) == events([1])
        getattr(daemon, end)()
        with pytest.raises(ConnectionResetError):
            client.recv(100)
