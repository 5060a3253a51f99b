"""Steps with their formulas in another form than the one that a build writes today."""

from collections.abc import Callable
from dataclasses import replace

from savflow.formula import Expr, Formula, show
from savflow.formula.recognition import rounded_by_0_1
from savflow.formula.tree import Call, Literal
from savflow.graph.model import StepNode, Workflow
from savflow.steps.base import Step
from savflow.steps.edit import Calculate, Edit
from savflow.steps.filter import Filter


def as_typed(step: Step) -> Step:
    """Its config then has `ROUND(x, 2)`, in whichever way that was built."""
    return _with_built_forms(step, lambda formula: "")


def as_built_by_0_1(workflow: Workflow) -> Workflow:
    """For the tag of an export from then. Only `ROUND` is put back, so other changes still give a new tag."""

    def earlier(step_node: StepNode) -> StepNode:
        step = _with_built_forms(step_node.step, lambda formula: show(formula.tree.transform(_rounding)))
        return step_node._replace(step=step)

    nodes = {
        key: each._replace(steps=tuple(map(earlier, each.steps))) for key, each in workflow.nodes.items()
    }
    return workflow._replace(nodes=nodes)


def _with_built_forms(step: Step, form: Callable[[Formula], str]) -> Step:
    def changed(formula: Formula) -> Formula:
        return replace(formula, built=form(formula)) if formula.built else formula

    if isinstance(step, Filter) and step.where:
        return replace(step, where=changed(Formula.of(step.where)))
    if isinstance(step, Edit):
        edits = (
            each._replace(formula=changed(Formula.of(each.formula))) if isinstance(each, Calculate) else each
            for each in step.edits
        )
        return replace(step, edits=tuple(edits))
    return step


def _rounding(node: Expr) -> Expr:
    match node:
        case Call(name="ROUND", children=[value, Literal(value=int(digits))]) if digits >= 0:
            return rounded_by_0_1(value.bare(), digits)
    return node
