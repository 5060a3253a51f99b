"""Translates a node in seeknal's format into savflow's. A key with no counterpart is reported, with advice.

Every move of a key is recorded, so that mistakes are shown, and references renamed, where they were typed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from savflow.core import registry
from savflow.core.diagnostics import Report
from savflow.core.positions import KEY, KeyPath, Move, path_in_file
from savflow.core.registry import Json
from savflow.graph.ids import join_node_id


class _Keys:
    """One mapping of the file, as it is being translated."""

    def __init__(self, typed: Json, path: KeyPath, moves: list[Move], report: Report) -> None:
        self.keys = dict(typed)
        self.path = path
        self.moves = moves
        self.report = report

    def inner(self, typed: Json, *path: str | int) -> _Keys:
        return _Keys(typed, self.path + path, self.moves, self.report)

    def moved(self, move: Move) -> None:
        self.moves.append({self.path + new: self.path + old for new, old in move.items()})

    def rename(self, old: str, new: str) -> None:
        if old in self.keys and new not in self.keys:
            self.keys = {new if key == old else key: value for key, value in self.keys.items()}
            self.moved({(new,): (old,)})

    def lift(self, parent: str) -> None:
        """Moves the keys of an inner mapping up, unless that would hide one."""
        inner = self.keys.get(parent)
        if isinstance(inner, dict) and not inner.keys() & self.keys.keys():
            del self.keys[parent]
            self.keys |= inner
            self.moved({(key,): (parent, key) for key in inner})

    def as_list(self, key: str) -> None:
        """Makes a single mapping a list of one."""
        if isinstance(self.keys.get(key), dict):
            self.keys[key] = [self.keys[key]]
            self.moved({(key, 0): (key,)})

    def each(self, key: str, translate: Callable[[_Keys], Any]) -> None:
        """Replaces each mapping in a list with what `translate` returns, or else with what it has changed."""

        def one(number: int, entry: Any) -> Any:
            if not isinstance(entry, dict):
                return entry
            own = self.inner(entry, key, number)
            return translate(own) or own.keys

        if isinstance(self.keys.get(key), list):
            self.keys[key] = [one(*numbered) for numbered in enumerate(self.keys[key])]

    def refuse(self, key: str, help: str) -> None:
        if key in self.keys:
            del self.keys[key]
            at = path_in_file((*self.path, key, KEY), self.moves)
            self.report.error(
                "unknown-key", f"savflow does not have seeknal's key `{key}`", at, help, subject=key
            )


def from_seeknal(typed: Any, report: Report) -> tuple[Any, list[Move]]:
    """A node file's keys in savflow's format, and how they moved. Findings have the file's own paths."""
    kind = typed.get("kind") if isinstance(typed, dict) else None
    if not isinstance(kind, str) or kind not in _KINDS:
        return typed, []
    node = _Keys(typed, (), [], report)
    node.each("inputs", _reference)
    _KINDS[kind](node)
    for key, help in registry.table("seeknal.json")["instead"].get(kind, {}).items():
        node.refuse(key, help)
    return node.keys, node.moves


def _reference(entry: _Keys) -> Any:
    match list(entry.keys.items()):
        case [("metric", str(metric))]:
            entry.moved({(): ("metric",)})
            return join_node_id("metric", metric.removeprefix("metric."))
        case [("ref", reference)] if reference:
            entry.moved({(): ("ref",)})
            return reference
    return None


def _one_input(node: _Keys, *aliases: str) -> None:
    for key in aliases:
        node.rename(key, "input")
    inputs = node.keys.get("inputs")
    if isinstance(inputs, list) and len(inputs) == 1 and node.keys.get("input", inputs[0]) == inputs[0]:
        if "input" not in node.keys:
            node.moved({("input",): ("inputs", 0)})
        node.keys.setdefault("input", node.keys.pop("inputs")[0])
    node.refuse("inputs", "name one node as `input`; to use several, blend them first")
    typed = node.keys.get("input")
    if isinstance(typed, str) and (call := re.fullmatch(r"""ref\(\s*["'](.+)["']\s*\)""", typed)):
        node.keys["input"] = call[1]


def _source(node: _Keys) -> None:
    if node.keys.get("source") in ("csv", "excel", "json", "jsonl", "parquet"):  # the file's ending says it
        del node.keys["source"]
    node.rename("table", "path")
    node.lift("params")
    node.rename("skip", "skip_rows")


def _transform(node: _Keys) -> None:
    node.rename("transform", "sql")


def _feature_group(node: _Keys) -> None:
    _one_input(node)
    node.lift("materialization")


def _aggregation(node: _Keys) -> None:
    _one_input(node, "source")
    by_name = node.keys.get("features")
    if isinstance(by_name, dict) and all(isinstance(entry, dict) for entry in by_name.values()):
        node.keys["features"] = [{"name": name, **entry} for name, entry in by_name.items()]
        for number, name in enumerate(by_name):
            node.moved({("features", number): ("features", name)})
    node.each("features", _feature)


def _feature(feature: _Keys) -> None:
    feature.rename("source_feature", "column")
    keys = feature.keys
    if "window" in keys and "rolling" not in keys:
        keys["rolling"] = [{"window": keys.pop("window"), "aggs": keys.pop("basic", ["sum"])}]
        feature.moved({("rolling", 0, "window"): ("window",), ("rolling", 0, "aggs"): ("basic",)})
    feature.as_list("ratio")
    feature.as_list("since")


def _model(node: _Keys) -> None:
    _one_input(node)
    if "training" not in node.keys:
        return
    node.lift("training")
    node.rename("label_column", "target")
    node.rename("params", "options")
    typed = node.keys.get("algorithm")
    if isinstance(typed, str) and typed in (known := registry.table("seeknal.json")["algorithms"]):
        task, algorithm = known[typed]
        node.keys |= {"task": node.keys.get("task", task), "algorithm": algorithm}


def _profile(node: _Keys) -> None:
    _one_input(node)
    node.lift("profile")
    node.lift("params")


def _exposure(node: _Keys) -> None:
    node.each("depends_on", _reference)
    if node.keys.get("type") != "file":
        return
    node.lift("params")
    if isinstance(path := node.keys.get("path"), str):  # the run chooses the folder
        node.keys["path"] = path.rpartition("/")[2]
    node.rename("path", "file")
    if "format" in node.keys and str(node.keys.get("file")).endswith(f".{node.keys['format']}"):
        del node.keys["format"]


def _semantic_model(node: _Keys) -> None:
    _one_input(node, "model")
    entities, dimensions = node.keys.get("entities"), node.keys.get("dimensions", [])
    if isinstance(entities, list) and isinstance(dimensions, list):  # an entity becomes a dimension
        names = [_name(entry) for entry in dimensions]
        node.keys["dimensions"] = dimensions = list(dimensions)
        for number, entry in enumerate(node.keys.pop("entities")):
            if _name(entry) not in names:
                node.moved({("dimensions", len(dimensions)): ("entities", number)})
                dimensions.append(entry)
    node.each("dimensions", _dimension)
    node.each("measures", _measure)


def _name(entry: Any) -> Any:
    return entry.get("name") if isinstance(entry, dict) else entry


def _dimension(dimension: _Keys) -> None:
    dimension.keys.pop("type", None)  # it is inferred
    if dimension.keys.get("expr") == dimension.keys.get("name", ""):
        del dimension.keys["expr"]


def _measure(measure: _Keys) -> None:
    if (measure.keys.get("agg"), measure.keys.get("expr")) == ("count", "*"):
        del measure.keys["expr"]


def _rule(node: _Keys) -> None:
    node.rename("rule", "checks")
    node.lift("params")
    checks, inputs = node.keys.get("checks"), node.keys.get("inputs")
    if isinstance(checks, dict) and "type" in checks:
        node.as_list("checks")
    if isinstance(checks := node.keys.get("checks"), list):
        found: dict[KeyPath, Any] = {}
        for number, entry in enumerate(checks):
            path = "checks", number
            found |= _checks(node.inner(entry, *path)) if isinstance(entry, dict) else {path: entry}
        node.keys["checks"] = list(found.values())
        node.moved({("checks", number): path for number, path in enumerate(found)})
        if isinstance(inputs, list) and inputs[1:]:
            for number, entry in enumerate(found.values()):
                if isinstance(entry, dict) and "sql" in entry:
                    node.keys["inputs"] = inputs[:1]
                    if "inputs" not in entry:
                        entry["inputs"] = inputs[1:]
                        node.moved(
                            {
                                ("checks", number, "inputs", n): ("inputs", n + 1)
                                for n in range(len(inputs) - 1)
                            }
                        )
    _one_input(node)


def _checks(check: _Keys) -> dict[KeyPath, Any]:
    """What one entry becomes, by path. seeknal names a check by its `type`, savflow by its first key."""
    if not isinstance(check.keys.get("type"), str):
        return {check.path: check.keys}
    typed, forms = check.keys.pop("type"), registry.table("seeknal.json")["checks"]
    if typed not in forms:
        return {check.path: {}}  # the rule then lists the checks that there are
    check.lift("params")
    check.rename("min_val", "min")
    check.rename("max_val", "max")
    if re.fullmatch(r"0+(\.0*)?", str(check.keys.get("max_null_percentage"))):
        del check.keys["max_null_percentage"]
    help = "test a profile of the node, with `{metric: null_percent, column: NAME, max: 5}`"
    check.refuse("max_null_percentage", help)
    if forms[typed] == "row_count":
        check.moved({("row_count",): ()})
        return {check.path: {"row_count": check.keys}}
    if forms[typed] == "metric":
        check.each("checks", _threshold)
        if isinstance(inner := check.keys.get("checks"), list):
            return {(*check.path, "checks", number): entry for number, entry in enumerate(inner)}
        return {check.path: check.keys}
    check.rename("columns", forms[typed])
    check.rename("column", forms[typed])
    return {check.path: check.keys}


def _threshold(check: _Keys) -> None:
    typed = check.keys.get("fail")
    if isinstance(typed, str) and (limit := re.fullmatch(r"([<>])\s*(-?[0-9.]+)", typed)):
        del check.keys["fail"]
        bound = "max" if limit[1] == ">" else "min"
        check.keys[bound] = limit[2]
        check.moved({(bound,): ("fail",)})
    if check.keys.get("metric") == "row_count":  # it is of the whole input
        check.keys.pop("column", None)
    check.refuse("fail", "give the limits that pass, as `min` and `max`")
    check.refuse("warn", "put this limit, as `min` or `max`, in a second rule with `severity: warn`")


_KINDS: dict[str, Callable[[_Keys], None]] = {
    "source": _source,
    "transform": _transform,
    "feature_group": _feature_group,
    "aggregation": _aggregation,
    "second_order_aggregation": _aggregation,
    "model": _model,
    "profile": _profile,
    "exposure": _exposure,
    "semantic_model": _semantic_model,
    "metric": lambda node: None,
    "rule": _rule,
}
