"""/metrics and the alert rules, as Prometheus and its tools see them."""

import contextlib
import json
import re
import subprocess
import urllib.parse
import urllib.request

import pytest
from harness import ROOT, events, free_port, wait_for
from shell import output

RULES = ROOT / "monitoring/alerts.yml"
RULE_TESTS = ROOT / "monitoring/alerts_test.yml"
OPERATIONS = ROOT / "docs/operations.md"


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as response:
        return response.read().decode()


@pytest.fixture
def target(serve, folder):
    """The metrics address of a daemon with a destination, some verdicts, and a filter that is full."""
    settings = "[filter.small]\ncapacity = 10\nwhen_full = refuse"
    daemon = serve(
        "--http",
        "127.0.0.1:0",
        config=f"key = id\n{settings}\n[listener.in]\naddress = 127.0.0.1:0\nforward = file:{folder}/out",
    )
    assert daemon.verdicts(events([1, 2, 1]) + b"{\n") == ["new", "new", "seen", "error json"]
    assert "error full" in daemon.verdicts(b"use small\n" + events(range(1000)))
    return daemon.addresses()[-1]


def test_the_alert_rules_pass_their_tests():
    assert "SUCCESS" in output("promtool", "check", "rules", RULES)
    assert "SUCCESS" in output("promtool", "test", "rules", RULE_TESTS)


def test_each_alert_has_a_test_and_advice():
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", RULE_TESTS.read_text()))
    assert alerts == set(re.findall(r"`(Dedupd\w+)`", OPERATIONS.read_text()))


def test_promtool_accepts_the_metrics(target):
    page = get(f"{target}/metrics")
    assert 'dedupd_errors_total{filter="default",code="json"} 1\n' in page
    assert output("promtool", "check", "metrics", input=page) == ""


def test_the_rules_and_the_docs_name_the_metrics_that_exist(target):
    served = set(re.findall(r"# TYPE (\w+)", get(f"{target}/metrics")))
    assert set(re.findall(r"dedupd_\w+", RULES.read_text())) <= served
    assert set(re.findall(r"`(dedupd_\w+)`", OPERATIONS.read_text())) == served


def test_prometheus_scrapes_it_and_notices_the_full_filter(target, folder):
    scrape = {"job_name": "dedupd", "static_configs": [{"targets": [target.removeprefix("http://")]}]}
    intervals = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config = {"global": intervals, "rule_files": [str(RULES)], "scrape_configs": [scrape]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]

    def query(expression):
        with contextlib.suppress(OSError):
            url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
            return json.loads(get(url))["data"]["result"]

    with subprocess.Popen(["prometheus", *flags, f"--web.listen-address={address}"]) as prometheus:
        try:
            alerts = wait_for(lambda: query("ALERTS"), "an alert")
            counts = query('dedupd_verdicts_total{filter="default"}')
        finally:
            prometheus.terminate()
    assert {row["metric"]["verdict"]: row["value"][1] for row in counts} == {
        "new": "2",
        "seen": "1",
        "held": "0",
    }
    assert [(row["metric"]["alertname"], row["metric"]["filter"]) for row in alerts] == [
        ("DedupdFilterFull", "small")
    ]
