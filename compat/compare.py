"""Holds one bench-report binary against another: the same exit status, and the same bytes in every text output.

Each binary runs the same commands on its own copy of each folder, and of seeded random benchmarks.
"""

import argparse
import difflib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from generate import Benchmark

TABLES = ["results", "pairs", "cells", "metrics", "prompts", "runs", "scores", "outputs", "evidence", "tool_calls"]
TABLES += ["judgments", "verdicts", "rationales", "rejected", "problems", "files"]
Prepare = Callable[[Path], object]


def commands(folder: Path) -> Iterator[list[str]]:
    has_config = any(folder.rglob("bench-report.toml"))
    if not has_config:
        yield ["build", ".", "--out", "../bare"]
        yield ["init", "."]
    yield ["build"]
    yield ["check", "--format", "json"]
    yield ["report"]
    yield ["blind", "--out", "../judging", "--key", "../judging/key.json", "--seed", "1", "--unjudged"]
    for table in TABLES:
        yield ["query", f"SELECT * FROM {table}", "--format", "csv"]
    if (folder.parent / "later").is_dir():
        yield ["build", "../later"]
        for form in ["text", "json"]:
            yield ["diff", ".", "../later", "--format", form, "--fail-on-regression"]


def outputs(binary: Path, prepare: Prepare, work: Path) -> dict[str, str]:
    """What each command printed, and then every file but the Parquet ones, which the queries have shown."""
    shutil.rmtree(work, ignore_errors=True)
    prepare(work)
    said = {}
    for command in commands(work / "project"):
        ran = subprocess.run([binary, *command], cwd=work / "project", capture_output=True, check=False)
        said[" ".join(command)] = f"exit {ran.returncode}\n" + (ran.stdout + ran.stderr).decode(errors="replace")
    files = (path for path in sorted(work.rglob("*")) if path.is_file() and path.suffix != ".parquet")
    return said | {str(path.relative_to(work)): path.read_bytes().decode(errors="replace") for path in files}


def copy(folder: Path, work: Path) -> None:
    shutil.copytree(folder, work / "project", copy_function=shutil.copyfile)
    for path in [work / "project", *work.rglob("*/")]:
        path.chmod(0o755)


def simulate(seed: int, work: Path) -> None:
    Benchmark(seed, 0).write(work / "project")
    Benchmark(seed, 1).write(work / "later")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", help="projects, or results with no config")
    parser.add_argument("--seeds", type=int, default=100, help="how many random benchmarks")
    parser.add_argument("--ignore", help="a regular expression for text that is meant to differ")
    args = parser.parse_args()
    cases: dict[str, Prepare] = {str(folder): partial(copy, folder) for folder in args.folders}
    cases |= {f"seed {seed}": partial(simulate, seed) for seed in range(args.seeds)}
    differing = 0
    with tempfile.TemporaryDirectory() as scratch:
        for case, prepare in cases.items():
            old, new = (outputs(binary.resolve(), prepare, Path(scratch, "work")) for binary in (args.old, args.new))
            if args.ignore:
                old, new = ({name: re.sub(args.ignore, "", text) for name, text in it.items()} for it in (old, new))
            names = [name for name in old | new if old.get(name) != new.get(name)]
            if names:
                differing += 1
                print(f"{case}: {', '.join(names)}")
                before, after = (side.get(names[0], "").splitlines() for side in (old, new))
                for line in list(difflib.unified_diff(before[:5000], after[:5000], n=0, lineterm=""))[2:10]:
                    print(f"    {line[:240]}")
    print(f"{len(cases)} cases, {differing} with differences")
    sys.exit(differing > 0)


if __name__ == "__main__":
    main()
