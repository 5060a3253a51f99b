"""A call labels its new column before the input is known. Once it is, the real type overrules the label."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from savflow.core.columns import DataType, common_type
from savflow.core.registry import Json
from savflow.importing.savant_file import CheckedFile
from savflow.savant.reading import FileNode, FileProblem
from savflow.steps.edit import Calculate, Edit
from savflow.steps.hierarchy import Hierarchy
from savflow.steps.rollup import Rollup
from savflow.steps.summarize import Summarize

# What a call says that names no type.
_DEFAULT = "string"


class Label(NamedTuple):
    node: FileNode
    place: tuple[str, int, str]  # in the node's config
    column: str
    said: DataType
    real: DataType


def overruled_labels(checked: CheckedFile) -> Iterator[Label]:
    for key, compiled in checked.compiled.items():
        if not compiled.shared.faithful:
            continue
        node, step = checked.wiring.steps[key].node, compiled.steps[0].step
        for at, entry in enumerate(step.edits if isinstance(step, Edit) else ()):
            said = entry.label if isinstance(entry, Calculate) else None
            if said and (entry.type != "unknown" or said == _DEFAULT):
                yield Label(node, ("edits", at, "tgtCol"), entry.name, said, entry.type)
        for at, aggregate in enumerate(
            step.aggregates if isinstance(step, Summarize | Rollup | Hierarchy) else ()
        ):
            if aggregate.label:
                yield Label(node, ("aggs", at, "tgt_col"), aggregate.name, aggregate.label, aggregate.type)


def drop_labels(document: Json, labels: Iterable[Label]) -> None:
    nodes = {node["id"]: node for node in document["nodes"]}
    for label in labels:
        entries, at, target = label.place
        del nodes[label.node.id]["config"][entries][at][target]["dataType"]


def doubts_about(labels: Iterable[Label]) -> Iterator[FileProblem]:
    """A warning wherever a script asked for a type that its formula does not give."""
    for node, place, column, said, real in labels:
        if place[0] == "edits" and said != _DEFAULT and not common_type(said, real):
            message = f"`{column}` is given the type {said}, but its formula gives {real}"
            help = "a `dtype` converts nothing: wrap the formula in a function such as `TO_NUMBER`"
            yield FileProblem("warning", "type-mismatch", message, help, node)
