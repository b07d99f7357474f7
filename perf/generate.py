"""Seeded, simulated results at the sizes that the comparison needs."""

import json
import random
import string
from pathlib import Path

import numpy as np
import polars as pl

TOOLS = [f"tool-{letter}" for letter in "abcde"]
MODELS = [f"model-{letter}" for letter in "wxyz"]
REPEATS = 5
THEIR_NAMES = {"tool": "arm", "prompt_id": "task", "score": "grade", "output": "answer", "latency_ms": "took"}


def vocabulary() -> list[str]:
    rng = random.Random(1)
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]


def json_lines(folder: Path, prompts: int, words: int) -> None:
    """One file for each cell and repeat, with 5% failures."""
    rng = np.random.default_rng(1)
    known = vocabulary()
    # Words are as uneven as in real text, which is what decides how well they compress.
    weights = 1 / np.arange(1, len(known) + 1)
    weights /= weights.sum()
    (folder / "runs").mkdir(parents=True)
    for skill, tool in enumerate(TOOLS):
        for model in MODELS:
            for repeat in range(1, REPEATS + 1):
                picks = rng.choice(len(known), size=(prompts, words), p=weights).tolist()
                luck = rng.random(prompts).tolist()
                scores = (rng.binomial(2, 0.4 + skill / 12, prompts) / 2).tolist()
                latencies = rng.lognormal(7, 0.6, prompts).round(1).tolist()
                tokens = rng.integers(200, 6000, prompts).tolist()
                with (folder / "runs" / f"{tool}_{model}_{repeat}.jsonl").open("w") as out:
                    for n in range(prompts):
                        status = "error" if luck[n] < 0.03 else "timeout" if luck[n] < 0.05 else "ok"
                        answered = status == "ok"
                        record = {
                            "tool": tool,
                            "model": model,
                            "prompt_id": f"q{n}",
                            "category": f"c{n % 5}",
                            "repeat": repeat,
                            "status": status,
                            "score": scores[n] if answered else None,
                            "latency_ms": latencies[n],
                            "tokens": tokens[n] if answered else None,
                            "output": " ".join([known[word] for word in picks[n]]) if answered else None,
                        }
                        out.write(json.dumps(record, separators=(",", ":")) + "\n")
    (folder / "prompts.json").write_text(json.dumps([f"q{n}" for n in range(prompts)]))
    write_config(folder / "bench-report.toml", 'path = "runs/*.jsonl"')


def write_config(path: Path, source: str) -> None:
    plan = f'tools = {json.dumps(TOOLS)}\nmodels = {json.dumps(MODELS)}\nprompts = "prompts.json"'
    path.write_text(f'[plan]\n{plan}\nrepeats = {REPEATS}\nbaseline = "{TOOLS[0]}"\n\n[[sources]]\n{source}\n')


def variations(folder: Path) -> None:
    """The same runs in one file under other field names, in Parquet, and read through `jq` and `schema`."""
    with (folder / "one.jsonl").open("w") as out:
        for path in sorted((folder / "runs").iterdir()):
            text = path.read_text()
            for ours, theirs in THEIR_NAMES.items():
                text = text.replace(f'"{ours}":', f'"{theirs}":')
            out.write(text)
    fields = ", ".join(f'{ours} = "{theirs}"' for ours, theirs in THEIR_NAMES.items())
    write_config(folder / "fields.toml", f'path = "one.jsonl"\nfields = {{ {fields} }}')
    pl.scan_ndjson(folder / "runs/*.jsonl").sink_parquet(folder / "one.parquet", compression="zstd")
    write_config(folder / "parquet.toml", 'path = "one.parquet"')
    (folder / "built.toml").write_text('output = "built"\n' + (folder / "bench-report.toml").read_text())
    write_config(folder / "jq.toml", "path = \"runs/*.jsonl\"\njq = '.cold = (.repeat == 1)'")
    write_config(folder / "schema.toml", 'path = "runs/*.jsonl"\nschema = "run"')


def docs_mcp(folder: Path, tools: int, models: int) -> None:
    """A run directory of that harness: 50 questions a cell, four files a run and a fifth for a failure."""
    rng = random.Random(2)
    known = vocabulary()
    questions = {f"Q-{n:03}": f"What does made-up function {n} do?" for n in range(50)}
    manifest, planned = ["competitors:"], []
    for tool in range(tools):
        for model in range(models):
            name = f"tool-{tool}-model-{model}"
            adapter = "fake" if tool else "no-mcp-baseline"
            manifest.append(f"- id: {name}\n  adapter: {adapter}\n  provider: made-up\n  model: model-{model}")
            for question, text in questions.items():
                ids = {"competitor_id": name, "corpus_id": question}
                planned.append(ids)
                answer = " ".join(rng.choices(known, k=40))
                for kind, content in answer_files(rng, text, answer).items():
                    path = folder / kind / name / f"{question}.json"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    whole = {**ids, "tool_model_key": f"{name}:made-up/model-{model}", **content}
                    path.write_text(json.dumps(whole, indent=2, sort_keys=True))
    corpus = [f"- id: {id}\n  category: c{n % 5}\n  prompt: {text}" for n, (id, text) in enumerate(questions.items())]
    (folder / "snapshots").mkdir()
    (folder / "snapshots/competitor-manifest.yml").write_text("\n".join(manifest) + "\n")
    (folder / "snapshots/corpus.yml").write_text("\n".join(["questions:", *corpus]) + "\n")
    (folder / "planned-cells.json").write_text(json.dumps({"cells": planned}, indent=2))
    (folder / "environment.json").write_text(json.dumps({"run_id": "simulated"}))
    (folder / "run-summary.json").write_text(json.dumps({"planned_cells": len(planned)}))


def answer_files(rng: random.Random, prompt: str, answer: str) -> dict[str, dict[str, object]]:
    failed = rng.random() < 0.1
    error = {"category": "tool_failure", "type": "Failure", "message": "Simulated."} if failed else None
    times = {"started_at": "2026-01-01T10:00:00Z", "completed_at": "2026-01-01T10:00:02Z"}
    common = {"status": "failed" if failed else "succeeded", **times}
    call = {"tool": "search", "arguments": {"query": prompt}, "result": {"text": answer[:100]}, "is_error": False}
    files: dict[str, dict[str, object]] = {
        "transcripts": {
            **common,
            "adapter": "fake",
            "messages": [{"role": "user", "content": prompt}],
            "answer": "" if failed else answer,
            "tool_calls": None if failed else [call],
            "error": error,
        },
        "latency": {**common, "latency_ms": round(rng.lognormvariate(7, 0.6), 3)},
        "tokens": {
            "status": "counted",
            "approximation": False,
            "client_wrapped_tokens": rng.randint(200, 6000),
            "raw_payload_tokens": rng.randint(100, 5000),
            "serialization_latency_ms": round(rng.uniform(100, 300), 3),
            "token_label": "Claude Tokens (Normalized Payload)",
            "notes": "These counts are simulated, and this note stands in for the harness's own.",
        },
        "scoring": {
            "status": "failed" if failed else "scored",
            "score": 0.0 if failed else rng.choice([0.0, 0.5, 1.0]),
            "requires_manual_scoring": False,
            "grounding_evidence_present": not failed,
            "correct_but_ungrounded": False,
            "included_in_correctness_denominator": True,
            "error": error,
            "notes": "These scores are simulated, and this note stands in for the harness's own.",
        },
    }
    if failed:
        files["failures"] = {"status": "failed", "error": error, "correctness_score": 0.0}
    return files
