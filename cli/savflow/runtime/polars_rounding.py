"""Polars rounds a product or quotient of decimals to its operands' places, so 1.00 / 300 is 0.00."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any, TypeGuard

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from savflow.runtime import decimals, tables
from savflow.runtime.protocol import Reply, Request, WrittenTable, quoted, warn

_METHODS = ("mul", "truediv", "product", "dot", "pct_change")


def warn_of_rounding(request: Request, written: Mapping[str, WrittenTable], reply: Reply) -> None:
    """Where a node's code multiplies or divides, and it returns new decimals with no more places."""
    types = (type_ for source in request["inputs"] for _, type_ in source["columns"])
    if all(decimals.scale_of(type_) is None for type_ in types):
        return
    if not (lines := [node.lineno for node in ast.walk(ast.parse(request["code"])) if _may_round(node)]):
        return
    given = [
        column
        for source in request["inputs"]
        for column in tables.read(source).columns
        if pa.types.is_decimal(column.type)
    ]
    computed = [
        name
        for branch, table in written.items()
        for (name, _), column in zip(
            table["columns"], pq.ParquetFile(request["outputs"][branch]["path"]).read().columns, strict=True
        )
        if _is_computed(column, given)
    ]
    if computed:
        message = (
            f"{quoted(computed)} may have been rounded: line {min(lines)} multiplies or divides, "
            "and Polars keeps only as many places as the decimals had"
        )
        help = "first give one of them room, as with `.cast(pl.Decimal(38, 8))`, or use `.cast(pl.Float64)`"
        warn(reply, "polars-rounds", message, help)


def _may_round(node: ast.AST) -> TypeGuard[ast.expr | ast.stmt]:
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            return not (_is_constant(left) or _is_constant(right))  # an integer is exact, and a float a float
        case ast.BinOp(op=ast.Div()) | ast.AugAssign(op=ast.Mult() | ast.Div()):
            return True
    return isinstance(node, ast.Attribute) and node.attr in _METHODS


def _is_constant(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _is_computed(column: Any, given: list[Any]) -> bool:
    """Whether it has an input's places, but not its values."""
    alike = [each.combine_chunks() for each in given if each.type == column.type]
    return bool(alike) and not any(
        pc.all(pc.is_in(column.drop_null(), each), min_count=0).as_py() for each in alike
    )
