"""A query as DuckDB's own parser sees it, so that what is checked is exactly what would run."""

import json
import re
from collections.abc import Iterator
from typing import Any

from savflow.core.diagnostics import Span
from savflow.core.dialect import duckdb_text
from savflow.relational.values import CannotLower
from savflow.sql.sandbox import QueryRejected, evaluate

Syntax = dict[str, Any]  # a node of the tree that `json_serialize_sql` gives

_NOWHERE = 2**64 - 1


def parse(sql: str) -> list[Syntax]:
    """Its statements. Raises a `QueryRejected` for a syntax error, or a statement that is not a query."""
    parsed = json.loads(evaluate(f"json_serialize_sql({duckdb_text(sql)})"))
    if parsed["error"]:
        raise QueryRejected(parsed["error_message"], parsed)
    return [statement["node"] for statement in parsed["statements"]]


def default_name(expression: Syntax) -> str:
    """What DuckDB calls a column that has no alias, such as `sum(Sales)`."""
    [select] = parse("SELECT 1")
    tree = {"error": False, "statements": [{"node": select | {"select_list": [expression]}}]}
    return str(evaluate(f"json_deserialize_sql({duckdb_text(json.dumps(tree))})")).removeprefix("SELECT ")


def children(node: Syntax) -> Iterator[Syntax]:
    for value in node.values():
        if isinstance(value, dict):
            yield value
        elif value and isinstance(value, list):
            for entry in value:
                yield from (
                    each for each in (entry if isinstance(entry, list) else [entry]) if isinstance(each, dict)
                )


def walk(node: Syntax, *, subqueries: bool = True) -> Iterator[Syntax]:
    """The node and all below it, in the order of the tree."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        below = [child for child in children(node) if subqueries or child is not node.get("subquery")]
        waiting += reversed(below)


def place(node: Syntax | None) -> Span | None:
    """The bytes that a node and its parts cover. An operator has no place but that of its operands."""
    spans = [
        (part["query_location"], part["query_location"] + part["query_location_length"])
        for part in (walk(node) if node else ())
        if part.get("query_location", _NOWHERE) != _NOWHERE
    ]
    return (min(start for start, _ in spans), max(end for _, end in spans)) if spans else None


def arguments(call: Syntax) -> list[Syntax]:
    if any(argument["name"] for argument in call["arguments"]) or call["catalog"]:
        raise CannotLower(node=call)
    # In `name.upper()`, the parser takes the column for a schema.
    subject = (
        [{"class": "COLUMN_REF", "column_names": [call["schema"]]}]
        if call["schema"] not in ("", "main")
        else []
    )
    return [*subject, *(argument["expression"] for argument in call["arguments"])]


def whole_number(node: Syntax | None) -> int | None:
    """The value of an integer literal."""
    literal = (node or {}).get("literal", {})
    return (
        int(literal["text"])
        if literal.get("kind") == "INTEGER" and re.fullmatch(r"-?\d+", literal["text"])
        else None
    )


def conjuncts(condition: Syntax | None) -> list[Syntax]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        return [part for child in condition["children"] for part in conjuncts(child)]
    return [condition] if condition else []
