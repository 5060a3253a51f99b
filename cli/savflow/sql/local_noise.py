"""Follows float noise through a local query, to its results and to each place where noise could decide."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from savflow.core.columns import NUMBER, Schema
from savflow.core.dialect import Dialect
from savflow.core.floats import CLEAN, Float, Noise, merged, summed
from savflow.formula.sql_noise import denoised
from savflow.sql.restrictions import reference_in
from savflow.sql.syntax import Syntax, children, parse, query_text, walk, whole_number
from savflow.sql.syntax_editor import SyntaxEditor

# Each column's name in lower case, with None if it is no float. The name "" is for any that is not listed.
_Columns = list[tuple[str, Float | None]]
_Tables = Mapping[str, _Columns]

_ADDING = ("+", "-", "add", "subtract", "sum", "fsum", "sumkahan", "kahan_sum", "list_sum", "%", "mod")
_MULTIPLYING = ("*", "multiply", "product")
_DIVIDING = ("/", "//", "divide", "avg", "mean", "median", "quantile_cont")
_INEXACT = ("pow", "power", "**", "^", "sqrt", "exp", "ln", "log", "log10", "stddev", "variance")
_CUTTING = ("floor", "ceil", "ceiling", "trunc", "sign")
_WRITING = ("||", "concat", "concat_ws", "string_agg")
_OF_ANY_TYPE = ("count", "md5", "hash", "format", "printf", "typeof")
_FLOAT_TYPES = ("double", "float", "float4", "float8", "real")


class NoisyOperand(NamedTuple):
    operand: Syntax | None  # None for a key that is not written out, as in USING
    found: Float
    is_likely: bool  # enough to warn of, before any data is read


class NoisyQuery:
    def __init__(self, tree: Syntax, inputs: Mapping[str, Schema]) -> None:
        self._inputs = inputs
        self._decisions: dict[int, NoisyOperand] = {}
        self._floats: dict[int, Float | None] = {}
        self._results = self._query(tree, {}, [])
        self.decisions = list(self._decisions.values())

    def result(self, name: str) -> Float:
        """A name that is not found could be that of any result."""
        return _found(name, self._results) or merged(filter(None, (each for _, each in self._results)))

    def _query(self, node: Syntax, tables: _Tables, outer: _Columns) -> _Columns:
        for entry in node["cte_map"]["map"]:
            columns = self._query(entry["value"]["query_node"], tables, outer)
            tables = {**tables, entry["key"].lower(): _renamed(columns, entry["value"]["aliases"])}
        if node["type"] == "SELECT_NODE":
            return self._select(node, tables, outer)
        if node["type"] == "RECURSIVE_CTE_NODE":
            columns = _renamed(self._query(node["left"], tables, outer), node["aliases"])
            for _ in range(2):  # the second round compares what the first has computed
                more = self._query(node["right"], {**tables, node["cte_name"].lower(): columns}, outer)
                columns = _stacked([columns, more])
            return columns
        sides = [self._query(side, tables, outer) for side in node["children"]]
        by_name = node["setop_type"] == "UNION_BY_NAME"
        columns = [column for side in sides for column in side] if by_name else _stacked(sides)
        if not (node["setop_all"] and node["setop_type"].startswith("UNION")):
            self._decide(None, _any(found for _, found in columns))
        return columns

    def _select(self, node: Syntax, tables: _Tables, outer: _Columns) -> _Columns:
        own = self._table(node["from_table"], tables, outer)
        scope = own + [each for each in outer if each[0] not in dict(own)]
        columns: _Columns = []
        items: list[Syntax] = []
        for item in node["select_list"]:
            if item["class"] == "STAR":
                replaced = {each["key"].lower(): each["value"] for each in item["replace_list"]}
                columns += [each for each in own if "." not in each[0] and each[0] not in replaced]
                columns += [(name, self._value(value, tables, scope)) for name, value in replaced.items()]
                continue
            name = (item["alias"] or item.get("column_names", [""])[-1]).lower()
            columns.append((name, self._value(item, tables, scope)))
            items.append(item)
            scope += columns[-1:] if name and name not in dict(scope) else []
        for clause in filter(None, (node["where_clause"], node["having"], node["qualify"])):
            self._value(clause, tables, scope)
        for key in node["group_expressions"]:
            if (at := whole_number(key)) and at <= len(items):
                key = items[at - 1]
            self._decide(key, self._value(key, tables, scope))
        if any(
            each["type"] == "DISTINCT_MODIFIER" and not each["distinct_on_targets"]
            for each in node["modifiers"]
        ):
            for item in items:
                self._decide(item, self._value(item, tables, scope))
        return columns

    def _table(self, node: Syntax, tables: _Tables, outer: _Columns) -> _Columns:
        """Each column is there twice: under its name, and after its table's."""
        columns: _Columns = []
        match node["type"]:
            case "JOIN":
                columns = self._table(node["left"], tables, outer)
                columns += self._table(node["right"], tables, columns + outer)
                if node["condition"]:
                    self._value(node["condition"], tables, columns + outer)
                for name in node["using_columns"]:
                    self._decide(None, _found(name, columns))
                return columns
            case "BASE_TABLE":
                columns = tables.get(node["table_name"].lower(), [])
            case "SUBQUERY":
                columns = self._query(node["subquery"]["node"], tables, outer)
            case "TABLE_FUNCTION" if (schema := self._inputs.get(reference_in(node) or "")) is not None:
                columns = [(n.lower(), schema.float_of(n) if t == NUMBER else None) for n, t in schema]
            case "PIVOT":
                columns = self._table(node["source"], tables, outer)
                totals = [self._value(each, tables, columns) for each in node["aggregates"]]
                groups = [name.lower() for name in node["groups"]]
                columns = [each for each in columns if each[0] in groups or not groups]
                columns = [*columns, ("", _any(totals or (found for _, found in columns)))]
        columns = _renamed(
            [each for each in columns if "." not in each[0]], node.get("column_name_alias", [])
        )
        table = (node["alias"] or node.get("table_name", "")).lower()
        return columns + [(f"{table}.{name}", found) for name, found in columns]

    def _value(self, node: Syntax, tables: _Tables, scope: _Columns) -> Float | None:
        self._floats[id(node)] = self._follow(node, tables, scope)
        return self._floats[id(node)]

    def _follow(self, node: Syntax, tables: _Tables, scope: _Columns) -> Float | None:
        kind, name = node["class"], node.get("function_name", "").lower()
        if kind == "COLUMN_REF":
            return _found(".".join(node["column_names"][-2:]), scope)
        if kind == "STAR":
            return _any(found for _, found in scope)
        operands = list(_operands(node))
        values = [self._value(each, tables, scope) for each in operands]
        if kind == "SUBQUERY":
            values += [found for _, found in self._query(node["subquery"]["node"], tables, scope)]
        if kind == "WINDOW":
            for key in node["partitions"]:
                self._decide(key, self._value(key, tables, scope))
        found, target = _any(values), node["type_expr"]["type_name"].lower() if kind == "CAST" else ""
        if target in _FLOAT_TYPES:
            return found or CLEAN
        if name == "round" or target in ("decimal", "numeric"):
            # Rounding makes up for a last digit, but not for what a difference of large terms has lost.
            for part in (part for each in operands for part in walk(each, subqueries=False)):
                if (own := self._floats.get(id(part))) and Noise.CANCELS in own.noise:
                    self._decide(part, own, None)
            return found and (CLEAN if name else None)
        compares = (
            kind in ("COMPARISON", "BETWEEN") or node["type"].startswith("COMPARE_") or name == "nullif"
        )
        if compares or target or name in (*_CUTTING, *_WRITING) or node.get("subquery_type") == "ANY":
            risk = _risk(node, operands)
            for operand, value in zip([*operands, *[None] * len(values)], values, strict=False):
                self._decide(operand, value, risk)
            return found if name == "nullif" else None
        if name in _OF_ANY_TYPE or node["type"].startswith(("OPERATOR_IS", "OPERATOR_NOT", "CONJUNCTION")):
            return None
        return None if node.get("subquery_type") == "EXISTS" else _computed(name, values)

    def _decide(
        self, operand: Syntax | None, found: Float | None, risk: Noise | None = Noise.LAST_DIGIT
    ) -> None:
        """With the noise `risk`, it is likely to go wrong."""
        if found and found.noise:
            self._decisions[id(operand)] = NoisyOperand(operand, found, bool(risk and risk in found.noise))


def without_noise(sql: str, inputs: Mapping[str, Schema], dialect: Dialect) -> str | None:
    """The query with the noise taken out of each decision. None if it has none to take out."""
    [tree] = parse(sql)
    editor = SyntaxEditor(tree)
    for operand, found, _ in NoisyQuery(tree, inputs).decisions:
        if operand and operand["class"] != "STAR":
            cleaned = denoised("noisy", found.noise, dialect).replace("round(", "system.main.round(")
            editor.replace(operand, f"list_transform([x0], lambda noisy: {cleaned})[1]", operand)
    return query_text(tree) if editor.changed else None


def _risk(test: Syntax, operands: Sequence[Syntax]) -> Noise | None:
    """`<` and `>` seldom meet a tie of products, and never one with a limit that no cents can equal."""
    if "THAN" not in f"{test['type']} {test.get('comparison_type')}" and test["class"] != "BETWEEN":
        return Noise.LAST_DIGIT
    limits = (each.get("literal", {}).get("text", "") for each in operands)
    return None if any(re.fullmatch(r"-?\d*\.\d\d0*[1-9]\d*", each) for each in limits) else Noise.CANCELS


def _computed(name: str, values: Sequence[Float | None]) -> Float | None:
    found = _any(values)
    if name in _INEXACT or (name in _DIVIDING and found):
        found = found or CLEAN
        return found._replace(noise=found.noise | Noise.LAST_DIGIT | Noise.RATIO)
    if found is None:
        return CLEAN if name in _DIVIDING else None  # one division of exact numbers gives the nearest float
    if name in _ADDING and (name.isalpha() or len(values) > 1):
        return found._replace(noise=summed(found.noise))
    return found._replace(noise=found.noise | Noise.LAST_DIGIT) if name in _MULTIPLYING else found


def _operands(node: Syntax) -> Iterator[Syntax]:
    for child in children(node):
        if child is node.get("subquery") or child is node.get("type_expr") or child is node.get("literal"):
            continue
        if "class" not in child:
            yield from () if "null_order" in child else _operands(child)
        elif not any(child is key for key in node.get("partitions", ())):
            yield child


def _any(floats: Iterable[Float | None]) -> Float | None:
    present = [each for each in floats if each is not None]
    return merged(present) if present else None


def _found(name: str, columns: _Columns) -> Float | None:
    matches = [found for own, found in columns if own == name.lower()]
    return _any(matches or (found for own, found in columns if not own))


def _renamed(columns: _Columns, names: Sequence[str]) -> _Columns:
    return [(name.lower(), found) for name, (_, found) in zip(names, columns, strict=False)] + columns[
        len(names) :
    ]


def _stacked(sides: Sequence[_Columns]) -> _Columns:
    return [(each[0][0], _any(found for _, found in each)) for each in zip(*sides, strict=False)]
