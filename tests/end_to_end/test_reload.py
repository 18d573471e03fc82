import os
import socket

import pytest
from harness import Conversation, connect, free_port, verdicts


def test_filters_and_listeners_come_and_go_while_others_stay_connected(serve):
    daemon = serve(config="")
    address = f"127.0.0.1:{free_port()}"
    more = f"[filter.b]\ncapacity = 10\n[listener.b]\naddress = {address}\nfilter = b"
    with Conversation(daemon.address) as client:
        assert [client.ask("begin"), client.ask("add a")] == ["ok", "new"]
        daemon.configure(more)
        assert daemon.ask("reload") == "ok"
        assert verdicts(address, b"add x") == ["new"]
        assert [client.ask("commit"), client.ask("use b")] == ["ok", "ok"]
        daemon.configure("")
        daemon.reload()
        with pytest.raises(ConnectionRefusedError):
            connect(address)
        assert client.ask("add y").startswith("error command")
        daemon.configure(more)
        daemon.reload()
        assert [client.ask("use b"), client.ask("check x"), client.ask("check y")] == ["ok", "seen", "new"]


def test_a_bad_file_or_a_taken_port_keeps_the_old_settings(serve):
    daemon = serve(config="[filter.b]\ncapacity = 10")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash = f"[filter.c]\ncapacity = 10\n[listener.c]\naddress = 127.0.0.1:{taken.getsockname()[1]}"
        for text, reason in [("capacty = 1", "did you mean 'capacity'"), (clash, "already in use")]:
            daemon.configure(text)
            assert reason in daemon.ask("reload")
            assert daemon.ask("filters") == '["b","default"]'
    assert daemon.ask("reload") == "ok"
    assert daemon.ask("filters") == '["c","default"]'


def test_a_change_that_needs_a_restart_is_logged(serve):
    daemon = serve(config="capacity = 10")
    daemon.configure("capacity = 20\nmax_line = 1k")
    daemon.reload()
    assert daemon.log().count("at the next restart") == 2
    assert daemon.stats()["capacity"] == 10


def test_systemd_hears_of_readiness_reloads_and_progress(serve, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(60)

        def hear(wanted):
            while not (message := manager.recv(1000).decode()).startswith(wanted):
                pass
            return message

        daemon = serve(env={**os.environ, "NOTIFY_SOCKET": str(folder / "notify"), "WATCHDOG_USEC": "900000"})
        assert hear("STATUS=") == "STATUS=loading the state"
        hear("READY=1")
        hear("WATCHDOG=1")
        daemon.ask("add a")
        assert hear("STATUS=").startswith("STATUS=1 keys in")
        daemon.process.send_signal(1)
        hear("RELOADING=1")
        hear("READY=1")
        daemon.process.terminate()
        hear("STOPPING=1")
        hear("EXTEND_TIMEOUT_USEC=")
    assert daemon.process.wait(60) == 0
