"""Rewrites a local query to give what its steps would: every place of a decimal, a formula's rounding, and
the whole of a last day. Where it cannot, it rejects the query."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from savflow.core.columns import FLOAT_DIGITS, INPUT_DIGITS, NUMBER, RESULT_DIGITS, Column, DataType, decimal
from savflow.core.dialect import Dialect
from savflow.formula import Expr, col, fn
from savflow.formula.sql import to_sql
from savflow.relational.values import CannotLower
from savflow.sql.conversions import is_date_text, is_decimal_text, loses_day
from savflow.sql.expressions import COMPARISONS
from savflow.sql.plans import Bound, Plan
from savflow.sql.sandbox import Inputs, QueryRejected, bind, sql_type
from savflow.sql.syntax import Syntax, arguments, parse, place, query_text, walk, whole_number
from savflow.sql.syntax_editor import SyntaxEditor

_DIALECT = Dialect("duckdb", datetime.min)
_MOST_PASSES = 100
_INTERPOLATING = ("median", "quantile_cont")


class LocalQuery(NamedTuple):
    sql: str
    columns: tuple[Column, ...]


def local_query(sql: str, inputs: Inputs, wide: bool = False) -> LocalQuery:
    """The query to run. Its columns have the names that the typed one gives them."""
    columns = bind(sql, inputs, wide)
    if (to_run := _rewritten(sql, inputs, wide)) != sql:
        pairs = zip(columns, bind(to_run, inputs, wide), strict=True)
        columns = tuple(Column(typed.name, found.type) for typed, found in pairs)
    return LocalQuery(to_run, columns)


def _rewritten(sql: str, inputs: Inputs, wide: bool) -> str:
    """A rewrite can change types, so each pass starts from a new plan."""
    # DuckDB prints every parenthesis. Without them, the inner parts of `a * b * c` have no position.
    text = printed = query_text(parse(sql)[0])
    for _ in range(_MOST_PASSES):
        rewriter = _Rewriter(plan := Plan(text, inputs, wide))
        # The exact quotient comes last, since it relies on its operands' places.
        if not (rewriter.keep_places() or rewriter.keep_days() or rewriter.round_exactly()):
            break
        text = query_text(plan.tree)
    else:
        raise QueryRejected("DuckDB would round a decimal here\ncast the decimals that meet to one type", {})
    if refusal := rewriter.refusal:
        typed = _Rewriter(Plan(sql, inputs, wide))
        typed.keep_places()
        typed.keep_days()
        refusal.place = typed.refusal.place if typed.refusal else None
        raise refusal
    if rewriter.round_floats():
        return query_text(plan.tree)
    return sql if text == printed else text


class _Rewriter(SyntaxEditor):
    """Changes a plan's syntax tree in place. Each method says whether it did."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.tree)
        self._plan = plan
        self.refusal: QueryRejected | None = None

    def keep_places(self) -> bool:
        """Where two decimals would need over 38 digits together, DuckDB rounds the one with more places."""
        for each in self._plan.expressions:
            written = [operand.as_written for operand in each.operands]
            scales = [operand.places for operand in written if operand.places is not None]
            if each.is_implicit_cast and each.places is not None and scales and scales[0] > each.places:
                self._widen(self._mixed_with(each.syntax), scales[0], each)
            elif each.name.startswith("COMPARE_") and each.operands and each.operands[0].type == "DECIMAL":
                for limit in written:
                    if limit.syntax and limit.text and is_decimal_text(limit.text):
                        self.replace(limit.syntax, limit.text)
            elif each.name in ("%", "mod") and each.type == "DOUBLE" and len(scales) == 2 and any(scales):
                self._widen(self._arguments(each), max(scales), each)
            elif each.name == "*" and each.digits == INPUT_DIGITS < sum(one.digits for one in written):
                # It keeps a product of two short decimals short, and ordinary amounts overflow that.
                for factor in self._arguments(each)[:1]:
                    self.replace(factor, f"x0 + CAST(0 AS DECIMAL({RESULT_DIGITS}, 0))", factor)
            elif each.name == "round" and each.type == "DECIMAL":
                call = self._rounding(each)
                if call and call[1] > (each.places or 0):
                    self._widen(call[:1], call[1], each)
        return bool(self.changed) or self._keep_halves()

    def _keep_halves(self) -> bool:
        """The median of two cents may be half a cent, which DuckDB cuts off."""
        found = list(self._plan.calls(*_INTERPOLATING))
        if any(each.type == "DECIMAL" for each in found):
            if all(each.type in ("DECIMAL", "DOUBLE") for each in found):
                for call in list(walk(self._plan.tree)):
                    if call.get("function_name", "").lower() in _INTERPOLATING and call["arguments"]:
                        value = call["arguments"][0]["expression"]
                        self.replace(value, "CAST(x0 AS DOUBLE)", value)
            else:
                self._refuse("DuckDB would cut off a decimal's median", "write `median(x::DOUBLE)`", None)
        return bool(self.changed)

    def keep_days(self) -> bool:
        for test in self._plan.comparisons():
            first, *others = test.operands
            ops = [">=", "<="] if "BETWEEN" in test.name else [COMPARISONS.get(test.name, "=")] * len(others)
            for op, other in zip(ops, others, strict=False):
                for day, moment, on_left in ((first, other, True), (other, first, False)):
                    if _is_day(day) and not _is_day(moment) and loses_day(op, on_left):
                        self._compare_by_day(day.syntax)
        return bool(self.changed)

    def _compare_by_day(self, day: Syntax | None) -> None:
        match test := self.parents.get(id(day), {}):
            case {"class": "COMPARISON"}:
                moment = test["right"] if test["left"] is day else test["left"]
                self.replace(moment, "CAST(x0 AS DATE)", moment)
            case {"class": "BETWEEN"}:
                self.replace(test, "x0 >= x1 AND x0 <= x2", test["input"], test["lower"], test["upper"])
            case {"type": "COMPARE_IN" | "COMPARE_NOT_IN", "children": values}:
                found = " OR ".join(f"x0 = x{at}" for at in range(1, len(values)))
                self.replace(test, found if test["type"] == "COMPARE_IN" else f"NOT ({found})", *values)
            case _:
                message = "a datetime is tested against a date, which would miss all of that day but midnight"
                self._refuse(message, "write the datetime as `CAST(… AS DATE)`", day)

    def round_exactly(self) -> bool:
        for each in self._plan.expressions:
            if each.name == "round" and each.type == "DOUBLE" and (call := self._rounding(each)):
                leaves: list[tuple[Syntax, DataType]] = []
                quotient = _quotient(each.operands[0], call[0], leaves)
                if quotient and each.operands[0].name in ("*", "/"):
                    sql = _formula_sql(fn.round(quotient, call[1]), [type_ for _, type_ in leaves])
                    self.replace(each.syntax, sql, *(node for node, _ in leaves))
            elif each.name == "OPERATOR_CAST" and each.type == "DECIMAL" and not each.is_implicit_cast:
                value = (each.syntax or {})["child"]
                if each.operands[0].type == "DOUBLE" and not _is_rounded(value, each.places or 0):
                    self.replace(value, f"round(x0, {min(each.places or 0, FLOAT_DIGITS)})", value)
        return bool(self.changed)

    def round_floats(self) -> bool:
        for each in self._plan.calls("round"):
            if each.type == "DOUBLE" and (call := self._rounding(each)):
                sql = _formula_sql(fn.round(col("x0"), call[1]), [NUMBER])
                if any(id(node) in self.changed for node in walk(call[0])):
                    # It names its value three times, so nested ones would grow fast.
                    sql = f"list_transform([x0], lambda rounded: {sql.replace('x0', 'rounded')})[1]"
                self.replace(each.syntax, sql, call[0])
        return bool(self.changed)

    def _arguments(self, call: Bound) -> list[Syntax]:
        if call.syntax and call.syntax.get("function_name", "").lower() == call.name:
            with suppress(CannotLower):  # as for `system.main.round`, which stays DuckDB's own
                return arguments(call.syntax)
        return []

    def _rounding(self, call: Bound) -> tuple[Syntax, int] | None:
        """The value and the digits of a `round` whose digits are written out."""
        value, *rest = self._arguments(call) or [{}]
        digits = whole_number(rest[0]) if rest else 0
        if not value or digits is None or abs(digits) > FLOAT_DIGITS or id(call.syntax) in self.changed:
            return None
        # `COLUMNS(…)` stands for values of several types.
        return (
            None
            if any(node.get("class") == "STAR" for node in walk(value, subqueries=False))
            else (value, digits)
        )

    def _mixed_with(self, node: Syntax | None) -> Sequence[Syntax]:
        """The expressions that DuckDB gives one type with this one."""
        parent = self.parents.get(id(node), {})
        if "then_expr" in parent or "expression" in parent:
            parent = self.parents[id(parent)]
        match parent:
            case {"class": "CASE"}:
                return [*(check["then_expr"] for check in parent["case_checks"]), parent["else_expr"]]
            case {"type": "OPERATOR_COALESCE" | "COMPARE_IN" | "COMPARE_NOT_IN"}:
                return list(parent["children"])
            case {"function_name": "greatest" | "least" | "ifnull" | "list_value"}:
                return arguments(parent)
            case {"class": "WINDOW", "function_name": "lag" | "lead"}:
                return arguments(parent)[:1]
            case {"type": "SELECT_NODE", "select_list": items} if any(item is node for item in items):
                return self._stacked_with(parent, next(at for at, item in enumerate(items) if item is node))
        return []

    def _stacked_with(self, select: Syntax, index: int) -> list[Syntax]:
        top = select
        while self.parents.get(id(top), {}).get("type") == "SET_OPERATION_NODE":
            top = self.parents[id(top)]
        lists = [side.get("select_list") for side in _sides(top)]
        if top is select or not all(
            items and all(each["class"] != "STAR" for each in items) for items in lists
        ):
            return []
        column = [items[index] for items in lists if items]
        for item in column:
            item["alias"] = item["alias"] or item.get("column_names", [""])[-1]
        return column

    def _widen(self, values: Sequence[Syntax], places: int, cause: Bound) -> None:
        # Unlike a cast, a sum never rounds, even if a later pass gives the value more places.
        for value in values:
            self.replace(value, f"x0 + CAST(0 AS DECIMAL({RESULT_DIGITS}, {places}))", value)
        if not values:
            message = f"DuckDB would round a decimal with {places} places to fit one with fewer"
            self._refuse(
                message,
                f"round it first, or write each as `CAST(… AS DECIMAL({RESULT_DIGITS}, {places}))`",
                cause.syntax,
            )

    def _refuse(self, message: str, help: str, node: Syntax | None) -> None:
        self.refusal = QueryRejected(f"{message}\n{help}", {})
        self.refusal.place = place(node)


def _sides(query: Syntax) -> Iterator[Syntax]:
    if query["type"] != "SET_OPERATION_NODE" or query["setop_type"] == "UNION_BY_NAME":
        yield query
    else:
        for side in query["children"]:
            yield from _sides(side)


def _is_day(value: Bound) -> bool:
    written = value.as_written
    return value.type.startswith("TIMESTAMP") and (written.type == "DATE" or is_date_text(written.text or ""))


def _is_rounded(value: Syntax, places: int) -> bool:
    if value.get("function_name", "").lower() != "round" or value["catalog"]:
        return False
    digits = [
        whole_number(each["expression"]) for each in value["arguments"][value["schema"] in ("", "main") :]
    ] or [0]
    return digits[0] is not None and digits[0] <= places


def _quotient(bound: Bound, node: Syntax, leaves: list[tuple[Syntax, DataType]]) -> Expr | None:
    """A run of `*` and `/` on decimals and integers as a formula of `x0`, `x1`…, which `leaves` gets."""
    if (places := bound.as_written.places) is not None:
        leaves.append((node, decimal(places)))
        return col(f"x{len(leaves) - 1}")
    if bound.name not in ("*", "/") or node.get("function_name") != bound.name:
        return None
    if bound.name == "/" and bound.operands[1].as_written.places is None:
        return None
    left, right = (_quotient(*pair, leaves) for pair in zip(bound.operands, arguments(node), strict=True))
    return left and right and (left * right if bound.name == "*" else left / right)


def _formula_sql(formula: Expr, types: Sequence[DataType]) -> str:
    fields = {f"x{at}": (f"CAST(x{at} AS {sql_type(type_)})", type_) for at, type_ in enumerate(types)}
    return to_sql(formula, fields.__getitem__, _DIALECT)
