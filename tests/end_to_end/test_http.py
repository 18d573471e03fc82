import gzip
import http.client
import os
import socket
import subprocess
import time

import pytest
from harness import Conversation, connect, events, exchange, ids_in, read_all, wait_for


def poster(serve, settings="", flags=()):
    daemon = serve(*flags, config="key = id\n[listener.web]\naddress = http://127.0.0.1:0\n" + settings)
    daemon.url = daemon.addresses()[1]
    return daemon


def client_for(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)


def post(url, body, headers=None, method="POST", path="/"):
    client = client_for(url)
    client.request(method, path, body, headers or {})
    response = client.getresponse()
    return response.status, response.read()


def test_curl_gets_verdicts_for_a_small_body_and_a_large_one(serve, folder):
    daemon = poster(serve)

    def curl(data):
        (folder / "body").write_bytes(data)
        command = ["curl", "-sSf", "--noproxy", "*", "--data-binary", f"@{folder}/body", daemon.url]
        return subprocess.run(command, capture_output=True, check=True).stdout

    assert curl(b'{"id":0}\n{"id":0}\nquit').split(b":")[0] == b"new\nseen\nerror json"
    assert curl(events(range(400_000))) == b"seen\n" + b"new\n" * 399_999


def test_chunked_and_gzip_bodies_share_a_connection(serve):
    client = client_for(poster(serve, "emit = new").url)
    data = events(range(20_000), 100)
    packed = gzip.compress(data[:1000]) + gzip.compress(data[1000:] + data + events([20_000]))
    for body, headers, wanted in [
        (iter([data[:5], data[5:]]), {}, data),
        (iter([packed[:7], packed[7:]]), {"Content-Encoding": "GZIP"}, events([20_000])),
        (b"", {}, b""),
    ]:
        client.request("POST", "/any", body, headers)
        response = client.getresponse()
        assert (response.status, response.read(), response.will_close) == (200, wanted, False)


def test_pipelined_requests_are_answered_in_order(serve):
    request = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 8\r\n\r\n" + b'{"id":1}'
    reply = exchange(poster(serve).url, request * 2)
    assert [part.split(b"\r\n\r\n")[1] for part in reply.split(b"HTTP/1.1 200")[1:]] == [b"new\n", b"seen\n"]


def test_the_200_comes_only_after_delivery(serve, receive):
    receiver = receive()
    daemon = poster(serve, f"forward = {receiver.address}", ("--transaction-timeout", "200ms"))
    assert post(daemon.url, events([1, 2]))[0] == 503
    assert daemon.verdicts(b"check 1") == ["new"]
    receiver.start()
    wait_for(lambda: post(daemon.url, events([1, 2])) == (200, b""))
    assert daemon.verdicts(b"check 2") == ["seen"]
    assert ids_in(receiver.wait_for_lines(2)) == [1, 2]


def test_a_body_that_breaks_off_does_not_eat_its_retry(serve, folder):
    daemon = poster(serve, f"forward = file:{folder}/out\ninput = text")
    reply = exchange(daemon.url, b"POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\none\ntw")
    assert reply.startswith(b"HTTP/1.1 400")
    assert post(daemon.url, b"one\ntwo\ntw\n")[0] == 200
    assert (folder / "out").read_bytes() == b"one\ntwo\ntw\n"


def test_bad_requests_get_a_status_and_a_reason(serve):
    daemon = poster(serve, "emit = new")
    packed = gzip.compress(events(range(100)))
    assert post(daemon.url, packed[:-4], {"Content-Encoding": "gzip"}) == (400, b"the gzip data is cut off\n")
    assert post(daemon.url, events([1]), {"Content-Encoding": "gzip"})[0] == 400
    assert post(daemon.url, events([1]), {"Content-Encoding": "br"})[0] == 415
    assert post(daemon.url, events([1]), {"Origin": "http://example.test"})[0] == 403
    assert post(daemon.url, packed) == (400, b"this is gzip; send the header Content-Encoding: gzip\n")
    assert post(daemon.url, None, method="GET")[0] == 405
    assert exchange(daemon.url, events([1]) * 3).startswith(b"HTTP/1.1 400")
    assert exchange(daemon.url, b"POST /" + b"a" * 100_000).startswith(b"HTTP/1.1 400")
    assert daemon.stats()["keys"] == 0


@pytest.mark.skipif(bool(os.environ.get("DEDUPD_SANITIZE")), reason="measures memory")
def test_a_web_page_cannot_post_to_a_line_listener(serve):
    daemon = serve("--key", "id", config="[listener.text]\naddress = 127.0.0.1:0\ninput = text")
    for address in daemon.addresses():
        with connect(address) as browser:
            browser.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + events([1]))
            assert read_all(browser) == b""
    assert daemon.stats()["keys"] == 0


def test_metrics_count_and_health_fails_while_a_filter_is_full(serve):
    daemon = serve("--http", "127.0.0.1:0", "--capacity", 2, "--when-full", "refuse")

    def get(path):
        return post(daemon.addresses()[1], None, method="GET", path=path)

    assert get("/healthz") == (200, b"ok\n")
    daemon.verdicts(b"add a\nadd a\nadd b\nadd c\n{")
    assert get("/healthz") == (503, b"filter default: full\n")
    assert set(get("/metrics")[1].splitlines()) >= {
        b'dedupd_verdicts_total{filter="default",verdict="new"} 2',
        b'dedupd_verdicts_total{filter="default",verdict="seen"} 1',
        b'dedupd_errors_total{filter="default",code="full"} 1',
        b'dedupd_errors_total{filter="default",code="json"} 1',
        b'dedupd_full{filter="default"} 1',
    }
    assert get("/")[0] == 404
    daemon.ask("clear default")
    assert get("/healthz")[0] == 200


@pytest.mark.parametrize("count", [2, 30_000])
@pytest.mark.parametrize("stalls", [False, True])
def test_an_upload_that_breaks_or_stalls_leaves_all_its_events_to_the_retry(serve, count, stalls):
    daemon = poster(serve, "emit = new", ("--transaction-timeout", "1s"))
    half = events(range(count), 100)
    with connect(daemon.url) as client:
        client.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (2 * len(half)) + half)
        wait_for(lambda: daemon.stats()["new"] == count)
        if not stalls:
            client.close()
        assert post(daemon.url, half + half) == (200, half)
    wait_for(lambda: daemon.stats()["keys"] == count)


def test_a_stop_lets_a_request_for_verdicts_finish(serve):
    daemon = poster(serve)
    with connect(daemon.url) as client:
        client.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(events([1, 2])) + events([1]))
        wait_for(lambda: daemon.stats()["new"] == 1)
        daemon.process.terminate()
        wait_for(lambda: "stopping" in daemon.log())
        client.sendall(events([2]))
        reply = read_all(client)
    assert reply.startswith(b"HTTP/1.1 200") and reply.endswith(b"new\nnew\n")
    assert daemon.process.wait(60) == 0


def test_a_stranger_gets_its_status_from_a_listener_that_forwards_too(serve, folder):
    daemon = poster(serve, f"forward = file:{folder}/out\nallow = 127.0.0.2")
    assert exchange(daemon.url, b"").startswith(b"HTTP/1.1 403")


def head_for(body, version=b"1.1"):
    """Of a body that is longer than what will be sent."""
    return b"POST / HTTP/%s\r\nContent-Length: %d\r\n\r\n" % (version, len(body) + 9)


def test_an_answer_that_fails_gives_up_its_claims_though_nobody_reads_it(serve):
    daemon = poster(serve, "emit = new")
    body = events(range(20_000), 1000)
    with connect(daemon.url) as deaf:
        deaf.sendall(head_for(body) + body)
        deaf.shutdown(socket.SHUT_WR)
        wait_for(lambda: [daemon.stats()[name] for name in ("new", "claims", "keys")] == [20_000, 0, 0])


def test_a_stalled_answer_remembers_just_the_events_that_it_delivered(serve):
    """The first half is committed early, at a held key. The second half's claims time out before that."""
    daemon = poster(serve, "emit = new", ("--transaction-timeout", "2s"))
    first, second = events(range(20_000), 1000), events(range(20_000, 40_000), 1000)
    with connect(daemon.url) as client:
        with Conversation(daemon.address) as rival:
            assert [rival.ask("begin"), rival.ask("add 20000")] == ["ok", "new"]
            client.sendall(head_for(first + second) + first + second[:2000])
            wait_for(lambda: daemon.stats()["new"] > 20_000)
            time.sleep(0.1)
        client.sendall(second[2000:])
        received = 0
        while received < len(first) + 10_000:
            received += len(block := client.recv(1 << 16))
            time.sleep(len(block) / 5e6)
        wait_for(lambda: daemon.stats()["claims"] == 0)
    assert set(daemon.verdicts(b"begin\n" + second)[1:]) == {"new"}


def test_an_answer_without_chunks_is_reset_if_it_breaks_off(serve):
    daemon = poster(serve, "emit = new")
    body = events(range(2000), 1000)
    with connect(daemon.url) as client:
        client.sendall(head_for(body, b"1.0") + body)
        assert client.recv(12) == b"HTTP/1.1 200"
        daemon.process.terminate()
        with pytest.raises(ConnectionResetError):
            while client.recv(1 << 20):
                pass
