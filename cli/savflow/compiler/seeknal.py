"""Reads a node that is spelt as seeknal spells it. What has no counterpart is refused, with the way to do it.

Values keep their places in the file, so mistakes are shown, and references renamed, where they were typed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from savflow.core import registry
from savflow.core.diagnostics import Report, Text
from savflow.core.registry import Json


class _Keys:
    """A mapping of the file, as it is being respelt."""

    def __init__(self, typed: Json, report: Report) -> None:
        self.keys = dict(typed)
        self.report = report

    def rename(self, old: str, new: str) -> None:
        if old in self.keys and new not in self.keys:
            self.keys = {_like(key, new) if key == old else key: value for key, value in self.keys.items()}

    def lift(self, holder: str) -> None:
        """Moves the keys of an inner mapping up, unless that would hide one."""
        inner = self.keys.get(holder)
        if isinstance(inner, dict) and not inner.keys() & self.keys.keys():
            del self.keys[holder]
            self.keys |= inner

    def each(self, key: str, respell: Callable[[_Keys], Any]) -> None:
        """Replaces each mapping in a list with what `respell` returns, or else with what it has changed."""

        def one(entry: Any) -> Any:
            if not isinstance(entry, dict):
                return entry
            own = _Keys(entry, self.report)
            return respell(own) or own.keys

        if isinstance(self.keys.get(key), list):
            self.keys[key] = [one(entry) for entry in self.keys[key]]

    def refuse(self, typed: str, help: str) -> None:
        for key in [key for key in self.keys if key == typed]:
            del self.keys[key]
            self.report.error("unknown-key", f"savflow does not have seeknal's key `{key}`", key, help)


def respelt(typed: Any, report: Report) -> Any:
    """A node file's keys, in savflow's spelling."""
    kind = typed.get("kind") if isinstance(typed, dict) else None
    if not isinstance(kind, str) or kind not in _KINDS:
        return typed
    node = _Keys(typed, report)
    node.each("inputs", _reference)
    _KINDS[kind](node)
    for key, help in registry.table("seeknal.json")["instead"].get(kind, {}).items():
        node.refuse(key, help)
    return node.keys


def _like(typed: str, value: str) -> str:
    """`value`, standing where `typed` does."""
    if not isinstance(typed, Text):
        return value
    text = Text(value)
    text.__dict__ = dict(typed.__dict__)
    return text


def _reference(entry: _Keys) -> Any:
    metric = entry.keys.get("metric")
    if len(entry.keys) == 1 and isinstance(metric, str):
        return _like(metric, "metric." + metric.removeprefix("metric."))
    return entry.keys.get("ref") if len(entry.keys) == 1 else None


def _one_input(node: _Keys, *aliases: str) -> None:
    for key in aliases:
        node.rename(key, "input")
    inputs = node.keys.get("inputs")
    if isinstance(inputs, list) and len(inputs) == 1 and node.keys.get("input", inputs[0]) == inputs[0]:
        node.keys.setdefault("input", node.keys.pop("inputs")[0])
    node.refuse("inputs", "name one node as `input`; to use several, blend them first")
    typed = node.keys.get("input")
    if isinstance(typed, str) and (call := re.fullmatch(r"""ref\(\s*["'](.+)["']\s*\)""", typed)):
        node.keys["input"] = _like(typed, call[1])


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
    node.each("features", _feature)


def _feature(feature: _Keys) -> None:
    feature.rename("source_feature", "column")
    keys = feature.keys
    if "window" in keys and "rolling" not in keys:
        keys["rolling"] = [{"window": keys.pop("window"), "aggs": keys.pop("basic", ["sum"])}]
    keys |= {key: [keys[key]] for key in ("ratio", "since") if isinstance(keys.get(key), dict)}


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
        node.keys |= {"task": node.keys.get("task", task), "algorithm": _like(typed, algorithm)}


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
        node.keys["path"] = _like(path, path.rpartition("/")[2])
    node.rename("path", "file")
    if "format" in node.keys and str(node.keys.get("file")).endswith(f".{node.keys['format']}"):
        del node.keys["format"]


def _semantic_model(node: _Keys) -> None:
    _one_input(node, "model")
    entities, dimensions = node.keys.get("entities"), node.keys.get("dimensions", [])
    if isinstance(entities, list) and isinstance(dimensions, list):  # a key is one more thing to split by
        names = [_name(entry) for entry in dimensions]
        extra = [entry for entry in node.keys.pop("entities") if _name(entry) not in names]
        node.keys["dimensions"] = [*dimensions, *extra]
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
        node.keys["checks"] = checks = [checks]
    if isinstance(checks, list):
        node.keys["checks"] = [each for entry in checks for each in _checks(entry, node.report)]
        queries = [entry for entry in node.keys["checks"] if isinstance(entry, dict) and "sql" in entry]
        if queries and isinstance(inputs, list) and inputs[1:]:
            node.keys["inputs"] = inputs[:1]
            for query in queries:
                query.setdefault("inputs", inputs[1:])
    _one_input(node)


def _checks(entry: Any, report: Report) -> list[Any]:
    """seeknal names a check by its `type`. Here its first key names it."""
    if not isinstance(entry, dict) or not isinstance(entry.get("type"), str):
        return [dict(entry) if isinstance(entry, dict) else entry]
    check, forms = _Keys(entry, report), registry.table("seeknal.json")["checks"]
    typed = check.keys.pop("type")
    if typed not in forms:
        return [{}]  # the rule then lists the checks that there are
    check.lift("params")
    check.rename("min_val", "min")
    check.rename("max_val", "max")
    if re.fullmatch(r"0+(\.0*)?", str(check.keys.get("max_null_percentage"))):
        del check.keys["max_null_percentage"]
    help = "test a profile of the node, with `{metric: null_percent, column: NAME, max: 5}`"
    check.refuse("max_null_percentage", help)
    if forms[typed] == "row_count":
        return [{"row_count": check.keys}]
    if forms[typed] == "metric":
        check.each("checks", _threshold)
        return list(check.keys["checks"]) if isinstance(check.keys.get("checks"), list) else [check.keys]
    check.rename("columns", forms[typed])
    check.rename("column", forms[typed])
    return [check.keys]


def _threshold(check: _Keys) -> None:
    typed = check.keys.get("fail")
    if isinstance(typed, str) and (limit := re.fullmatch(r"([<>])\s*(-?[0-9.]+)", typed)):
        del check.keys["fail"]
        check.keys["max" if limit[1] == ">" else "min"] = limit[2]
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
