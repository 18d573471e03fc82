import itertools

import pytest
from cluster import Broker, Member, read_until

numbers = itertools.count()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("broker"))
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


class Pipeline:
    """Topics of its own, with six partitions in and three out, and the members between them."""

    def __init__(self, broker, folder):
        self.broker = broker
        self.folder = folder
        self.group = f"g{next(numbers)}"
        self.source, self.target = f"{self.group}-in", f"{self.group}-out"
        broker.create(self.source, 6)
        broker.create(self.target, 3)
        self.producer = broker.producer()
        self.reader = broker.reader(self.target)
        self.members = []
        self.records = []
        self.marks = 0

    def member(self, **changes):
        flags = {
            "brokers": self.broker.address,
            "group": self.group,
            "from": self.source,
            "to": self.target,
            "key": "id",
        }
        flags |= {"capacity": "100k", "error_rate": 1e-15, "transaction_timeout": "3s", **changes}
        words = [word for name, value in flags.items() for word in (f"--{name}", value)]
        for quick in ["session.timeout.ms=2000", "heartbeat.interval.ms=200", "reconnect.backoff.max.ms=500"]:
            words += ["--rdkafka", quick]
        self.members.append(Member(self.folder / str(len(self.members)), words))
        return self.members[-1].start()

    def send(self, value, partition=0, **more):
        self.producer.produce(self.source, value, partition=partition, **more)
        self.producer.poll(0)

    def drain(self):
        """All output so far, once the marks that follow the input have come through every path."""
        first, self.marks = self.marks, self.marks + 600
        wanted = {b'{"id":"mark%d"}' % i for i in range(first, self.marks)}
        for i, mark in enumerate(sorted(wanted)):
            self.send(mark, i % 6)
        assert self.producer.flush(120) == 0
        read_until(self.reader, self.records, lambda records: wanted <= {r.value() for r in records})
        return [record for record in self.records if b'"mark' not in (record.value() or b"")]


@pytest.fixture
def pipeline(broker, tmp_path):
    pipeline = Pipeline(broker, tmp_path)
    yield pipeline
    for member in pipeline.members:
        member.kill()
        print(member.log())
    pipeline.reader.close()
