"""Opens a build's tables in other engines, unchanged, and holds their means against summary.json.

Usage: engines.py FOLDER [--spark], where FOLDER holds the output folder `reports`.
"""

import json
import math
import os
import re
import sys
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.parquet as pq

DOCS = Path(__file__).resolve().parent.parent / "docs/tables.md"
Rows = list[tuple[str, str, str, float]]


def recipes() -> dict[str, Rows]:
    """Runs the recipes as the docs give them: an import, then one expression."""
    results = {}
    for statement, expression in re.findall(r"```python\n(.+)\n([^`]+)```", DOCS.read_text()):
        names: dict[str, object] = {}
        exec(statement, names)  # noqa: S102 - the text is our own docs
        results[statement] = pl.DataFrame(eval(expression.strip(), names)).rows()
    return results


def with_spark(tables: list[Path], sizes: list[int]) -> Rows:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.driver.host", "127.0.0.1")
    spark = builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.ui.enabled", "false").getOrCreate()
    frames = {path.stem: spark.read.parquet(str(path)) for path in tables}
    if [frame.count() for frame in frames.values()] != sizes:
        sys.exit("Spark counts other rows")
    for frame in frames.values():
        frame.write.format("noop").mode("overwrite").save()
    return [tuple(row) for row in frames["results"].groupBy("model", "tool", "metric").avg("score").collect()]


def main() -> None:
    os.chdir(sys.argv[1])
    tables = sorted(Path("reports/tables").iterdir())
    sizes = [pq.read_table(path).num_rows for path in tables]
    for path, size in zip(tables, sizes, strict=True):
        if not pl.read_parquet(path).height == duckdb.read_parquet(str(path)).to_arrow_table().num_rows == size:
            sys.exit(f"the engines disagree on the rows of {path.name}")
    cells = json.loads(Path("reports/summary.json").read_text())["cells"]
    ours = {(c["model"], c["tool"], name): metric["mean"] for c in cells for name, metric in c["metrics"].items()}
    results = recipes()
    if "--spark" in sys.argv:
        results["Spark"] = with_spark(tables, sizes)
    for engine, rows in results.items():
        if len(rows) != len(ours) or not all(math.isclose(ours[row[:3]], row[3]) for row in rows):
            sys.exit(f"{engine} gives other means")
    print(f"{len(tables)} tables, {len(results)} engines, {len(ours)} equal means")


if __name__ == "__main__":
    main()
