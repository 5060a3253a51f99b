"""The column types that a control can ask for. The checker uses this too, so it needs no package."""

from __future__ import annotations

from enum import Enum
from string import ascii_letters
from types import SimpleNamespace
from typing import Any

_INTEGERS = tuple(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64, 128))
GROUPS = {
    "Numeric": (*_INTEGERS, "Float16", "Float32", "Float64", "Decimal"),
    "String": ("String", "Categorical"),
    "Date": ("Date", "Datetime", "Time", "Duration"),
    "Boolean": ("Boolean",),
    "Binary": ("Binary",),
    "Complex": ("List", "Struct", "Array"),
}
_SPECIFIC = [name for names in GROUPS.values() for name in names]
_MEMBERS = {name: name for name in (*_SPECIFIC, *GROUPS)} | {
    "All": "ALL",
    "AnyDate": "Date",
    "Bool": "Boolean",
    "Bytes": "Binary",
    "Cat": "Categorical",
    "Float": "Float64",
    "Int": "Int64",
    "Str": "String",
    "Text": "String",
}
_ALIASES = {
    **{member.lower(): name for member, name in _MEMBERS.items()},
    **{name[0].lower() + name.lstrip(ascii_letters): name for name in GROUPS["Numeric"][:-1]},  # `i8`, `f64`
    **dict.fromkeys(("integer", "bigint"), "Int64"),
    **dict.fromkeys(("utf8", "varchar"), "String"),
    **dict.fromkeys(("enum", "factor"), "Categorical"),
    "dec": "Decimal",
    "double": "Float64",
    "half": "Float16",
    "timestamp": "Datetime",
    "timedelta": "Duration",
    "bytea": "Binary",
    "object": "Struct",
    "fixed_array": "Array",
}


def _enum(title: str, members: dict[str, str]) -> Any:
    return Enum(title, members, type=str)


DataType = _enum("DataType", {name: name for name in _SPECIFIC})
TypeGroup = _enum("TypeGroup", {name: name for name in GROUPS} | {"All": "ALL"})
Types = SimpleNamespace(
    **{key: (TypeGroup if name in (*GROUPS, "ALL") else DataType)(name) for key, name in _MEMBERS.items()}
)


def type_named(alias: Any) -> str | None:
    """The type or group that a member, a Polars type or a word means."""
    word = str(alias.value if isinstance(alias, Enum) else alias)
    return _ALIASES.get(word.partition("(")[0].strip().lower().removeprefix("pl."))


def normalize_type_spec(spec: Any) -> str | list[str]:
    """`ALL`, or sorted names. As in Flowfile, a name that is not known is dropped."""
    entries = spec if isinstance(spec, list | tuple | set) else [spec]
    names = sorted(set(filter(None, map(type_named, entries))))
    return "ALL" if not names or "ALL" in names else names
