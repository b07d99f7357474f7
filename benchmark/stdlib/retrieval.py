"""The tools under comparison: each turns a question into documentation entries."""

import math
import re
from collections import Counter
from collections.abc import Callable

from corpus import Entry

Retriever = Callable[[str], list[Entry]]

MAX_ENTRIES = 2
K1 = 1.2
B = 0.75


def no_tool(_entries: list[Entry]) -> Retriever:
    return lambda _question: []


def lookup(entries: list[Entry]) -> Retriever:
    """Find the functions whose full or bare name the question puts in quotes."""

    def retrieve(question: str) -> list[Entry]:
        quoted = set(re.findall(r'"([\w.]+)"', question))
        found = [e for e in entries if e.symbol in quoted or e.name in quoted]
        return found[:MAX_ENTRIES]

    return retrieve


def terms(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def search(entries: list[Entry]) -> Retriever:
    """Rank every entry against the whole question with Okapi BM25."""
    documents = [Counter(terms(entry.text)) for entry in entries]
    mean_length = sum(document.total() for document in documents) / len(documents)
    holders = Counter(term for document in documents for term in document)
    idf = {
        term: math.log(1 + (len(documents) - count + 0.5) / (count + 0.5))
        for term, count in holders.items()
    }

    def relevance(query: list[str], document: Counter[str]) -> float:
        damping = K1 * (1 - B + B * document.total() / mean_length)
        return sum(
            idf[term] * document[term] * (K1 + 1) / (document[term] + damping)
            for term in query
            if term in document
        )

    def retrieve(question: str) -> list[Entry]:
        query = sorted(set(terms(question)))
        scores = [relevance(query, document) for document in documents]
        # The sort is stable, so ties keep the order of the corpus.
        ranked = sorted(range(len(entries)), key=lambda index: -scores[index])
        return [entries[index] for index in ranked[:MAX_ENTRIES] if scores[index] > 0]

    return retrieve


TOOLS: dict[str, Callable[[list[Entry]], Retriever]] = {
    "no-tool": no_tool,
    "lookup": lookup,
    "search": search,
}
