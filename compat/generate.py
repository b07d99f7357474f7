"""Seeded random benchmarks, simulated, with failures, judges, verdicts, rules and exclusions."""

import json
import random
from pathlib import Path
from typing import Any

Record = dict[str, Any]
CATEGORIES = ["easy", "hard", "odd one"]


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items() if item is not None) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


class Benchmark:
    """`seed` decides the plan and the config, and `draw` the results. Half the benchmarks have faults."""

    def __init__(self, seed: int, draw: int) -> None:
        self.design = design = random.Random(seed)
        self.rng = random.Random(seed * 100 + draw)
        self.tools = ["base", "wren", "finch", "otter"][: design.choice([1, 2, 2, 3, 4])]
        self.models = ["model-x", "model-y", "model-z"][: design.choice([1, 1, 2, 3])]
        categories = CATEGORIES[: design.choice([0, 1, 2, 3])]
        self.prompts = {
            f"q{number}": categories[number % len(categories)] if categories else None
            for number in range(design.choice([2, 7, 24, 40]))
        }
        self.repeats = design.choice([1, 1, 2, 3])
        self.top = design.choice([1, 4])
        self.metrics = ["quality", "mistakes", "overall"][: design.choice([1, 1, 2, 3])]
        self.judges = ["plover", "heron"][: design.choice([0, 0, 1, 2])]
        self.own_judge = bool(self.judges) and design.random() < 0.2
        self.pairwise = len(self.tools) > 1 and design.random() < 0.4
        self.both_orders = design.random() < 0.4
        self.faults = design.choice([0.0, 0.0, 0.0, 0.01, 0.04, 0.1])
        self.failures = design.choice([0.0, 0.05, 0.3])
        self.retries = design.random() < 0.3
        self.timeout = design.choice([None, None, 1500])
        optional = ["status", "latency", "tokens", "cost", "cold", "settings", "times", "evidence", "category"]
        self.recorded = {name for name in optional if design.random() < 0.7}

    def slips(self) -> bool:
        return self.rng.random() < self.faults

    def scores(self, tool: str) -> Record:
        skill = 0.25 + 0.2 * self.tools.index(tool)
        return {
            name: sum(self.rng.random() < (1 - skill if name == "mistakes" else skill) for _ in range(self.top))
            + (9 if self.slips() and self.rng.random() < 0.3 else 0)
            for name in self.metrics
        }

    def run(self, key: Record) -> Record:
        rng, rank = self.rng, self.tools.index(key["tool"])
        record = key | {"output": "word " * rng.randint(1, 40)}
        status = rng.choice(["error", "timeout", "crash"]) if rng.random() < self.failures else "ok"
        if self.slips():
            status = rng.choice(["unavailable", "strange"])
        if status != "ok" or "status" in self.recorded:
            record["status"] = status
        if (status == "ok" or rng.random() < 0.1) and (self.own_judge or not self.judges) and not self.slips():
            scores = self.scores(key["tool"])
            record |= {"score": scores["quality"]} if len(scores) == 1 else {"scores": scores}
            record |= {"judge": self.judges[0]} if self.own_judge else {}
        cited = [{"id": f"d{n}", "url": f"https://example.com/{n}"} for n in rng.sample(range(9), rng.randint(0, 3))]
        groups: dict[str, Record] = {
            "latency": {"latency_ms": round(rng.lognormvariate(6.8 - 0.4 * rank, 0.4), 1)},
            "tokens": {"tokens": rng.randint(800, 1000) // (1 + rank), "raw_tokens": rng.randint(9, 99)},
            "cost": {"cost_usd": rng.random() / 50, "billed_tokens": rng.randint(9, 999), "serialization_ms": 2},
            "cold": {"cold": key["repeat"] == 1, "grounded": rng.random() < 0.8, "tokens_approximate": self.slips()},
            "settings": {"temperature": 1 if self.slips() else None, "tool_version": "2" if self.slips() else "1"},
            "times": {"started_at": f"2026-03-01T09:{rng.randint(10, 19)}:{rng.randint(10, 59)}Z"},
            "evidence": {
                "evidence": cited,
                "tool_calls": [
                    {"name": "web_search" if self.slips() else "fetch", "endpoint": item["url"], "arguments": item}
                    for item in cited
                ],
            },
            "category": {"category": "other" if self.slips() else self.prompts[key["prompt_id"]]},
        }
        for name, fields in groups.items():
            if name in self.recorded and not self.slips():
                record |= fields
        return record

    def judged(self, head: Record, field: str, values: Record) -> list[Record]:
        """One judge's records on one run or pair: usually one, sound, as fields or as a reply."""
        rng = self.rng
        record = head | ({field: values} if rng.random() < 0.5 else {"reply": json.dumps({field: values})})
        if not self.slips():
            return [record]
        unread = head | {"reply": "I cannot say."}
        other = head | {field: dict.fromkeys(values, 0 if field == "scores" else "tie")}
        broken = head | {field: dict.fromkeys(values, "perhaps")}
        failed = record | {"status": "error"}
        return rng.choice([[], [unread], [unread, record], [record, record], [record, other], [broken], [failed]])

    def records(self) -> list[Record]:
        rng, records = self.rng, []
        for model in self.models:
            for prompt in self.prompts:
                for repeat in range(1, self.repeats + 1 + (self.slips() and rng.random() < 0.3)):
                    slot = {"model": model, "prompt_id": prompt, "repeat": repeat}
                    for tool in self.tools:
                        key = slot | {"tool": tool}
                        run = self.run(key)
                        records += rng.choice([[], [run, run], [run, self.run(key)]]) if self.slips() else [run]
                        if self.retries and rng.random() < 0.05:
                            records.append(key | {"status": "error", "error": "try again"})
                        for judge in self.judges[self.own_judge :]:
                            records += self.judged(
                                key | {"type": "judgment", "judge": judge}, "scores", self.scores(tool)
                            )
                    records += self.verdicts(slot) if self.pairwise else []
        rng.shuffle(records)
        return records

    def verdicts(self, slot: Record) -> list[Record]:
        records = []
        for judge in self.judges or ["plover"]:
            for tool in self.tools[1:]:
                orders = [(tool, "base"), ("base", tool)]
                for a, b in orders if self.both_orders else [self.rng.choice(orders)]:
                    choices = ["A" if a == tool else "B"] * 6 + ["A", "B", "tie", "indeterminate"]
                    values = {name: self.rng.choice(choices) for name in ["overall", "quality"]}
                    head = slot | {"type": "pairwise", "judge": judge, "a": a, "b": b}
                    records += self.judged(head, "preferences", values)
        return records

    def claims(self) -> list[Record]:
        design, categories = self.design, sorted({name for name in self.prompts.values() if name})
        kinds: list[Record] = [{"kind": "at-least", "value": self.top * 0.3}]
        if len(self.tools) > 1:
            plain = ["better", "faster", "fewer-tokens"] + ["preferred"] * self.pairwise
            kinds += [{"kind": kind, "against": "base"} for kind in plain]
            kinds += [{"kind": "not-worse", "against": "base", "margin": self.top * 0.2, "metric": self.metrics[-1]}]
            kinds += [{"kind": "better", "tool": "base", "against": "wren", "metric": self.metrics[-1]}]
        return [
            {"id": f"c{number}", "tool": self.tools[-1], "category": design.choice([None, None, *categories])} | kind
            for number, kind in enumerate(kinds)
            if design.random() < 0.5
        ]

    def write(self, folder: Path) -> None:
        design = self.design
        plan = {
            "tools": [{"id": tool, "name": tool.title(), "version": "1"} for tool in self.tools],
            "models": self.models,
            "prompts": [{"id": prompt, "category": category} for prompt, category in self.prompts.items()],
            "repeats": self.repeats,
            "baseline": design.choice(["base", "base", None]),
            "timeout_ms": self.timeout,
        }
        if design.random() < 0.15:
            plan.pop(design.choice(["tools", "models", "repeats"]))
        claims = self.claims() if design.random() < 0.6 else []
        rules = [
            {"require": ["latency_ms", "tokens"], "tool": self.tools[-1]},
            {"same": ["temperature"], "window_minutes": 15, "category": self.prompts["q0"]},
            {"forbidden_tools": ["web_*"], "allowed_endpoints": ["example.com"], "call_per_item": "fetch"},
            {"max_items": 3, "unique_items": True, "evidence_fields": ["url"], "independent_repeats": True},
        ]
        exclusions = [{"prompt": "q1"}, {"tool": "finch"}, {"tool": "wren", "model": "model-y"}]
        better = {"mistakes": "lower"}
        config = {
            "name": "Random",
            "simulated": True,
            "methodology": "https://example.com/methodology",
            "plan": plan,
            "metrics": [{"name": name, "max": self.top, "better": better.get(name)} for name in self.metrics],
            "judge": {
                "name": "plover" if self.judges and design.random() < 0.9 else None,
                "both_orders": self.both_orders and design.random() < 0.5,
            },
            "sources": [{"path": "records.jsonl", "retries": "replace-failed" if self.retries else None}],
            "rules": [rule for rule in rules if design.random() < 0.15],
            "exclusions": [one | {"reason": "Out of scope."} for one in exclusions if design.random() < 0.12],
            "waivers": [{"code": "unplanned-run", "reason": "Spare runs."}] * (design.random() < 0.3),
            "claims": claims,
            "publish": {"files": ["README.md"] * (design.random() < 0.6)},
        }
        if self.top == 1 and len(self.metrics) == 1 and not self.judges and design.random() < 0.5:
            del config["metrics"]
        markers = ["summary", "chart scores", *(f"claim {claim['id']}" for claim in claims)]
        markers += ["category easy"] * ("easy" in self.prompts.values())
        folder.mkdir(parents=True)
        (folder / "bench-report.toml").write_text("".join(f"{key} = {toml(item)}\n" for key, item in config.items()))
        (folder / "records.jsonl").write_text("".join(json.dumps(record) + "\n" for record in self.records()))
        blocks = (f"<!-- bench-report:{marker} -->\n<!-- /bench-report:{marker.split()[0]} -->\n" for marker in markers)
        (folder / "README.md").write_text("\n".join(blocks))
