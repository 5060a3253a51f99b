"""DuckDB's plan of a query. It has the type of each expression, and the casts that DuckDB adds unasked."""

from collections.abc import Iterator
from typing import NamedTuple

from savflow.sql.sandbox import Inputs, plan_of
from savflow.sql.syntax import Syntax, decimal_size, parse, position, walk

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")


class Bound(NamedTuple):
    """An expression of the plan, with the syntax that it came from where DuckDB tells."""

    name: str  # a function's, in lower case; else such as `COMPARE_EQUAL` or `OPERATOR_CAST`
    type: str  # such as `DOUBLE` or `DECIMAL`
    digits: int
    places: int | None  # of a decimal or an integer
    operands: tuple["Bound", ...]
    syntax: Syntax | None
    text: str | None  # a constant's

    @property
    def is_implicit_cast(self) -> bool:
        if self.name != "OPERATOR_CAST":
            return False
        # It has the position of its operand, which may be a cast that the user wrote.
        if not self.syntax or self.syntax["class"] != "CAST":
            return True
        inner = self.operands[0]
        if inner.name == "OPERATOR_CAST" and inner.syntax is self.syntax:
            return True
        size, typed = decimal_size(self.syntax["type_expr"]), self.syntax["type_expr"]["type_name"]
        if size or self.type == "DECIMAL":
            return not size or self.type != "DECIMAL" or size[1] != self.places
        return typed.upper() == "DATE" and self.type != "DATE"

    @property
    def as_written(self) -> "Bound":
        """Before DuckDB converted it to suit its neighbours."""
        return self.operands[0].as_written if self.is_implicit_cast else self


def _is_join_test(node: Syntax) -> bool:
    """A join keeps its comparisons in a form of their own."""
    return "comparison" in node and bool(node.get("right"))


class Plan:
    def __init__(self, sql: str, inputs: Inputs, wide: bool = False) -> None:
        [self.tree] = parse(sql)
        self._syntax = {at: node for node in walk(self.tree) if "class" in node and (at := position(node))}
        self._done: dict[int, Bound] = {}
        plan, self._offset = plan_of(sql, inputs, wide)
        nodes = [node for node in walk(plan) if "expression_class" in node or _is_join_test(node)]
        self.expressions = [self._bound(node) for node in reversed(nodes)]  # each after its operands

    def calls(self, *names: str) -> Iterator[Bound]:
        return (each for each in self.expressions if each.name in names)

    def comparisons(self) -> Iterator[Bound]:
        return (each for each in self.expressions if each.name.startswith("COMPARE_") and each.operands[1:])

    def _bound(self, node: Syntax) -> Bound:
        if id(node) in self._done:
            return self._done[id(node)]
        name = node.get("comparison") or node["type"]
        if name in ("BOUND_FUNCTION", "BOUND_AGGREGATE", "WINDOW_AGGREGATE") and "qname" in node:
            name = node["qname"]["path"][-1].lower()
        value = node.get("value") or {}
        type_ = node.get("return_type") or value.get("type") or {"id": "BOOLEAN"}
        size = type_.get("type_info") or {}
        operands = [node["left"], node["right"]] if "comparison" in node else node.get("children", ())
        start, length = position(node) or (0, 0)
        self._done[id(node)] = bound = Bound(
            name,
            type_["id"],
            size.get("width", 0),
            0 if type_["id"].removeprefix("U") in _INTEGERS else size.get("scale"),
            tuple(map(self._bound, operands)),
            self._syntax.get((start - self._offset, length)),
            value.get("value") if type_["id"] == "VARCHAR" else None,
        )
        return bound
