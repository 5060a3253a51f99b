"""Choices that keep a draft valid, whatever its input's columns are."""

from __future__ import annotations

from savflow.core.columns import Schema


def unused_name(name: str, schema: Schema) -> str:
    while schema.find(name):
        name = f"New {name}"
    return name
