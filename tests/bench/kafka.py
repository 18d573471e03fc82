"""`dedupd kafka` beside a plain transactional copy, with the broker on the same machine."""

import itertools
import re
import subprocess
import sys
import time

from rig import DEDUPD, ROOT, millions, table

COUNT = 2_000_000


def kafka(rig):
    sys.path += [str(ROOT / "tests" / name) for name in ["kafka", "end_to_end"]]
    from cluster import Broker
    from confluent_kafka import Consumer, TopicPartition

    (rig.folder / "broker").mkdir()
    broker = Broker(rig.folder / "broker")
    numbers = itertools.count()
    latest = {}

    def fill():
        broker.create("in", 6)
        producer = broker.producer()
        with open(rig.workload("log", COUNT)[0], "rb") as lines:
            for i, line in enumerate(lines):
                producer.produce("in", line[:-1], partition=hash(line) % 6)
                if i % 50_000 == 0:
                    producer.flush()
        producer.flush()

    def member(group, partitioned):
        flags = f"--brokers {broker.address} --group {group} --from in --to out-{group}"
        flags += " --key id --persistence none"
        return [DEDUPD, "kafka", *flags.split(), "--partitioned-by-key", str(partitioned)]

    def copy(partitioned):
        """From the first commit to the last, so without joining the group."""
        group = latest[partitioned] = f"g{next(numbers)}"
        broker.create(f"out-{group}", 6)
        plain = [ROOT / "build/tests/dedupd-kafka-copy", broker.address, group, "in", f"out-{group}"]
        topic = f"dedupd.{group}.routed" if partitioned is False else "in"
        watcher = Consumer(broker.settings(group_id=group, isolation_level="read_uncommitted"))

        def done(name):
            return sum(
                max(p.offset, 0) for p in watcher.committed([TopicPartition(name, i) for i in range(6)], 30)
            )

        def is_finished():
            if done("in") < COUNT or topic == "in":
                return done("in") == COUNT
            return done(topic) + 6 >= sum(
                watcher.get_watermark_offsets(TopicPartition(topic, i))[1] for i in range(6)
            )

        with subprocess.Popen(
            plain if partitioned is None else member(group, partitioned), stderr=subprocess.DEVNULL
        ) as process:
            while not (first := done("in")):
                time.sleep(0.02)
            start = time.monotonic()
            while not is_finished():
                time.sleep(0.02)
            seconds = time.monotonic() - start
            process.kill() if partitioned is None else process.terminate()
        watcher.close()
        broker.admin.delete_topics([f"out-{group}"])[f"out-{group}"].result()
        return {"rate": (COUNT - first) / seconds}

    def rebuild():
        group = latest[True]
        broker.create(f"out-{group}", 6)
        with subprocess.Popen(member(group, True), stderr=subprocess.PIPE, text=True) as process:
            found = next(
                filter(None, (re.search(r"read (\d+) keys .* in ([\d.]+)s", line) for line in process.stderr))
            )
            process.terminate()
        return {"rate": int(found[1]) / float(found[2])}

    try:
        broker.start()
        fill()
        copy(None)  # The broker's compiler warms up.
        results = rig.medians(
            {
                "A plain transactional copy": lambda: copy(None),
                "`partitioned_by_key`": lambda: copy(True),
                "Routed": lambda: copy(False),
                "Rebuilding, in keys": rebuild,
            }
        )
    finally:
        broker.kill()
    plain = next(iter(results.values()))["rate"]
    rows = [[name, millions(r["rate"]), f"{r['rate'] / plain:.2f}"] for name, r in results.items()]
    table("Kafka: 2M events of 250 bytes, one member", ["Work", "Events/s", "Against the first row"], rows)
