import os
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Conversation, connect, events, exchange, free_port, read_all, run, verdicts, wait_for


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """Self-signed certificates for 127.0.0.1, each its own authority."""
    folder = tmp_path_factory.mktemp("pki")
    for name in ["server", "client", "stranger"]:
        request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        files = f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        subprocess.run(f"{request} {files}".split(), cwd=folder, check=True, capture_output=True)
    return folder


def identity(pki, name, prefix="--tls"):
    return [f"{prefix}-cert", pki / f"{name}.pem", f"{prefix}-key", pki / f"{name}.key"]


def test_only_allowed_networks_get_in(serve):
    address = serve("--listen", "127.0.0.1:0", "--allow", "127.0.0.2/31").addresses()[1]
    assert exchange(address, b"") == b"error denied: 127.0.0.1 is not in allow\n"
    port = int(address.split(":")[1])
    with Conversation(client=socket.create_connection(("127.0.0.1", port), 60, ("127.0.0.3", 0))) as client:
        assert client.ask("add a") == "new"


def test_a_token_guards_lines_and_http_and_is_never_logged(serve, folder):
    (folder / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    daemon = serve("--token-file", folder / "token", "--listen", "http://127.0.0.1:0")
    assert daemon.verdicts(b"add a\nauth s3cre7\nadd a") == ["error denied"] * 2
    assert daemon.verdicts(b"auth s3cret\nadd a") == ["ok", "new"]
    for header, status in [
        (b"", b"401"),
        (b"Authorization: Bearer no\r\n", b"401"),
        (b"authorization: bearer s3cret\r\n", b"200"),
    ]:
        assert exchange(daemon.addresses()[1], b"POST / HTTP/1.1\r\n" + header + b"\r\n").split()[1] == status
    assert run("ask", "--connect", daemon.address, "check", "a").returncode == 2
    assert (
        run("ask", "--connect", daemon.address, "--token-file", folder / "token", "add", "a").returncode == 0
    )
    assert "s3cre" not in daemon.log()


def test_a_forwarding_listener_passes_nothing_without_the_token(serve, folder):
    (folder / "token").write_text("s3cret")
    daemon = serve(
        "--token-file", folder / "token", "--key", "id", "--forward", f"file:{folder}/out", "--max-line", 99
    )
    for data in [events([1]), b"x" * 100_000, b"auth s3cret\n" + events([2])]:
        assert exchange(daemon.address, data) == b""
    assert (folder / "out").read_bytes() == events([2])


def test_a_client_that_never_greets_is_dropped(serve, folder, pki):
    (folder / "token").write_text("s3cret")
    tls = serve("--listen", "127.0.0.1:0", *identity(pki, "server"))
    token = serve("--token-file", folder / "token", "--listen", "http://127.0.0.1:0")
    silent = [connect(address) for address in [tls.addresses()[1], *token.addresses()]]
    with Conversation(tls.address) as trusted:
        assert [read_all(client) for client in silent] == [b""] * 3
        assert trusted.ask("ping") == "pong"


def test_administration_needs_a_unix_socket(serve):
    address = serve("--listen", "127.0.0.1:0").addresses()[1]
    assert verdicts(address, b"add a\nclear default\nsave\nreload\ncheck a") == ["new"] + [
        "error denied"
    ] * 3 + ["seen"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_a_member_of_the_sockets_group_may_ask_but_not_administer(serve, folder):
    daemon = serve()
    folder.chmod(0o755)
    command = ["nc", "-NU", daemon.address[5:]]
    member = subprocess.run(command, input=b"add a\nsave\n", capture_output=True, user=65534, group=0)
    assert member.stdout.startswith(b"new\nerror denied")
    assert (
        subprocess.run(
            command, input=b"", capture_output=True, user=65534, group=65534, extra_groups=[]
        ).returncode
        != 0
    )


def test_tls_clients_and_server_verify_each_other(serve, pki):
    daemon = serve("--listen", "127.0.0.1:0", *identity(pki, "server"), "--tls-client-ca", pki / "client.pem")
    address = daemon.addresses()[1]
    trust = ["--tls-ca", pki / "server.pem"]
    data = events(range(50_000), 100)
    assert (
        run("pipe", "--connect", address, *trust, *identity(pki, "client"), data=data + data).stdout == data
    )
    for place, flags in [
        (address, trust),
        (address, trust + identity(pki, "stranger")),
        (address, ["--tls-ca", pki / "stranger.pem", *identity(pki, "client")]),
        (address, identity(pki, "client")),
        (address.replace("127.0.0.1", "localhost"), trust + identity(pki, "client")),
        (address.removeprefix("tls://"), []),
    ]:
        assert run("ask", "--connect", place, *flags, "add", "a").returncode == 69
    assert daemon.verdicts(b"check a") == ["new"]


def test_curl_posts_over_https(serve, pki):
    url = serve("--listen", "https://127.0.0.1:0", *identity(pki, "server")).addresses()[1]
    command = ["curl", "-sSf", "--noproxy", "*", "--cacert", pki / "server.pem", "--data-binary", "1\n1", url]
    assert subprocess.run(command, capture_output=True).stdout == b"new\nseen\n"


def test_forwarding_over_tls_waits_for_a_receiver_that_it_trusts_and_that_trusts_it(serve, pki, folder):
    inlet = f"127.0.0.1:{free_port()}"
    for name in ["server.pem", "server.key", "client.pem"]:
        shutil.copy(pki / name.replace(name.split(".")[0], "stranger"), folder / name)
    guard = [*identity(folder, "server"), "--tls-client-ca", folder / "client.pem"]
    receiver = serve("--listen", inlet, *guard, "--key", "id", "--forward", f"file:{folder}/out")
    trust = ["--forward-ca", pki / "server.pem", *identity(pki, "client", "--forward")]
    sender = serve("--key", "id", "--forward", f"tls://{inlet}", *trust)
    wait_for(lambda: "certificate is not accepted" in sender.log())
    with connect(sender.address) as client:
        client.sendall(events([1]))
        for name in ["server.pem", "server.key", "client.pem"]:
            shutil.copy(pki / name, folder / name)
            if name != "server.pem":
                receiver.reload()
        data = events(range(50_000), 100)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        read_all(client)
    receiver.stop()
    assert (folder / "out").read_bytes() == events([1]) + data.replace(events([1], 100), b"")


def test_a_reload_brings_new_certificates_and_leaves_connections_alone(serve, pki, folder):
    def install(name):
        for ending in ["pem", "key"]:
            shutil.copy(pki / f"{name}.{ending}", folder / f"live.{ending}")

    def converse(name):
        context = ssl.create_default_context(cafile=pki / f"{name}.pem")
        return Conversation(client=context.wrap_socket(connect(address), server_hostname="127.0.0.1"))

    install("server")
    daemon = serve("--listen", "127.0.0.1:0", *identity(folder, "live"))
    address = daemon.addresses()[1]
    with converse("server") as old:
        install("stranger")
        daemon.reload()
        with converse("stranger") as new:
            assert (old.ask("add a"), new.ask("add a")) == ("new", "seen")


def test_a_token_is_not_sent_to_a_listener_that_would_pass_it_on(serve, folder):
    (folder / "token").write_text("s3cret\n")
    daemon = serve("--key", "id", "--emit", "tagged")
    result = run("ask", "--connect", daemon.address, "--token-file", folder / "token", "stats")
    assert (result.returncode, b"does not take commands" in result.stderr) == (78, True)
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        pool.submit(run, "ask", "--connect", address, "--token-file", folder / "token", "stats")
        with server.accept()[0] as client:
            assert client.recv(100) == b"ping\n"


def test_ask_gives_up_on_a_guarded_listener_that_takes_no_commands(serve, folder):
    (folder / "token").write_text("s3cret\n")
    daemon = serve("--input", "text", "--token-file", folder / "token")
    result = run("ask", "--connect", daemon.address, "--token-file", folder / "token", "add", "a")
    assert (result.returncode, b"does not take commands" in result.stderr) == (78, True)
