"""The Inspect task. Run this file to run every tool with every model."""

# Inspect's decorators are untyped where it is not installed.
# mypy: allow-untyped-decorators

import argparse
import os
import platform
import re
import sys
import zlib
from importlib.metadata import version
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Score,
    Scorer,
    Target,
    accuracy,
    scorer,
    stderr,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

# isort: split
import corpus
import provider
import questions
import retrieval

EPOCHS = 3
TIME_LIMIT_S = 120


def compose(question: str, entries: list[corpus.Entry]) -> str:
    context = "".join(f"{entry.text}\n" for entry in entries)
    if context:
        context = f"Python documentation:\n{context}\n"
    return f"{context}Question: {question}\nAnswer with one word."


def first_word(reply: str) -> str:
    """Return the reply's first name or number, without a module prefix."""
    found = re.search(r"-?\d+(?:\.\d+)?|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", reply)
    return re.sub(r"^(?:[A-Za-z_]\w*\.)+", "", found[0]) if found else ""


@solver
def answer_with(tool: str) -> Solver:
    retrieve = retrieval.TOOLS[tool](corpus.load())

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        entries = retrieve(state.input_text)
        state.store.set("retrieved", [entry.symbol for entry in entries])
        state.user_prompt.text = compose(state.input_text, entries)
        # One seed for the whole task would make the epochs copies of each other.
        seed = zlib.crc32(f"{state.sample_id}/{state.epoch}".encode())
        return await generate(state, seed=seed)

    return solve


@scorer(metrics=[accuracy(), stderr()])
def correctness() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        word = first_word(state.output.completion)
        return Score(value=CORRECT if word == target.text else INCORRECT, answer=word)

    return score


@inspect_ai.task
def stdlib(tool: str) -> inspect_ai.Task:
    samples = [
        Sample(
            id=question["id"],
            input=question["text"],
            target=question["answer"],
            metadata={"category": question["category"]},
        )
        for question in questions.frozen()
    ]
    return inspect_ai.Task(
        dataset=MemoryDataset(samples, name="stdlib"),
        solver=answer_with(tool),
        scorer=correctness(),
        config=GenerateConfig(temperature=0.7, top_k=50, max_tokens=12),
        epochs=EPOCHS,
        time_limit=TIME_LIMIT_S,
        fail_on_error=False,
        metadata={
            "python": platform.python_version(),
            "torch": version("torch"),
            "transformers": version("transformers"),
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log_dir", type=Path, help="a folder that holds no logs yet")
    log_dir = parser.parse_args().log_dir.resolve()
    if any(log_dir.glob("*.eval")):
        sys.exit(f"{log_dir} already holds logs: choose another folder.")
    if questions.derive() != questions.frozen():
        sys.exit("This interpreter does not give prompts.json: use CPython 3.11.7.")

    # Inspect logs the task's path from the current folder, and the git remote.
    # Neither belongs in a published log, so start here and hide the repository.
    os.chdir(Path(__file__).resolve().parent)
    os.environ["GIT_DIR"] = os.devnull

    for model in provider.REPOSITORIES:
        for tool in retrieval.TOOLS:
            [log] = inspect_ai.eval(
                stdlib,
                task_args={"tool": tool},
                model=f"local/{model}",
                log_dir=str(log_dir),
                # One at a time, so that no sample's clock runs while it queues.
                max_samples=1,
                display="plain",
            )
            if log.status != "success":
                sys.exit(f"{tool} with {model} ended as {log.status}.")


if __name__ == "__main__":
    main()
