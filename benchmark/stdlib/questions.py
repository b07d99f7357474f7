"""Derive the questions from the corpus. Run this file to freeze them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

import corpus

FROZEN = Path(__file__).with_name("prompts.json")
PER_CATEGORY = 10


class Question(TypedDict):
    id: str
    text: str
    category: str
    answer: str


def question(category: str, entry: corpus.Entry, text: str, answer: str) -> Question:
    identifier = f"{category}-{entry.symbol}"
    return {"id": identifier, "text": text, "category": category, "answer": answer}


def candidates(entries: list[corpus.Entry]) -> Iterator[tuple[corpus.Entry, Question]]:
    """Yield every question that has exactly one right answer in the corpus."""
    names = Counter(entry.name for entry in entries)
    summaries = Counter((entry.module, entry.summary) for entry in entries)
    for entry in entries:
        asked = []
        symbol, parameters = entry.symbol, entry.parameters
        if len(parameters) >= 2 and not any(p.variadic for p in parameters):
            for place, parameter in ("first", parameters[0]), ("last", parameters[-1]):
                text = f'What is the name of the {place} parameter of "{symbol}"?'
                asked.append((f"{place}-parameter", text, parameter.name))
        # None is left out: it is so common that guessing it would do well.
        if simple := [p for p in parameters if type(p.default) in (bool, int)]:
            text = f'What is the default value of {simple[0].name} in "{symbol}"?'
            asked.append(("default-value", text, repr(simple[0].default)))
        # Short names such as "open" also exist in modules outside the corpus.
        distinctive = names[entry.name] == 1 and len(entry.name) >= 8
        if distinctive and entry.module not in entry.name.lower():
            text = f'Which Python module has the function "{entry.name}"?'
            asked.append(("which-module", text, entry.module))
        if (
            summaries[entry.module, entry.summary] == 1
            and 5 <= len(entry.summary.split()) <= 20
            and entry.name.lower() not in entry.summary.lower()
        ):
            text = (
                f'Which function in the Python module "{entry.module}" '
                f"has this description? {entry.summary}"
            )
            asked.append(("which-function", text, entry.name))
        for category, text, answer in asked:
            yield entry, question(category, entry, text, answer)


def derive() -> list[Question]:
    """Choose by a hash of the id, so that nobody picks the questions."""
    ranked = sorted(
        candidates(corpus.load()),
        key=lambda pair: hashlib.sha256(pair[1]["id"].encode()).digest(),
    )
    chosen: list[Question] = []
    modules: dict[str, set[str]] = {}
    symbols: set[str] = set()
    for entry, candidate in ranked:
        # Questions that share a function or a module would not be independent.
        used = modules.setdefault(candidate["category"], set())
        if len(used) == PER_CATEGORY or entry.module in used or entry.symbol in symbols:
            continue
        used.add(entry.module)
        symbols.add(entry.symbol)
        chosen.append(candidate)
    return sorted(chosen, key=lambda candidate: candidate["id"])


def frozen() -> list[Question]:
    questions: list[Question] = json.loads(FROZEN.read_text(encoding="utf-8"))
    return questions


if __name__ == "__main__":
    FROZEN.write_text(json.dumps(derive(), indent=2) + "\n", encoding="utf-8")
