"""Events as editors and other tools really save them, through each way in."""

import bz2
import gzip
import json
import lzma

import pytest
from harness import events, exchange, run

RECORDS = [{"id": 1, "tags": ["é"]}, {"id": 2, "tags": []}, {"id": 1, "tags": ["é"]}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]
CLEAN = "\n".join(LINES) + "\n"

HARMLESS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "a byte order mark": "\ufeff" + CLEAN,
    "files with marks, joined": "".join(f"\ufeff{line}\r\n" for line in LINES),
    "blank lines and spaces": "\n \t\n" + CLEAN.replace("\n", "  \n\r\n\t"),
    "no last newline": CLEAN.strip(),
    "escapes": "\n".join(map(json.dumps, RECORDS)),
}
NOT_LINES = {
    "UTF-16": (CLEAN.encode("utf-16"), b"iconv -f UTF-16"),
    "UTF-16LE without a mark": (CLEAN.encode("utf-16-le"), b"iconv -f UTF-16"),
    "UTF-16BE without a mark": (CLEAN.encode("utf-16-be"), b"iconv -f UTF-16"),
    "a pretty object": (json.dumps(RECORDS[0], indent=2).encode(), b"jq -c"),
    "a pretty array": (json.dumps(RECORDS, indent=2).replace("\n", "\r\n").encode(), b"jq -c '.[]'"),
    "an array": (json.dumps(RECORDS).encode(), b"jq -c '.[]'"),
    "an array over max_line": (json.dumps(RECORDS * 100).encode(), b"jq -c '.[]'"),
}
FLAGS = ("--key", "id", "--max-line", 1000)


@pytest.fixture(params=["socket", "http", "pipe"])
def ask(request, serve):
    """All that comes back for some input, in verdicts or complaints."""
    if request.param == "pipe":

        def through_pipe(data):
            result = run("pipe", *FLAGS, "--emit", "verdicts", data=data)
            return result.stdout + result.stderr

        return through_pipe
    daemon = serve(*FLAGS, "--listen", "http://127.0.0.1:0")
    if request.param == "socket":
        return lambda data: exchange(daemon.address, data)
    head = b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n"
    return lambda data: exchange(daemon.addresses()[1], head % len(data) + data).split(b"\r\n\r\n", 1)[1]


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_difference_changes_no_verdict(ask, name):
    assert ask(HARMLESS[name].encode()) == b"new\nnew\nseen\n"


@pytest.mark.parametrize("name", NOT_LINES)
def test_input_that_is_not_one_event_a_line_is_named_with_its_cure(ask, name):
    data, cure = NOT_LINES[name]
    answer = ask(data)
    assert cure in answer.splitlines()[0]
    assert b"seen" not in answer.splitlines()


@pytest.mark.parametrize("name", NOT_LINES)
def test_a_listener_that_cannot_answer_passes_it_on_and_names_it_once_in_the_log(serve, folder, name):
    data, cure = NOT_LINES[name]
    daemon = serve(*FLAGS, "--forward", f"file:{folder}/out")
    for _ in range(2):
        exchange(daemon.address, data)
    assert (folder / "out").read_bytes() == (data.removesuffix(b"\n") + b"\n") * 2
    assert sum(cure.decode() in line for line in daemon.log().splitlines()) == 1


@pytest.mark.parametrize(
    ("data", "cure"),
    [
        NOT_LINES["UTF-16"],
        NOT_LINES["a pretty object"],
        (gzip.compress(events([1])), b"zcat"),
        (lzma.compress(events([1])), b"xz -dc"),
        (bz2.compress(events([1])), b"bzip2 -dc"),
    ],
    ids=["UTF-16", "pretty", "gzip", "xz", "bzip2"],
)
def test_pipe_writes_nothing_of_a_file_that_it_would_mangle(data, cure):
    result = run("pipe", data=data)
    assert (result.returncode, result.stdout, cure in result.stderr) == (65, b"", True)


@pytest.mark.parametrize(("data", "cure"), [(b"[{},{}]\n", b"jq -c '.[]'"), (b"{}\r{}\r\n", b"tr ")])
def test_a_file_that_is_all_one_line_passes_with_advice(data, cure):
    result = run("pipe", data=data)
    assert (result.returncode, result.stdout, cure in result.stderr) == (0, data, True)
