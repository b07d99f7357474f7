"""Prints DuckDB's rows for each query in a JSON list, or the text of its error.

Usage: duck.py TABLES_FOLDER QUERIES_FILE
"""

import json
import math
import sys
from decimal import Decimal
from pathlib import Path

import duckdb


def plain(value: object) -> object:
    """The value as `query --format json` writes it."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def rows(query: str) -> object:
    try:
        return plain(duckdb.execute(query).fetchall())
    except duckdb.Error as error:
        return str(error)


duckdb.sql("SET TimeZone = 'UTC'")
for table in Path(sys.argv[1]).glob("*.parquet"):
    duckdb.read_parquet(str(table)).create_view(table.stem)
queries = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
print(json.dumps([rows(query) for query in queries], default=str))
