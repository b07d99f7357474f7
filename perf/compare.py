"""Runs bench-report and its peers in turn on seeded data, checks that they agree, and prints ratios.

Needs Linux or macOS, and about 4 GB in the work folder. The data is kept there for the next run.
"""

import argparse
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from peers import GROUPING

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
Command = Sequence[str | Path]
Figures = dict[tuple[str, str], tuple[float, float]]


@dataclass
class Measured:
    seconds: float
    mib: float
    stdout: str


def run_once(command: Command) -> Measured:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    stdout = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"exit status {child.returncode}: {' '.join(map(str, command))}")
    kib = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Measured(time.perf_counter() - start, kib / 1024, stdout)


def in_turn(commands: dict[str, Command], inputs: dict[str, Path], rounds: int, scratch: Path) -> dict[str, Measured]:
    """Medians over rounds in which each command runs once, so that a busy moment hits all alike.

    The order is shuffled, since the first to run after the clearing is slower. The queries need the build's tables.
    """
    runs: dict[str, list[Measured]] = {name: [] for name in commands}
    for number in range(rounds):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        shuffled = random.Random(number).sample(list(commands), len(commands))
        for name in sorted(shuffled, key=lambda name: name.endswith("query")):
            # Nobody pays for writing out another's files.
            os.sync()
            if name in inputs:
                # Untimed, so that nobody pays for a cold disk cache.
                run_once([*PEERS, "read", inputs[name]])
            runs[name].append(run_once(commands[name]))
    middle = statistics.median
    return {
        name: Measured(middle(run.seconds for run in each), middle(run.mib for run in each), each[-1].stdout)
        for name, each in runs.items()
    }


def generate_data(work: Path, prompts: int) -> None:
    import generate

    shutil.rmtree(work, ignore_errors=True)
    generate.json_lines(work / "large", prompts, 80)
    generate.variations(work / "large")
    generate.json_lines(work / "tenth", prompts // 10, 80)
    generate.json_lines(work / "long", prompts // 10, 800)
    generate.docs_mcp(work / "directory", max(2, prompts * 30 // 10_000), 40)
    generate.docs_mcp(work / "usual", 6, 2)
    (work / "done").touch()


def our_figures(folder: Path) -> Figures:
    cells = json.loads((folder / "summary.json").read_text())["cells"]
    return {(c["tool"], c["model"]): (c["metrics"]["score"]["mean"], c["latency_ms"]["median"]) for c in cells}


def require_equal(ours: Figures, rows: list[tuple[str, str, float, float]], peer: str) -> None:
    theirs = {(tool, model): (mean, latency) for tool, model, mean, latency in rows}
    same = ours.keys() == theirs.keys() and all(
        math.isclose(a, b, rel_tol=1e-9) for cell in ours for a, b in zip(ours[cell], theirs[cell], strict=True)
    )
    if not same:
        sys.exit(f"the figures of {peer} differ from ours")


def show(work: str, ours: Measured, against: str, theirs: Measured) -> None:
    def both(measured: Measured) -> str:
        return f"{measured.seconds:.3g} s, {measured.mib:.0f} MiB"

    ratios = f"{ours.seconds / theirs.seconds:.2f} | {ours.mib / theirs.mib:.2f}"
    print(f"| {work} | {both(ours)} | {against}: {both(theirs)} | {ratios} |", flush=True)


def compare(binary: Path, work: Path, runs: int, rounds: int) -> None:
    large, out = work / "large", work / "out"

    def build(config: Path, name: str) -> Command:
        return [binary, "build", config, "--out", out / name]

    query: Command = [binary, "query", GROUPING.format("results"), "--from", out / "ours", "--format", "json"]
    commands: dict[str, Command] = {
        "ours": build(large, "ours"),
        "Polars": [*PEERS, "polars", large / "runs/*.jsonl", out / "polars.parquet"],
        "DuckDB": [*PEERS, "duckdb", large / "runs/*.jsonl", out / "duckdb.parquet"],
        "large check": [binary, "check", large],
        "page check": [binary, "check", large / "built.toml"],
        "slim": [*build(large, "slim"), "--slim"],
        "Polars reading": [*PEERS, "polars-read", large / "runs/*.jsonl"],
        **{name: build(large / f"{name}.toml", name) for name in ("fields", "parquet", "jq", "schema")},
        **{name: build(work / name, name) for name in ("tenth", "long", "directory", "usual")},
        "check": [binary, "check", work / "usual"],
        "read": [*PEERS, "read", work / "directory"],
        "query": query,
        "their query": [*PEERS, "duckdb-query", out / "ours/tables/results.parquet"],
    }
    inputs = {name: work / name for name in ("tenth", "long", "directory", "usual")}
    inputs |= {"check": work / "usual", "read": work / "directory"}
    inputs |= {name: large for name in commands if name not in inputs and not name.endswith("query")}
    run_once([binary, "build", large / "built.toml"])
    took = in_turn(commands, inputs, rounds, out)
    ours = our_figures(out / "ours")
    for peer in ("Polars", "Polars reading", "DuckDB", "their query"):
        require_equal(ours, json.loads(took[peer].stdout), peer)
    require_equal(ours, [tuple(row.values()) for row in json.loads(took["query"].stdout)], "our own query")
    if any(our_figures(out / name) != ours for name in ("fields", "parquet", "jq", "schema", "slim")):
        sys.exit("a mapped source or a slim build gives other figures")

    megabytes = sum(path.stat().st_size for path in (large / "runs").iterdir()) / 1e6
    files = sum(len(names) for _, _, names in os.walk(work / "directory"))
    print("| Work | bench-report | Against | Time ratio | Memory ratio |\n| --- | --- | --- | ---: | ---: |")
    show(f"`build`, {runs:,} runs in {megabytes:.0f} MB", took["ours"], "Polars", took["Polars"])
    show("The same", took["ours"], "DuckDB", took["DuckDB"])
    show("`check`", took["large check"], "Polars reading and grouping", took["Polars reading"])
    show("`check`, with a page that quotes answers", took["page check"], "the same", took["Polars reading"])
    show("`build --slim`", took["slim"], "the same", took["Polars reading"])
    show("In one file, mapped with `fields`", took["fields"], "unmapped", took["ours"])
    show("From Parquet", took["parquet"], "JSON Lines", took["ours"])
    show("Through a `jq` filter", took["jq"], "without", took["ours"])
    show("Through a `schema`", took["schema"], "without", took["ours"])
    show("Ten times the runs", took["ours"], f"{runs // 10:,} runs", took["tenth"])
    show("Ten times the output length", took["long"], "80 words", took["tenth"])
    show("A grouping `query`", took["query"], "DuckDB", took["their query"])
    show(f"A docs-mcp directory of {files:,} files", took["directory"], "reading them", took["read"])
    usual = f"`build` {took['usual'].seconds * 1000:.0f} ms, `check` {took['check'].seconds * 1000:.0f} ms"
    size = sum(path.stat().st_size for path in (out / "ours/tables").iterdir())
    ratio = size / (out / "polars.parquet").stat().st_size
    print(f"\nAll the tables take {size / 1e6:.0f} MB, {ratio:.2f} times Polars' one file.")
    print(f"A docs-mcp directory of 600 runs: {usual}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/bench-report"))
    parser.add_argument("--work", type=Path, default=Path("target/perf"), help="where the data goes")
    parser.add_argument("--prompts", type=int, default=10_000, help="each gives 100 runs")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    work = args.work / f"simulated-{args.prompts}"
    if not (work / "done").exists():
        print("Generating the data...", file=sys.stderr)
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(generate_data, work, args.prompts).result()
    compare(args.binary.resolve(), work, args.prompts * 100, args.rounds)


if __name__ == "__main__":
    main()
