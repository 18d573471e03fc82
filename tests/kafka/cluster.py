"""A real broker in KRaft mode on loopback, and dedupd's members."""

import os
import re
import subprocess
import time
import urllib.request

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from harness import BINARY, ROOT, free_port, wait_for

JARS = os.environ.get("KAFKA_JARS", ROOT / "build" / "kafka-jars")
QUIET = {"log_level": 0, "error_cb": lambda _: None}


class Broker:
    def __init__(self, folder):
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.secured = f"127.0.0.1:{free_port()}"
        controller = f"127.0.0.1:{free_port()}"
        login = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_member="s3cret";'
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"PLAINTEXT://{self.address},SASL://{self.secured},CONTROLLER://{controller}",
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT"
            ),
            "controller.listener.names": "CONTROLLER",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl.plain.sasl.jaas.config": login,
            "log.dirs": folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 500,
        }
        (folder / "server.properties").write_text(
            "".join(f"{name}={value}\n" for name, value in settings.items())
        )
        self.java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-cp", f"{JARS}/*"]
        tool = [
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "dedupdTestCluster00000",
            "-c",
            "server.properties",
        ]
        subprocess.run(self.java + tool, cwd=folder, check=True, capture_output=True)
        self.process = None

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.java, "kafka.Kafka", "server.properties"], cwd=self.folder, stdout=log, stderr=log
            )
        self.admin = AdminClient(self.settings())

        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            try:
                return self.admin.list_topics(timeout=1).brokers
            except KafkaException:
                return False

        wait_for(answers, "the broker")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def settings(self, **more):
        return {
            "bootstrap.servers": self.address,
            **QUIET,
            **{k.replace("_", "."): v for k, v in more.items()},
        }

    def create(self, topic, partitions, settings=None):
        self.admin.create_topics([NewTopic(topic, partitions, 1, config=settings or {})])[topic].result()
        wait_for(lambda: topic in self.admin.list_topics(timeout=10).topics)

    def producer(self):
        return Producer(self.settings(enable_idempotence=True))

    def reader(self, topic):
        consumer = Consumer(
            self.settings(
                group_id="reader",
                enable_auto_commit=False,
                isolation_level="read_committed",
                fetch_wait_max_ms=50,
            )
        )
        partitions = self.admin.list_topics(topic, timeout=30).topics[topic].partitions
        consumer.assign([TopicPartition(topic, number, -2) for number in partitions])
        return consumer


def read_until(consumer, records, done):
    deadline = time.monotonic() + 180
    while not done(records):
        assert time.monotonic() < deadline, f"gave up after {len(records)} records"
        records += [record for record in consumer.consume(10_000, 0.1) if not record.error()]
    return records


class Member:
    def __init__(self, folder, flags):
        self.folder = folder
        folder.mkdir()
        self.state = folder / "state"
        place = [] if "--state_dir" in flags else ["--state-dir", self.state]
        self.command = [BINARY, "kafka", *place, "--http", "127.0.0.1:0", *map(str, flags)]

    def start(self):
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(self.command, stderr=log)
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def metric(self, name):
        """Summed over its labels."""
        url = wait_for(lambda: re.search(r"listening on (\S+)", self.log()))[1]
        page = (
            urllib.request.build_opener(urllib.request.ProxyHandler({}))
            .open(url + "/metrics")
            .read()
            .decode()
        )
        return sum(
            float(value) for value in re.findall(rf"^dedupd_{name}(?:{{.*}})? (\S+)$", page, re.MULTILINE)
        )
