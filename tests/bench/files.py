"""`dedupd pipe` beside the tools that people use now. All output goes to /dev/null."""

import functools
import os
import shutil
import subprocess
import time

from rig import DEDUPD, millions, table

COUNT = 5_000_000


def timed(*command):
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, "LC_ALL": "C"})
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return {
        "seconds": time.monotonic() - start,
        "mib": usage.ru_maxrss / 1024,
        "cpu": usage.ru_utime + usage.ru_stime,
    }


def pipe(rig):
    path = rig.workload("log", COUNT)[0]
    ours = functools.partial(timed, DEDUPD, "pipe", path)

    def with_state():
        shutil.rmtree(rig.folder / "pipe-state", ignore_errors=True)
        return ours("--key", "id", "--state-dir", rig.folder / "pipe-state")

    def with_daemon():
        with rig.dedupd("key = id") as server:
            rig.touch_pages(server)
            return ours("--connect", server.address)

    runs = {
        "`pipe --key id`": lambda: ours("--key", "id"),
        "The same, with `--state-dir`": with_state,
        "The same, with `--connect`": with_daemon,
        "`pipe`, whole events": ours,
        "`pipe --threads 1`, whole events": lambda: ours("--threads", "1"),
        "`sort -u`": lambda: timed("sort", "-u", path),
        "`awk '!seen[$0]++'`": lambda: timed("awk", "!seen[$0]++", path),
    }
    if rig.options.duckdb:
        rows = f"SELECT DISTINCT ON (json->>'id') json FROM read_ndjson_objects('{path}')"
        query = f"COPY ({rows}) TO '/dev/stdout' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"
        runs["DuckDB, `DISTINCT ON`"] = lambda: timed(rig.options.duckdb, "-c", query)
    rows = [
        [name, millions(COUNT / r["seconds"]), f"{r['mib']:.0f}", f"{r['cpu'] * 1e9 / COUNT:.0f}"]
        for name, r in rig.medians(runs).items()
    ]
    table("5M events of 250 bytes from a file", ["Tool", "Lines/s", "Peak MiB", "CPU ns/line"], rows)

    ten = rig.workload("log", 10)[0]
    results = rig.medians(
        {
            "From a file": lambda: timed(DEDUPD, "pipe", "--key", "id", ten),
            "From a pipe": lambda: timed("sh", "-c", 'cat "$1" | "$0" pipe --key id', DEDUPD, ten),
        }
    )
    table(
        "Ten lines",
        ["Input", "Milliseconds"],
        [[name, f"{r['seconds'] * 1e3:.1f}"] for name, r in results.items()],
    )
