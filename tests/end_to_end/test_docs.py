import gzip
import json
import re
import shlex
import subprocess

import pytest
from harness import BINARY, ROOT, events, examples, exchange, run

SAMPLE = events([1, 2, 1])


def flags_of(command):
    """The harness gives each daemon a state folder."""
    return shlex.split(command.replace(" --state-dir state", ""))[2:]


def page(name):
    return (ROOT / name).read_text()


def test_the_exchanges_on_the_protocol_page_are_what_the_daemon_says(serve):
    blocks = re.findall(r"```exchange\n(.*?)```", page("docs/protocol.md"), re.DOTALL)
    rows = [re.split(r" {2,}", row) for row in "".join(blocks).splitlines()]
    assert len(rows) > 10
    assert serve("--key", "id").ask("\n".join(sent for sent, _ in rows)).splitlines() == [
        reply for _, reply in rows
    ]


def test_links_between_pages_lead_somewhere():
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text()):
            target = source.parent / path if path else source
            assert target.exists(), f"{source.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
                ]


def test_the_readmes_netcat_exchange_is_what_the_daemon_says(serve):
    command, output = re.search(r"```console\n\$ (.*?)\n(.*?)```", page("README.md"), re.DOTALL).groups()
    port = serve("--listen", "127.0.0.1:0").addresses()[1].split(":")[1]
    assert subprocess.getoutput(command.replace("7460", port)) == output.strip()


def test_the_textbook_example_is_as_described(serve):
    daemon = serve(*shlex.split(re.search(r"`dedupd serve (-m .*?)`", page("docs/protocol.md"))[1]))
    assert daemon.verdicts(b"add apple\ncheck apple") == ["new", "seen"]
    assert len(json.loads(daemon.ask("explain apple"))["bits"]) == 3


@pytest.mark.parametrize("command", examples("dedupd (?:pipe|plan)"))
def test_an_example_of_a_tool_runs_and_drops_the_repeat(folder, command):
    for name in re.findall(r"\S+\.(?:ndjson|log)\S*", command):
        if name not in ("unique.ndjson", "new.ndjson"):
            (folder / name).write_bytes(gzip.compress(SAMPLE) if name.endswith(".gz") else SAMPLE)
    script = f'dedupd() {{ "$0" "$@"; }}; set -o pipefail; {command.replace("tail -F", "cat")}'
    output = subprocess.check_output(["bash", "-c", script, BINARY], cwd=folder)
    output += b"".join(path.read_bytes() for path in folder.glob("[un]*.ndjson"))
    assert b"expected wrong drops" in output if "plan" in command else output == events([1, 2])


@pytest.mark.parametrize("command", examples("dedupd serve .*--forward"))
def test_an_example_of_forwarding_runs_and_drops_the_repeat(serve, receive, folder, command):
    receiver = receive().start()
    exchange(
        serve(*flags_of(command.replace("127.0.0.1:5140", receiver.address)), cwd=folder).address, SAMPLE
    )
    assert receiver.wait_for_lines(2) == events([1, 2])


def test_the_example_of_http_runs(serve, folder):
    (start,), (post,) = examples("dedupd serve .*http:"), examples("curl --data-binary @events")
    url = serve(*flags_of(start.replace("7480", "0"))).addresses()[1]
    (folder / "events.ndjson").write_bytes(SAMPLE)
    command = post.replace("http://127.0.0.1:7480", url).replace("curl", "curl --noproxy '*'")
    assert subprocess.check_output(command, shell=True, cwd=folder) == b"new\nnew\nseen\n"


def test_the_sizes_in_the_manual_are_what_plan_says():
    rows = re.findall(
        r"^\| `(--capacity .*?)` \| (.*?) \| (.*?) \|$", page("docs/operations.md"), re.MULTILINE
    )
    assert rows
    for flags, memory, disk in rows:
        table = run("plan", *flags.split()).stdout.decode()
        assert re.findall(r"^(?:peak disk )?bytes +(.*)", table, re.MULTILINE) == [memory, disk]
