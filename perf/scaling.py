"""Runs each command, container and setting at one size and at ten times that, and prints how its cost grows.

A ratio of processor time near 10 or below is linear. All the data is simulated. Needs Linux or macOS.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from compare import run_once

Record = dict[str, object]
CONFIG = "bench-report.toml"
PUBLISH = 'publish = { files = ["README.md"] }'
TEXT = "A simulated answer that says little. " * 8
RNG = random.Random()


def names(stem: str, count: int) -> list[str]:
    return [f"{stem}{n}" for n in range(count)]


def write(path: str, content: object) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


def lines(records: Iterable[Record]) -> None:
    write("runs", "".join(json.dumps(record) + "\n" for record in records))


def benchmark(
    prompts: int,
    tools: int = 4,
    models: int = 1,
    more: Callable[[int], Record] = lambda _: {},
    top: str = "",
    plan: str = 'baseline = "t0"',
    source: str = 'path = "runs"',
) -> list[Record]:
    """Writes a config and its runs. `more` gives further fields for a prompt's number."""
    ids = {"tools": names("t", tools), "models": names("m", models), "prompts": names("q", prompts)}
    listed = "".join(f"{key} = {json.dumps(value)}\n" for key, value in ids.items())
    head = f'simulated = true\nmethodology = "https://example.org"\n{top}\n[plan]\nrepeats = 1\n{listed}{plan}'
    write(CONFIG, f'{head}\n[[sources]]\n{source}\nset = {{ tool_version = "1" }}\n')
    runs = [
        {"tool": tool, "model": model, "prompt_id": f"q{n}", "score": RNG.randint(0, 1), "output": TEXT}
        | {"latency_ms": RNG.randint(1, 9999), **more(n)}
        for tool, model, n in product(ids["tools"], ids["models"], range(prompts))
    ]
    lines(runs)
    return runs


def unplanned(prompts: int) -> None:
    benchmark(prompts)
    write(CONFIG, '[[sources]]\npath = "runs"\n')


def bare(prompts: int) -> None:
    benchmark(prompts)
    os.remove(CONFIG)


def categories(count: int) -> None:
    def more(n: int) -> Record:
        return {"category": f"c{n % count}", "score": None, "scores": {s: RNG.randint(0, 1) for s in names("s", 5)}}

    benchmark(2 * count, tools=20, models=4, more=more, plan="")


def inspect_log(samples: int) -> None:
    events = [{"event": "info", "data": TEXT}] * 60
    each = [
        {"id": n, "epoch": 1, "input": f"Q{n}", "scores": {"s": {"value": n % 2}}, "events": events}
        for n in range(1, samples + 1)
    ]
    about = {"task": "t", "model": "m", "dataset": {"samples": samples}}
    write("logs/log.json", {"version": 2, "status": "success", "eval": about, "samples": each})


def fetched(items: int) -> None:
    ids = names("doc-", items)
    fields: Record = {
        "evidence": [{"id": id} for id in ids],
        "tool_calls": [{"name": "get", "arguments": {"id": id}} for id in ids],
    }
    benchmark(20, tools=2, more=lambda _: fields, top='rules = [{ call_per_item = "get" }]')


def revealing(tools: int) -> None:
    """Every answer quotes an id of a form that the first tool never has."""
    runs = benchmark(10, tools, more=lambda n: {"output": f"See doc_{n}.", "evidence": [{"id": f"doc_{n}"}]})
    lines(run | {"evidence": []} if run["tool"] == "t0" else run for run in runs)


def commits(count: int, prompts: int) -> None:
    for n in range(count):
        benchmark(prompts)
        for line in ("init", "add --all", f"commit --message v{n}", f"tag v{n}"):
            git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *line.split()]
            subprocess.run(git, check=True, capture_output=True)


def blocks(kind: str, count: int) -> None:
    """One block for each of as many tools, or as many tables of four."""
    tables = ", ".join(f'{{ id = "{id}", columns = ["score", "latency_ms.p95"] }}' for id in names("t", count))
    benchmark(20, 4 if kind == "table" else count, top=PUBLISH + (f"\ntables = [{tables}]" if kind == "table" else ""))
    asked = names("t", count) if kind == "table" else [f'figure="score" tool="{tool}"' for tool in names("t", count)]
    write("README.md", "".join(f"<!-- bench-report:{kind} {it} -->\n<!-- /bench-report:{kind} -->\n\n" for it in asked))


def prose(paragraphs: int) -> None:
    benchmark(1, top=PUBLISH)
    write("README.md", f"We ran t1 on 20 prompts. {TEXT}\n\n" * paragraphs)


def workbook(prompts: int) -> None:
    runs = benchmark(prompts)
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    table: list[Iterable[object]] = [runs[0], *(run.values() for run in runs)]
    cells = ("".join(map(cell.format, row)) for row in table)
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile("runs", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="S">{rows}</table:table>'
        book.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")


def zstd(prompts: int) -> None:
    import pyarrow

    benchmark(prompts)
    Path("runs").write_bytes(pyarrow.compress(Path("runs").read_bytes(), "zstd", asbytes=True))


def wide(tools: int) -> None:
    benchmark(200, tools, source='path = "runs"\ncolumns_as = "tool"')
    row = {"model": "m0"}
    lines(row | {"prompt_id": q} | {tool: RNG.randint(0, 1) for tool in names("t", tools)} for q in names("q", 200))


def long(prompts: int) -> None:
    runs = benchmark(prompts, source='path = "runs"\nmetric_from = "metric"')
    lines(run | {"metric": metric} for run in runs for metric in names("s", 3))


def harbor(trials: int) -> None:
    agent = {"name": "wren", "version": "1", "model_info": {"name": "m"}}
    for task in names("task", trials):
        trial = {"id": task, "trial_name": task, "task_name": task, "task_checksum": task, "agent_info": agent}
        write(f"logs/job/{task}/result.json", trial | {"verifier_result": {"rewards": {"reward": RNG.randint(0, 1)}}})
    write("logs/job/result.json", {"n_total_trials": trials})


def skills(evaluations: int) -> None:
    for name, side in product(names("eval-", evaluations), ("with_skill", "without_skill")):
        passed = RNG.random() < 0.5
        grading = {"expectations": [{"text": "Right.", "passed": passed}], "summary": {"pass_rate": int(passed)}}
        write(f"logs/{name}/{side}/grading.json", grading)
        write(f"logs/{name}/eval_metadata.json", {"prompt": name})


def tags(count: int) -> None:
    each = names("tag", count)
    benchmark(2000, more=lambda n: {tag: f"v{n % 10}" for tag in each}, plan=f"tags = {json.dumps(each)}")


def measures(count: int) -> None:
    each = names("amount", count)
    declared = ", ".join(f'{{ name = "{name}" }}' for name in each)
    benchmark(2000, more=lambda _: {name: RNG.randint(1, 99) for name in each}, top=f"measures = [{declared}]")


def panel(members: int) -> None:
    judges = names("j", members)
    runs = benchmark(1000, more=lambda _: {"score": None}, top=f"judge = {{ panel = {json.dumps(judges)} }}")
    keys = [{key: run[key] for key in ("tool", "model", "prompt_id")} for run in runs]
    lines(runs + [key | {"type": "judgment", "judge": j, "score": RNG.randint(0, 1)} for key in keys for j in judges])


def grouped(setting: str, groups: int) -> None:
    top = f'statistics = {{ {setting} = "group" }}'
    benchmark(20 * groups, more=lambda n: {"group": f"g{n % groups}"}, top=top, plan='tags = ["group"]')


@dataclass
class Case:
    name: str
    size: int
    unit: str
    make: Callable[[int], object]
    line: str = "build"
    # Run first, and not measured.
    before: str = ""


BLIND = "blind --out judging --seed 1"
CASES = [
    Case("20 tools, no baseline, 4 models, 5 metrics", 20, "categories", categories),
    Case("An Inspect `.json` log", 500, "samples", inspect_log, "build logs"),
    Case("`blind`", 100, "tools", lambda n: benchmark(20, n), BLIND),
    Case("`blind`, with answers that quote ids", 100, "tools", revealing, BLIND),
    Case("`blind --sample`, as a sheet", 100, "tools", revealing, f"{BLIND} --sample 200 --format csv"),
    Case("`blind`, as prompts", 300, "prompts", benchmark, f"{BLIND} --format prompts"),
    Case("`call_per_item`", 100, "items", fetched),
    Case("`todo`", 2000, "prompts", lambda n: lines(benchmark(n)[::2]), "todo --format jsonl"),
    Case("`diff`", 100, "tools", lambda n: benchmark(50, n), "diff reports bench-report.toml", "ingest"),
    Case("`diff --base`", 2000, "prompts", lambda n: commits(2, n), "diff --base v0"),
    Case("`trend`", 3, "commits", lambda n: commits(n, 500), "trend $(git tag) --chart trend.svg"),
    Case("`init`", 2000, "prompts", bare, "init runs"),
    Case("`init --freeze`", 2000, "prompts", unplanned, "init --freeze"),
    Case("`check --from`", 2000, "prompts", benchmark, "check --from reports", "build --slim"),
    Case("`check --guard-only`", 500, "paragraphs", prose, "check --guard-only"),
    Case("Tables in a README", 50, "tables", lambda n: blocks("table", n)),
    Case("A value for each tool", 50, "tools", lambda n: blocks("value", n)),
    Case("A badge for each tool", 50, "tools", lambda n: blocks("badge", n)),
    Case("A workbook", 1000, "prompts", workbook),
    Case("zstd", 2000, "prompts", zstd),
    Case("Standard input", 2000, "prompts", lambda n: benchmark(n, source='path = "-"'), "build < runs"),
    Case("The wide shape", 50, "tools", wide),
    Case("The long shape", 1000, "prompts", long),
    Case("Harbor", 500, "trials", harbor, "build logs"),
    Case("Skill evaluations", 200, "evaluations", skills, "build logs"),
    Case("Tags", 2, "tags", tags),
    Case("Measures", 5, "measures", measures),
    Case("A panel", 2, "judges", panel),
    Case("Clusters", 100, "clusters", lambda n: grouped("cluster", n)),
    Case("Weights", 20, "groups", lambda n: grouped("weigh_by", n)),
    Case("Ranks", 20, "models", lambda n: benchmark(200, 1, n, plan="")),
]


def make(index: int, size: int, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.chdir(folder)
    RNG.seed(1)
    CASES[index].make(size)


def measure(binary: Path, index: int, size: int, folder: Path) -> tuple[float, float]:
    """Seconds of processor time, which other work on the machine changes little, and peak MiB."""
    # In another process, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(make, index, size, folder).result()
    for line in filter(None, (CASES[index].before, CASES[index].line)):
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        mib = run_once(["sh", "-c", f'cd "$1" && exec "$0" {line} > /dev/null', binary, folder]).mib
        end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime, mib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/bench-report"))
    parser.add_argument("--work", type=Path, default=Path("target/perf"), help="where the data goes")
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases to run")
    parser.add_argument("--times", type=int, default=1, help="multiplies both sizes")
    args = parser.parse_args()
    binary, work = args.binary.resolve(), args.work.resolve() / "scaling"
    print("| Work | From | Processor time, s | Ratio | Memory, MiB |\n| --- | --- | --- | ---: | --- |")
    for index, case in enumerate(CASES):
        if re.search(args.only, case.name):
            size = case.size * args.times
            (small, low), (large, high) = (measure(binary, index, size * k, work / str(index)) for k in (1, 10))
            cost = f"{small:.2f} to {large:.2f} | {large / small:.1f} | {low:.0f} to {high:.0f}"
            print(f"| {case.name} | {size:,} {case.unit} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
