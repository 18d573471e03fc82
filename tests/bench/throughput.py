"""Events a second through the daemon, from one connection."""

import functools
import json
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager

from rig import LOAD, load, millions, table

COUNT = 10_000_000
LOGS = 5_000_000
TEXT = "address = unix:{folder}/in\ninput = text"


def compare(rig, title, runs):
    """A table of rates, each also as a share of the first."""
    results = rig.medians(runs)
    first = next(iter(results.values()))["rate"]
    rows = [
        [name, millions(r["rate"]), f"{r['rate'] / first:.2f}", f"{r['mb_s']:.0f}", f"{r['cpu_ns']:.0f}"]
        for name, r in results.items()
    ]
    table(title, ["Work", "Events/s", "Against the first row", "MB/s", "CPU ns/event"], rows)
    return results


def headline(rig):
    run = functools.partial
    for rate in [1e-6, 1e-9, 1e-3]:
        size = f"error_rate = {rate}\n"
        results = compare(
            rig,
            f"Sized for 100M keys at {rate:g}",
            {
                f"{rig.peer_name}, bare keys": run(rig.peer_stream, COUNT, rate),
                "Bare keys": run(rig.stream, "bare", COUNT, size, TEXT),
                '`{"id":"…"}` events': run(rig.stream, "small", COUNT, size + "key = id"),
                "250-byte events by `id`": run(rig.stream, "log", LOGS, size + "key = id"),
                "250-byte events, whole": run(rig.stream, "log", LOGS, size),
            },
        )
        if rate == 1e-6 and rig.options.chart:
            rig.options.chart.write_text(chart(results))
    compare(
        rig,
        "The classic layout, at 2^-7",
        {
            f"{rig.peer_name}, bare keys": run(rig.peer_stream, COUNT, 2**-7),
            "Bare keys, k = 7": run(rig.stream, "bare", COUNT, "m = 1010M\nk = 7", TEXT),
        },
    )


def chart(results):
    top = max(r["rate"] for r in results.values())
    peer = next(iter(results.values()))["rate"]
    parts = [
        '<text x="12" y="22" font-weight="bold">Events a second: '
        "dedupd with its journal on, the peer with persistence off</text>"
    ]
    for i, (name, r) in enumerate(results.items()):
        y, width = 38 + 28 * i, 380 * r["rate"] / top
        label = millions(r["rate"]) + (f" ({r['rate'] / peer:.1f}x)" if i else "")
        parts.append(f'<text x="190" y="{y + 15}" text-anchor="end">{name.replace("`", "")}</text>')
        parts.append(
            f'<rect x="200" y="{y}" width="{width:.0f}" height="20" fill="{"#2563eb" if i else "#9ca3af"}"/>'
        )
        parts.append(f'<text x="{206 + width:.0f}" y="{y + 15}">{label}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 186"'
    head += ' font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="700" height="186" fill="white"/>', *parts, "</svg>\n"])


@contextmanager
def sink(address):
    with subprocess.Popen([LOAD, "sink", address], stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["address"]
        finally:
            process.kill()


def floors(rig):
    def measure(shape, count):
        path = rig.workload(shape, count)[0]
        with sink(f"unix:{rig.folder}/sink") as address:
            return {
                "socket_ns": load("stream", address, path)["seconds"] * 1e9 / count,
                **load("floors", path),
            }

    results = rig.medians(
        {"Small events": lambda: measure("small", COUNT), "250-byte events": lambda: measure("log", LOGS)}
    )
    rows = [[name, *(f"{value:.1f}" for value in r.values())] for name, r in results.items()]
    table(
        "Floors, in ns, on one thread",
        ["Work", "Reading the socket", "simdjson's first stage", "One prefetched cache miss"],
        rows,
    )


def as_post(rig, path):
    posted = path.with_suffix(".post")
    if posted not in rig.files:
        with open(posted, "wb") as out:
            out.write(
                b"POST / HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
                % path.stat().st_size
            )
            out.flush()
            subprocess.run(["cat", path], stdout=out, check=True)
        subprocess.run(["sync", posted], check=True)
        rig.files[posted] = 0
    return posted


def interfaces(rig):
    folder = rig.folder
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    request += " -subj /CN=bench -keyout key -out cert"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    tcp = "address = 127.0.0.1:0\n"

    def forwarded(run, address):
        with sink(address) as target:
            return run(listener=f"{tcp}forward = {target}")

    def to_file(run):
        result = run(listener=f"{tcp}forward = file:{folder}/out")
        (folder / "out").unlink()
        return result

    for title, shape, count in [("250-byte events", "log", LOGS), ("small events", "small", COUNT)]:
        run = functools.partial(rig.stream, shape, count)
        compare(
            rig,
            f"Interfaces, on {title} by `id`",
            {
                "TCP, verdicts": functools.partial(run, listener=tcp),
                "Unix socket": run,
                "TCP, `emit = json`": functools.partial(run, listener=tcp + "emit = json"),
                "TLS": functools.partial(
                    run,
                    listener=tcp + "tls_cert = {folder}/cert\ntls_key = {folder}/key",
                    more=[folder / "cert"],
                ),
                "HTTP": functools.partial(
                    run, listener="address = http://127.0.0.1:0", wrap=functools.partial(as_post, rig)
                ),
                "Forwarding to TCP": functools.partial(forwarded, run, "127.0.0.1:0"),
                "Forwarding to a Unix socket": functools.partial(forwarded, run, f"unix:{folder}/sink"),
                "Forwarding to a file, synced": functools.partial(to_file, run),
            },
        )


def features(rig):
    run = functools.partial
    small = run(rig.stream, "small", COUNT)
    hundred = "key = id\n" + "".join(
        f"[filter.f{i}]\nkey = id\ncapacity = 100k\nerror_rate = 1e-6\n" for i in range(100)
    )
    compare(
        rig,
        "Features, on small events",
        {
            "`persistence = none`": run(small, "key = id\npersistence = none"),
            "`persistence = journal`, as in the rows below": small,
            "`persistence = sync`": run(small, "key = id\npersistence = sync"),
            "`persistence = snapshot`": run(small, "key = id\npersistence = snapshot"),
            "No repeats": run(small, repeats=0),
            "99% repeats": run(small, repeats=99),
            "`add X`": run(rig.stream, "add", COUNT),
            "`check X`": run(rig.stream, "check", COUNT),
            "Transactions of 1,000": run(rig.stream, "transactions", COUNT),
            "100 filters, `use` every 1,000": run(rig.stream, "switching", COUNT, hundred),
            "One thread": run(small, "key = id\nthreads = 1"),
            "Sized for a billion keys": run(small, "key = id\ncapacity = 1G"),
        },
    )
    rig.forget_workloads()
    long = run(rig.stream, "bare", 100_000_000, listener=TEXT)
    compare(
        rig,
        "100M bare keys, 70M of them distinct, saves included",
        {
            "Sized right": run(long, "capacity = 70M"),
            "`persistence = none`": run(long, "capacity = 70M\npersistence = none"),
            "Grown to 100 times its capacity": run(long, "capacity = 700k"),
        },
    )


def windowed(rig):
    """Five generations are live, as in steady traffic."""
    path = rig.workload("log", LOGS)[0]
    with rig.dedupd("key = id\nwindow = 8s") as server:
        for seed in range(2, 7):
            if seed > 2:
                time.sleep(2)
            load("stream", server.address, rig.workload("small", 4_000_000, 0, seed)[0])
        assert json.loads(server.ask("stats"))["generations"] >= 4
        return rig.timed(server, server.inlet, path, LOGS)


def shapes(rig):
    run = functools.partial
    log = run(rig.stream, "log", LOGS)
    runs = {
        "250 bytes, by `id`": log,
        "250 bytes, by five fields": run(log, "key = id, ts, host, http.path, ms"),
        "250 bytes, `ignore = ts, http.status`": run(log, "ignore = ts, http.status"),
        "250 bytes, by `id`, with a window": run(windowed, rig),
        "20 bytes, by `id`": run(rig.stream, "tiny", COUNT),
    }
    for seed in range(2, 7):
        rig.workload("small", 4_000_000, 0, seed)
    for name, shape, count in [
        ("Nested", "nested", 2_000_000),
        ("Number-heavy", "numbers", 2_000_000),
        ("Escape-heavy", "escapes", 2_000_000),
        ("4 KiB", "4k", 120_000),
        ("1 MiB", "1m", 500),
    ]:
        runs[f"{name}, by `id`"] = run(rig.stream, shape, count)
        runs[f"{name}, whole"] = run(rig.stream, shape, count, "")
    compare(rig, "Shapes of events", runs)


def real_logs(rig):
    """Each file over and over, so nearly all lines are repeats: this measures reading them."""

    def measure(path, count):
        with rig.dedupd() as server:
            return rig.timed(server, server.inlet, path, count)

    runs = {}
    for source in rig.options.logs:
        data = source.read_bytes()
        data *= 400_000_000 // len(data)
        path = rig.folder / source.name
        path.write_bytes(data)
        rig.files[path] = 0
        runs[f"{source.stem}, whole"] = functools.partial(measure, path, data.count(b"\n"))
    if runs:
        subprocess.run(["sync"], check=True)
        compare(rig, "Real logs", runs)


def scraping(rig):
    """One scrape a second is lost in the noise of a run, so this takes the CPU time of many."""
    with rig.dedupd("http = 127.0.0.1:0") as server:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        before = server.cpu_seconds()
        for _ in range(500):
            opener.open(server.addresses[-1] + "/metrics").read()
        scrape = (server.cpu_seconds() - before) / 500
        before = server.cpu_seconds()
        threading.Event().wait(5)
        idle = (server.cpu_seconds() - before) / 5
    table(
        "Upkeep",
        ["Work", "Share of one core"],
        [["A scrape each second", f"{scrape:.3%}"], ["Idle", f"{idle:.3%}"]],
    )
