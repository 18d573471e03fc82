from collections import Counter

import pytest
from harness import exchange, free_port, wait_for
from recipes import recipe, serve_recipe

# 60 MB, where the buffers of a socket hold a few. Each text is logged twice, and both must arrive.
MESSAGES = [f'order {i // 2} of "Zoë" in C:\\shop {"x" * 2000}' for i in range(30_000)]
BOTH = pytest.mark.parametrize("name", ["rsyslog", "syslog-ng"])


def drop_in(name, sender, port):
    spool = {"/var/lib/syslog-ng": sender.folder} if name == "syslog-ng" else {}
    return recipe(f"{name}.conf", {7470: port, **spool})


def assert_each_arrives_once(messages, receiver):
    events = receiver.wait_for_events(len(messages))
    assert len({event["id"] for event in events}) == len(events) == len(messages)
    assert not Counter(messages) - Counter(event["message"] for event in events)
    assert {(event["host"], event["program"]) for event in events} == {("web1", "shop")}


@BOTH
def test_a_backlog_reaches_a_late_receiver_and_a_replay_does_not(name, logger, serve):
    sender, receiver, port = logger(name), logger(name), free_port()
    serve_recipe(serve, "dedupd-tcp.conf", {7470: port, 5140: receiver.port})
    sender.send(drop_in(name, sender, port))
    sender.log(MESSAGES)
    receiver.receive()
    assert_each_arrives_once(MESSAGES, receiver)

    assert exchange(f"127.0.0.1:{port}", receiver.output.read_bytes()) == b""
    sender.log(["the end"])
    assert_each_arrives_once([*MESSAGES, "the end"], receiver)


@BOTH
def test_what_is_logged_before_dedupd_starts_is_sent_later(name, logger, serve):
    sender, receiver, port = logger(name), logger(name), free_port()
    receiver.receive()
    sender.send(drop_in(name, sender, port))
    sender.log(MESSAGES[:2000])
    serve_recipe(serve, "dedupd-tcp.conf", {7470: port, 5140: receiver.port})
    assert_each_arrives_once(MESSAGES[:2000], receiver)


@pytest.mark.parametrize("west_is_up", [True, False])
def test_two_feeds_yield_each_event_once(west_is_up, logger, serve):
    sender, receiver, east, west = logger("rsyslog"), logger("rsyslog"), free_port(), free_port()
    receiver.receive()
    daemon = serve_recipe(serve, "dedupd-two-feeds.conf", {7470: east, 7472: west, 5140: receiver.port})
    second_feed = recipe("rsyslog-second-feed.conf", {7472: west if west_is_up else free_port()})
    sender.send(drop_in("rsyslog", sender, east), second_feed)
    sender.log(MESSAGES)

    def is_through():
        stats = daemon.stats("logs")
        return stats["new"] >= len(MESSAGES) and stats["seen"] >= len(MESSAGES) * west_is_up

    wait_for(is_through, "the end of the feeds")
    assert_each_arrives_once(MESSAGES, receiver)
