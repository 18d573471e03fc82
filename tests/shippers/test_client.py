import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Conversation, free_port
from recipes import recipe


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def daemon(serve, port):
    return serve("--key=id", f"--listen=127.0.0.1:{port}")


@pytest.fixture
def deliver_once(daemon, port):
    module = {}
    exec(recipe("client.py", {7460: port}), module)
    return module["deliver_once"]


def batch(*ids):
    return [{"id": i} for i in ids]


def test_repeats_are_dropped_and_events_without_a_key_pass(deliver_once):
    delivered = []
    deliver_once([*batch(1, 2, 1), {}], delivered.extend)
    deliver_once([*batch(2, 3), {}], delivered.extend)
    assert delivered == [*batch(1, 2), {}, *batch(3), {}]


def test_a_failed_delivery_does_not_eat_the_retry(deliver_once):
    def fail(_):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        deliver_once(batch(1, 2), fail)
    delivered = []
    deliver_once(batch(1, 2), delivered.extend)
    assert sorted(event["id"] for event in delivered) == [1, 2]


@pytest.mark.parametrize(("ending", "later"), [("commit", []), ("rollback", batch(2))])
def test_a_held_event_waits_for_the_other_transaction(deliver_once, daemon, ending, later):
    rounds = []

    def deliver(events):
        rounds.append(events)
        if len(rounds) == 1:
            assert rival.ask(ending) == "ok"

    with Conversation(daemon.address) as rival:
        assert [rival.ask("begin"), rival.ask('{"id":2}')] == ["ok", "new"]
        deliver_once(batch(1, 2, 3), deliver)
    assert rounds == [batch(1, 3), later]


def test_a_lost_commit_is_raised(deliver_once, daemon):
    with pytest.raises(ConnectionError):
        deliver_once(batch(1), lambda _: daemon.kill())


def test_rival_clients_deliver_each_event_once(deliver_once):
    delivered = []

    def work(seed):
        ids = random.Random(seed).sample(range(5000), 5000)
        for start in range(0, 5000, 500):
            deliver_once(batch(*ids[start : start + 500]), delivered.extend)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sorted(event["id"] for event in delivered) == list(range(5000))
