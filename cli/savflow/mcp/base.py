"""What the tools share: the project, the guard, and how they hold back until they are confirmed."""

from __future__ import annotations

from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

from savflow.api import Project
from savflow.commands.output import say
from savflow.core.diagnostics import failure, listed
from savflow.engine.reports import NodePlan
from savflow.graph.model import NODES_FOLDER, Compiled
from savflow.mcp.guard import Guard, with_upstream
from savflow.project.folder import DRAFTS_FOLDER
from savflow.steps.programs import CustomNode, ProgramStep


class ToolBase:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.guard = Guard(project.root)

    def shown(self, path: Path) -> str:
        return path.relative_to(self.project.root).as_posix()

    def located(self, typed: str) -> str:
        """A node's path may leave out `seeknal/`, and a draft's its folder."""
        paths = (typed, f"{DRAFTS_FOLDER}/{typed}", f"{NODES_FOLDER}/{typed}")
        return next((path for path in paths if isfile(self.project.root / path)), typed)

    def planned(self, nodes: str, full: bool) -> tuple[list[NodePlan], list[Compiled]]:
        """What a run would do, and each node that it would touch. Raises if one reads a forbidden file."""
        selector, workflow = nodes.strip() or None, self.project.compile()
        named = self.project.select(selector, workflow) if selector else workflow.nodes
        self.guard.check_data(with_upstream(workflow, named))
        plans = self.project.plan(selector, full=full)
        # A run also takes in the rules on the nodes that it computes.
        touched = with_upstream(workflow, (plan.node for plan in plans))
        self.guard.check_data(touched)
        return plans, touched


def ask_to_confirm(withheld: str) -> None:
    say(f"\n{withheld} Show this to the user; if they agree, call again with confirmed=true.")


def programs_in(nodes: Iterable[Compiled]) -> list[tuple[str, ProgramStep]]:
    """The steps that execute Python, each with its node's id."""
    steps = (placed for compiled in nodes for placed in compiled.steps)
    return [(placed.node, placed.step) for placed in steps if isinstance(placed.step, ProgramStep)]


def show_programs(programs: Iterable[tuple[str, ProgramStep]]) -> None:
    for node_id, step in programs:
        say(f"Would execute Python with the user's own rights: {node_id} ({step.program.file})")
        if step.program.dependencies:
            say(f"    installs {listed(dict.fromkeys(step.program.dependencies), most=100)}")
        if isinstance(step, CustomNode) and step.capabilities:
            say(f"    its capabilities: {listed(step.capabilities)}")


def at_least_one(argument: str, number: int) -> int:
    if number < 1:
        raise failure("invalid-value", f"`{argument}` cannot be {number}", "give 1 or more")
    return number
