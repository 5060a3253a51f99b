"""Checks a node's `settings` against its controls and its input columns, which Flowfile never does."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    DATE,
    DATETIME,
    DECIMALS,
    INTEGER,
    NUMBER,
    STRING,
    UNKNOWN,
    Column,
    Schema,
)
from savflow.core.diagnostics import Report, listed
from savflow.core.positions import KEY, KeyPath
from savflow.core.registry import Json
from savflow.flowfile.design import COMPUTED, Form, FormControl, Marker
from savflow.flowfile.sdk.types import GROUPS, normalize_type_spec

# Our types, with the Polars types that match them.
_POLARS_TYPES = {
    STRING: "String|Categorical",
    INTEGER: r"U?Int\d+",
    NUMBER: r"Float\d+|Decimal",
    DATE: "Date",
    DATETIME: "Datetime",
    BOOLEAN: "Boolean",
    BINARY: "Binary",
    UNKNOWN: ".*",
}
_Member = TypeVar("_Member")
_ABSENT = object()
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?"


class _ActionRow(TypedDict):
    column: str
    action: str
    output_name: str


class _Actions(TypedDict):
    """The value of a `ColumnActionInput`."""

    rows: list[_ActionRow | None]
    group_by_columns: list[str]
    order_by_column: str | None


class SettingsChecker:
    """Checks values and types them by their controls. Gathers the secrets and the files that they name."""

    def __init__(self, form: Form, inputs: Sequence[Schema], report: Report) -> None:
        self.secrets: list[str] = []
        self.files: list[str] = []
        self._form = form
        self._report = report
        self._columns = Schema((it for each in inputs for it in each), any(each.open for each in inputs))

    def checked(self, given: Json) -> Json:
        form = _or_unchecked(self._form, given)
        self._refuse_unknown("the node has no section", given, list(form), ("settings",))
        return {key: self._section(each, given.get(key, {}), ("settings", key)) for key, each in form.items()}

    def _section(self, controls: dict[str, FormControl], given: Any, path: KeyPath) -> Json:
        if not isinstance(given or {}, dict):
            self._refuse(path, "is a section", "put its controls under it, each as `name: value`")
            return {}
        given = given or {}
        controls = _or_unchecked(controls, given)
        self._refuse_unknown(f"the section `{path[-1]}` has no control", given, list(controls), path)
        typed = {
            name: self._value(each, given.get(name, _ABSENT), (*path, name))
            for name, each in controls.items()
        }
        return {name: value for name, value in typed.items() if value is not None}

    def _value(self, control: FormControl, value: Any, path: KeyPath) -> Any:
        """None leaves the control at its default."""
        if value is None and _has_option(control, "null"):
            return "null"
        value = None if value is _ABSENT else value
        if control is COMPUTED:
            self.secrets += [value] if isinstance(value, str) and value else []  # for all we can tell
            return value
        arguments = {key: each for key, each in control.arguments.items() if each is not COMPUTED}
        is_text = control.type in ("TextInput", "FilePicker")
        if value is None or (value == "" and not is_text):
            value = None
            if control.type in ("SecretSelector", "FilePicker", "ColumnSelector"):
                value = arguments.get("value", arguments.get("default"))
        if arguments.get("required") and control.shown and value in (None, []):
            help = f"add it under `settings`, in the section `{path[1]}`"
            self._report.error("missing-key", f"the setting `{_label(path)}` is required", path, help)
        if value is None:
            return None
        if control.type in ("NumericInput", "SliderInput"):
            bounds = {"min_value": 0, "max_value": 100} if control.type == "SliderInput" else {}
            return self._number(value, bounds | control.arguments, path)
        if control.type == "ToggleSwitch":
            if str(value).lower() not in ("true", "false"):
                self._refuse(path, f"must be `true` or `false`, not `{value}`")
            return str(value).lower() == "true"
        if control.type == "ColumnActionInput":
            return self._actions(value, control, path)
        if control.type == "MultiSelect" or arguments.get("multiple"):
            return [self._single(control, each, at) for each, at in self._entries(value, path)]
        return value if control.arguments.get("multiple") is COMPUTED else self._single(control, value, path)

    def _single(self, control: FormControl, value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict | list):
            self._refuse(path, "takes a single value")
            return None
        options = control.arguments.get("options")
        if control.type == "ColumnSelector" or options == Marker("IncomingColumns"):
            return self._column(value, control, path)
        if control.type.endswith("Select") and isinstance(options, list):
            return self._option(value, options, path)
        text = _as_typed(value)
        if control.type == "SecretSelector":
            self.secrets.append(text)
            prefix = control.arguments.get("name_prefix")
            if isinstance(prefix, str) and not text.startswith(prefix):
                self._refuse(path, f"must name a secret that starts with `{prefix}`")
        elif control.type == "FilePicker" and text:
            self._file(text, control.arguments, path)
        return value if control.type.endswith("Select") else text

    def _number(self, value: Any, arguments: Mapping[str, object], path: KeyPath) -> Any:
        if not re.fullmatch(_NUMBER, text := _as_typed(value)):
            self._refuse(path, f"must be a number, not `{text}`")
            return None
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
        least, most = arguments.get("min_value"), arguments.get("max_value")
        if isinstance(least, int | float) and number < least:
            self._refuse(path, f"must be at least {least:g}, not {text}")
        if isinstance(most, int | float) and number > most:
            self._refuse(path, f"must be at most {most:g}, not {text}")
        return number

    def _option(self, value: Any, options: list[Any], path: KeyPath) -> Any:
        by_text, text = {_as_typed(each): each for each in _option_values(options)}, _as_typed(value)
        if text not in by_text:
            message, help = f"`{_label(path)}` cannot be `{text}`", f"use one of {listed(by_text, 30)}"
            self._report.unknown("invalid-value", message, text, by_text, help, path)
        return by_text.get(text)

    def _column(self, value: Any, control: FormControl | None, path: KeyPath) -> str:
        """The column's name as the input has it, since Polars is case-sensitive."""
        name = _as_typed(value)
        column = self._report.column(self._columns, name, path)
        wanted = normalize_type_spec(control.arguments.get("data_types") if control else None)
        if isinstance(wanted, list) and not any(_fits(column, each) for each in wanted):
            message = f"`{column.name}` is {column.type}, but `{_label(path)}` takes {listed(wanted)} columns"
            self._report.error("type-mismatch", message, path, "choose another column, or convert it first")
        return name if name in self._columns.names else column.name

    def _file(self, text: str, arguments: Json, path: KeyPath) -> None:
        if arguments.get("allow_directory"):
            return
        if arguments.get("mode", "open") == "open":
            self.files.append(text)
        types = arguments.get("file_types") or ()
        if types and not text.lower().endswith(tuple(str(each).lower().lstrip("*") for each in types)):
            self._refuse(path, f"takes a file of type {listed(types)}, not `{text}`")

    def _actions(self, value: Any, control: FormControl, path: KeyPath) -> _Actions | None:
        if not isinstance(value, dict):
            self._refuse(path, "takes keys with values", "write `rows: [{column: …, action: …}]`")
            return None
        keys = ["rows", "group_by_columns", "order_by_column"]
        self._refuse_unknown(f"`{_label(path)}` has no key", value, keys, path)
        rows, groups = (self._entries(value.get(key) or [], (*path, key)) for key in keys[:2])
        order = value.get("order_by_column")
        return {
            "rows": [self._action(row, control, at) for row, at in rows],
            "group_by_columns": [self._column(name, None, at) for name, at in groups],
            "order_by_column": self._column(order, None, (*path, "order_by_column")) if order else None,
        }

    def _action(self, row: Any, control: FormControl, path: KeyPath) -> _ActionRow | None:
        if not isinstance(row, dict) or not row.keys() >= {"column", "action"}:
            self._refuse(path, "needs a `column` and an `action` in each row")
            return None
        self._refuse_unknown("a row has no key", row, ["column", "action", "output_name"], path)
        column, action = self._column(row["column"], control, (*path, "column")), _as_typed(row["action"])
        if isinstance(actions := control.arguments.get("actions"), list) and actions:
            self._option(action, actions, (*path, "action"))
        # Flowfile's form fills in the name, and its SDK does not.
        template = control.arguments.get("output_name_template", "{column}_{action}")
        usual = (
            template.replace("{action}", action).replace("{column}", column)
            if isinstance(template, str)
            else ""
        )
        name = row.get("output_name")
        return {"column": column, "action": action, "output_name": usual if name is None else _as_typed(name)}

    def _entries(self, value: Any, path: KeyPath) -> list[tuple[Any, KeyPath]]:
        if not isinstance(value, list):
            self._refuse(path, "takes a list", f"write it as `[{value}]`")
            return []
        return [(entry, (*path, index)) for index, entry in enumerate(value)]

    def _refuse_unknown(self, problem: str, given: Iterable[str], known: list[str], path: KeyPath) -> None:
        for key in given:
            if key not in known:
                message, help = f"{problem} `{key}`", f"it has {listed(known)}"
                self._report.unknown("unknown-setting", message, key, known, help, (*path, key, KEY))

    def _refuse(self, path: KeyPath, problem: str, help: str | None = None) -> None:
        self._report.error("invalid-value", f"`{_label(path)}` {problem}", path, help)


def _or_unchecked(members: dict[str, _Member], given: Iterable[str]) -> dict[str, _Member]:
    """Where code builds the members, whatever is given is taken to be one."""
    unchecked = dict.fromkeys(given, COMPUTED)
    return unchecked if members is COMPUTED else members


def _has_option(control: FormControl, value: str) -> bool:
    options = control is not COMPUTED and control.type == "SingleSelect" and control.arguments.get("options")
    return isinstance(options, list) and value in _option_values(options)


def _option_values(options: list[Any]) -> list[Any]:
    return [option[0] if option and isinstance(option, list) else option for option in options]


def _fits(column: Column, wanted: str) -> bool:
    return any(
        re.fullmatch(_POLARS_TYPES[NUMBER if column.type in DECIMALS else column.type], each)
        for each in GROUPS.get(wanted, (wanted,))
    )


def _as_typed(value: Any) -> str:
    return str(value) if isinstance(value, str) else json.dumps(value, default=str)


def _label(path: KeyPath) -> str:
    return ".".join(key for key in path[1:] if isinstance(key, str))
