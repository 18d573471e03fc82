import json
import random
import re
import shutil
import signal
import threading
import time
from collections import Counter

import pytest
from cluster import Member
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import ConfigResource, NewPartitions
from harness import ROOT, examples, free_port, wait_for


def event(key):
    return b'{"id":%d}' % key


def ids(records):
    return [json.loads(record.value())["id"] for record in records]


def test_records_pass_unchanged_and_repeats_are_found_across_partitions(pipeline):
    headers = [("a", b"1"), ("a", None), ("b", b"")]
    pipeline.send(b'{\n "id": 1}', 1, key=b"k", headers=headers, timestamp=1234)
    pipeline.send(None, 2, key=b"gone")
    for partition in range(2):
        pipeline.send(b"{broken", partition)
        pipeline.send(b'{"no":"key"}', partition)
    member = pipeline.member()
    pipeline.drain()
    for partition in range(6):
        pipeline.send(b'{"id":1.0}', partition)
    records = pipeline.drain()
    assert Counter(r.value() for r in records) == {
        b'{\n "id": 1}': 1,
        None: 1,
        b"{broken": 2,
        b'{"no":"key"}': 2,
    }
    first = next(r for r in records if r.key() == b"k")
    assert (first.headers(), first.timestamp()[1]) == (headers, 1234)
    assert next(r for r in records if r.value() is None).key() == b"gone"
    assert (member.metric("kafka_unjudged_total"), member.metric("kafka_working")) == (5, 1)
    assert 100_000 <= member.metric("capacity_keys") < 110_000
    wait_for(lambda: member.metric("kafka_lag_offsets") == 0, "the lag to go")

    routed = [TopicPartition(f"dedupd.{pipeline.group}.routed", number) for number in range(6)]
    wait_for(lambda: all(pipeline.reader.get_watermark_offsets(p, 10)[0] > 0 for p in routed), "a deletion")


@pytest.mark.parametrize("partitioned", [False, True])
def test_each_event_comes_out_once_whatever_happens_to_members_and_broker(pipeline, partitioned):
    chance = random.Random(1)
    members = [pipeline.member(partitioned_by_key=partitioned, snapshot_interval="1s") for _ in range(3)]
    done = threading.Event()
    distinct = 0

    def send():
        nonlocal distinct
        scatter = random.Random(2)
        while not done.wait(0.02):
            for _ in range(60):
                repeats = distinct > 0 and scatter.random() < 0.4
                key = scatter.randrange(distinct) if repeats else distinct
                distinct += not repeats
                pipeline.send(event(key), key % 6 if partitioned else scatter.randrange(6))

    def work_goes_on():
        for member in members:
            before = member.metric("kafka_transactions_total")
            wait_for(
                lambda m=member, before=before: m.metric("kafka_transactions_total") > before + 1, "work"
            )
        time.sleep(chance.random() * 0.1)

    def crash(member, loses_state=False):
        member.kill()
        if loses_state:
            shutil.rmtree(member.state)
        member.start()

    def freeze(member):
        other = next(m for m in members if m is not member)
        before = other.log().count("owns the filters")
        member.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: other.log().count("owns the filters") > before, "a takeover")
        member.process.send_signal(signal.SIGCONT)

    faults = [
        crash,
        freeze,
        lambda member: crash(member, loses_state=True),
        lambda _: members.append(pipeline.member(partitioned_by_key=partitioned)),
        lambda _: (pipeline.broker.kill(), pipeline.broker.start()),
        freeze,
        lambda member: (member.stop(), members.remove(member)),
        crash,
    ]
    sender = threading.Thread(target=send)
    sender.start()
    try:
        for fault in faults:
            work_goes_on()
            fault(chance.choice(members))
        work_goes_on()
    finally:
        done.set()
        sender.join()
    assert sorted(ids(pipeline.drain())) == list(range(distinct))


def test_order_holds_for_each_pair_of_partitions(pipeline):
    for key in range(6000):
        pipeline.send(event(key), key % 6)
    pipeline.member(partitioned_by_key=True)
    keys = ids(pipeline.drain())
    for partition in range(6):
        assert [key for key in keys if key % 6 == partition] == list(range(partition, 6000, 6))


def test_a_rebuild_waits_out_an_open_transaction_and_skips_it_when_it_aborts(pipeline):
    pipeline.send(event(1))
    first = pipeline.member(partitioned_by_key=True)
    pipeline.drain()
    first.stop()
    zombie = Producer(pipeline.broker.settings(transactional_id="zombie"))
    zombie.init_transactions()
    zombie.begin_transaction()
    zombie.produce(f"dedupd.{pipeline.group}.changelog", b"no keys", partition=0)
    zombie.flush()
    second = pipeline.member(partitioned_by_key=True)
    wait_for(lambda: second.metric("kafka_rebuilt_keys_total") == 601)
    assert (second.metric("kafka_working"), second.metric("kafka_rebuild_remaining_offsets") > 0) == (0, True)
    zombie.abort_transaction()
    pipeline.send(event(1))
    assert ids(pipeline.drain()) == [1]


def test_the_cache_spares_the_changelog_and_a_stale_or_damaged_one_is_only_slower(pipeline):
    def run(keys):
        for key in keys:
            pipeline.send(event(key), key % 5)
        output = sorted(ids(pipeline.drain()))
        rebuilt = member.metric("kafka_rebuilt_keys_total")
        member.stop()
        return output, rebuilt

    member = pipeline.member()
    assert run(range(1000)) == (list(range(1000)), 0)
    shutil.copytree(member.state, member.folder / "stale")
    member.start()
    assert run(range(2000)) == (list(range(2000)), 0)
    shutil.rmtree(member.state)
    shutil.copytree(member.folder / "stale", member.state)
    member.start()
    assert run(range(2000)) == (list(range(2000)), 1000 + 600)
    for file in member.state.rglob("generation-*"):
        file.write_bytes(b"\xff" * file.stat().st_size)
    member.start()
    assert run(range(2001)) == (list(range(2001)), 2000 + 3 * 600)


def test_a_restarted_member_gets_its_partitions_back_and_old_caches_go(pipeline):
    def owned(member):
        return re.findall(r"partitions \[(.*)\]", member.log())[-1:]

    def settle():
        wait_for(
            lambda: all(owned(m) and owned(m)[0].count(",") == 1 for m in members), "two partitions each"
        )
        return [owned(member) for member in members]

    members = [pipeline.member(snapshot_interval="10ms")]
    pipeline.drain()
    members += [pipeline.member() for _ in range(2)]
    before = settle()
    for member in members[1:]:
        member.stop()
        member.start()
        assert settle() == before
    wait_for(lambda: len(list(members[0].state.glob("*/1/partition-*"))) == 2, "old caches to go")


def test_a_rebuild_without_room_leaves_no_hole_in_the_cache(pipeline):
    def run(**changes):
        for key in range(30_000):
            pipeline.send(event(key))
        pipeline.records.clear()
        member = pipeline.member(partitioned_by_key=True, capacity=600, **changes)
        output = pipeline.drain()
        member.stop()
        return len(output)

    assert run(persistence="none") == 30_000
    assert run(max_memory="150k") > 0
    assert run(state_dir=pipeline.members[1].state) == 0


def test_a_window_holds_across_a_rebuild(pipeline):
    """The changelog's timestamps are the clock: one key is copied back to 50 minutes ago, and one to 80."""
    changelog = f"dedupd.{pipeline.group}.changelog"
    first = pipeline.member(partitioned_by_key=True, window="1h")
    reader = None
    keys = []
    for key in range(2):
        pipeline.send(event(key))
        pipeline.producer.flush()
        wait_for(lambda key=key: first.metric("keys") == key + 1)
        reader = reader or pipeline.broker.reader(changelog)
        keys.append(wait_for(lambda reader=reader: reader.poll(1)).value())
    reader.close()
    first.stop()
    for value, minutes in zip(keys, [80, 50], strict=True):
        pipeline.producer.produce(
            changelog, value, partition=1, timestamp=int((time.time() - 60 * minutes) * 1000)
        )
    for key in range(2):
        pipeline.send(event(key), 1)
    pipeline.producer.flush()
    pipeline.member(partitioned_by_key=True, window="1h")
    assert sorted(ids(pipeline.drain())) == [0, 0, 1]
    resource = ConfigResource("topic", changelog)
    settings = pipeline.broker.admin.describe_configs([resource])[resource].result()
    assert int(settings["retention.ms"].value) == (75 + 24 * 60) * 60_000


@pytest.mark.parametrize("release", ["format-1"])
def test_a_group_from_each_released_format_goes_on(pipeline, release):
    """The fixture's group had taken the ids below 30."""
    fixture = ROOT / "tests" / "fixtures" / release
    metadata, changelog = (f"dedupd.{pipeline.group}.{role}" for role in ("metadata", "changelog"))
    pipeline.broker.create(metadata, 1, {"retention.ms": "-1"})
    pipeline.broker.create(changelog, 6, {"retention.ms": "-1"})
    record = json.loads((fixture / "kafka-metadata.json").read_text())
    pipeline.producer.produce(metadata, json.dumps(record | {"from": pipeline.source, "to": pipeline.target}))
    for partition, keys in map(str.split, (fixture / "kafka-changelog.txt").read_text().splitlines()):
        pipeline.producer.produce(changelog, bytes.fromhex(keys), partition=int(partition))
    for key in range(31):
        pipeline.send(event(key))
    assert pipeline.producer.flush(60) == 0
    pipeline.member()
    assert ids(pipeline.drain()) == [30]


def test_a_mismatch_or_a_missing_topic_is_refused(pipeline):
    def refusal(**changes):
        member = pipeline.member(**{"window": "1h", **changes})
        assert member.process.wait(60) == 78
        return member.log()

    first = pipeline.member(window="1h")
    pipeline.drain()
    first.stop()
    assert 'was made with key = "id", but this member has "uid"' in refusal(key="uid")
    assert "partitioned_by_key = false" in refusal(partitioned_by_key=True)
    assert 'input = "json"' in refusal(input="text")
    assert "would lose records" in refusal(window="30d")
    assert "to: there is no topic 'nowhere'" in refusal(to="nowhere")
    assert "cannot be changed" in refusal(rdkafka="isolation.level=read_uncommitted")
    assert "s3cret" not in refusal(rdkafka="security.protocol=s3cret")
    pipeline.broker.admin.create_partitions([NewPartitions(pipeline.source, 7)])[pipeline.source].result()
    assert "partitions = 6, but this member has 7" in refusal()


def test_properties_pass_through_from_the_file_and_secrets_are_not_logged(pipeline):
    properties = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "member"}
    properties |= {
        "sasl.password": "s3cret",
        "debug": "conf,security",
    }
    (pipeline.folder / "conf").write_text("".join(f"rdkafka.{k} = {v}\n" for k, v in properties.items()))
    member = pipeline.member(config=pipeline.folder / "conf", brokers=pipeline.broker.secured)
    pipeline.send(event(1))
    assert ids(pipeline.drain()) == [1]
    assert "s3cret" not in member.log()
    assert "sasl.username" not in member.log()


@pytest.mark.parametrize("command", examples("dedupd kafka"))
def test_an_example_in_the_manual_runs(pipeline, tmp_path, command):
    flags = dict(zip(command.split()[2::2], command.split()[3::2], strict=True))
    assert {"--brokers", "--group", "--from", "--to"} < set(flags)
    flags |= {"--brokers": pipeline.broker.address, "--group": pipeline.group}
    flags |= {"--from": pipeline.source, "--to": pipeline.target}
    pipeline.members.append(
        Member(tmp_path / "member", [word for flag in flags.items() for word in flag]).start()
    )
    for partition in range(2):
        pipeline.send(event(1), partition)
    assert ids(pipeline.drain()) == [1]


def test_an_absent_broker_is_retried_and_a_stop_still_works(pipeline):
    member = pipeline.member(brokers=f"127.0.0.1:{free_port()}")
    wait_for(lambda: "cannot reach Kafka at 127.0.0.1" in member.log())
    member.stop()
