"""Vector, Fluent Bit and Logstash are not run; curl posts bodies of the shapes that they document."""

import gzip
import subprocess

from harness import PATIENCE, events, free_port
from recipes import serve_recipe


def test_a_post_is_in_the_file_by_its_200_and_a_retry_adds_nothing(serve, folder):
    port, output = free_port(), folder / "events.ndjson"
    serve_recipe(serve, "dedupd-http.conf", {7480: port, "/var/log/dedupd/events.ndjson": output})

    def post(body, header):
        command = ["curl", "-sS", "--noproxy", "*", "-w", "%{http_code}", "-H", header, "--data-binary", "@-"]
        url = f"http://127.0.0.1:{port}/"
        return subprocess.check_output([*command, url], input=body, timeout=PATIENCE)

    for _ in range(2):
        assert post(gzip.compress(events(range(5000))), "Content-Encoding: gzip") == b"200"
        assert output.read_bytes() == events(range(5000))
    for _ in range(2):
        assert post(events([5000]).rstrip(), "Content-Type: application/json") == b"200"
        assert output.read_bytes() == events(range(5001))
