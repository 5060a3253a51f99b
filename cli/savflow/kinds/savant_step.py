"""A step of a Savant file, as a node: so the file goes through the same loop as a project. It has no file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from savflow.core.columns import BROKEN, UNKNOWN, Column, Schema
from savflow.core.diagnostics import Finding, Report
from savflow.core.registry import Json
from savflow.graph.expansion import Expansion
from savflow.graph.model import Node, Stream, join_reference
from savflow.graph.passthrough import without_dropping_keys
from savflow.kinds.base import Kind
from savflow.savant.compiled_forms import check_compiled_forms, without_compiled_forms
from savflow.savant.reading import FileNode
from savflow.savant.unmodelled import report_misspelt_keys
from savflow.savant.wiring import WiredStep, Wiring
from savflow.steps import STEP_TYPES, step_class
from savflow.steps.base import MAIN, Step
from savflow.steps.raw import Raw
from savflow.steps.source import Source
from savflow.steps.support.config import Config

_KIND = "savant_step"
_UNCONNECTED = Stream("", MAIN, BROKEN)


class ParsedConfig(NamedTuple):
    """How a step's config was read."""

    config: Json  # without what a build must not write
    step: Step  # not yet checked
    faithful: bool  # False where the step holds a stand-in for a value that Savant would refuse


def node_id(node: FileNode) -> str:
    return f"{_KIND}.{node.number}"


def as_node(wired: WiredStep, wiring: Wiring, profile: Sequence[Column], file: str) -> Node:
    inputs = [
        feed and join_reference(node_id(wiring.steps[feed.node].node), feed.branch) for feed in wired.inputs
    ]
    spec = {"title": wired.node.label, "wired": wired, "inputs": inputs, "profile": profile}
    return Node(_KIND, str(wired.node.number), file, spec, tuple(filter(None, inputs)))


def as_raw(wired: WiredStep, config: Json) -> Raw:
    outputs = 1 if wired.type in STEP_TYPES else len(wired.branches)
    return Raw(wired.type, config, len(wired.inputs), outputs, wired.multisource)


class SavantStepKind(Kind):
    def expand(self, spec: Json, expansion: Expansion) -> None:
        wired: WiredStep = spec["wired"]
        report = expansion.report
        inputs = [expansion.input(reference) if reference else _UNCONNECTED for reference in spec["inputs"]]
        reading = expansion.shared = _read(wired, spec["profile"], report)
        about_config = len(report.findings)
        expansion.add(reading.step, *inputs)
        if not reading.faithful:
            report.findings[about_config:] = filter(_is_independent, report.findings[about_config:])
            expansion.outputs = {
                branch: stream._replace(schema=Schema(_untyped(stream.schema), broken=True))
                for branch, stream in expansion.outputs.items()
            }
        if wired.type in STEP_TYPES:
            report_misspelt_keys(reading.config, expansion.steps[0].step, report)
        else:
            # A project may pass a new step through. Of a file, the question is whether Savant takes it.
            report.findings[:] = map(_unknown_type_as_error, report.findings)
            if any(found.code == "unknown-step" for found in report.findings):
                report.findings[:] = (found for found in report.findings if found.code != "open-schema")
        if inputs:
            check_compiled_forms(wired.type, wired.node.config, inputs[0].schema, report)


def _read(wired: WiredStep, profile: Sequence[Column], report: Report) -> ParsedConfig:
    config = without_compiled_forms(wired.type, without_dropping_keys(wired.type, wired.node.config)[0])
    if wired.type not in STEP_TYPES:
        return ParsedConfig(config, as_raw(wired, config), True)
    step = step_class(wired.type).from_config(Config(config, report))
    return ParsedConfig(
        config, step.profiled(profile) if isinstance(step, Source) else step, not report.failed
    )


def _is_independent(finding: Finding) -> bool:
    """Whether it stands whatever the stand-ins were: those have no name, and any type."""
    return finding.severity == "error" and finding.code != "type-mismatch" and "``" not in finding.message


def _untyped(schema: Schema) -> list[Column]:
    return [Column(name, UNKNOWN) for name in schema.names]


def _unknown_type_as_error(finding: Finding) -> Finding:
    if finding.code != "unknown-step" or finding.severity == "error":
        return finding
    return finding._replace(
        severity="error", message=f"`{finding.at}` is not among Savant's known step types"
    )


KIND = SavantStepKind()
