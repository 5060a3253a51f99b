"""Controls: rows that should not exist, and that a run therefore counts."""

from typing import NamedTuple

from savflow.core.diagnostics import Severity
from savflow.graph.ids import NodeId
from savflow.graph.model import Compiled
from savflow.steps.base import MAIN

CONTROLS_NAME = "controls"  # of the destination that `controls: true` adds


class Control(NamedTuple):
    """Says that each row on one of a node's branches is a violation. A kind exports it."""

    checked: tuple[NodeId, ...]  # the nodes whose rows it checks
    severity: Severity
    message: str  # what is wrong when there are rows
    branch: str = MAIN


def controls_of(compiled: Compiled) -> tuple[Control, ...]:
    control = compiled.export_of(Control)
    return (control,) if control else ()
