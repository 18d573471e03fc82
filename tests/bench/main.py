"""Runs the benchmarks, and prints Markdown tables. It needs about 16 GiB of memory and of disk."""

import argparse
import tempfile
from pathlib import Path

import files
import kafka
import latency
import scaling
import throughput
from rig import Rig

SECTIONS = [
    files.pipe,  # First: a child's peak memory starts from its parent's.
    throughput.headline,
    throughput.floors,
    latency.latency,
    throughput.interfaces,
    throughput.features,
    throughput.shapes,
    throughput.real_logs,
    throughput.scraping,
    latency.loading,
    scaling.scaling,
    kafka.kafka,
]


def main():
    names = [section.__name__ for section in SECTIONS]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--redis", default="redis-server", help="the peer's server")
    parser.add_argument("--redisbloom", help="the module's absolute path; without it the peer is SET NX")
    parser.add_argument("--duckdb", help="DuckDB's command-line program")
    parser.add_argument("--logs", nargs="+", type=Path, default=[], help="NDJSON files of your own")
    parser.add_argument("--chart", type=Path, help="write the headline as an SVG file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="dedupd-bench-", dir="/var/tmp") as folder:
        rig = Rig(options, Path(folder))
        for section in SECTIONS:
            if section.__name__ in options.only:
                section(rig)
                rig.forget_workloads()


if __name__ == "__main__":
    main()
