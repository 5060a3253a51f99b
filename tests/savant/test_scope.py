from dataclasses import dataclass

import pytest

from savflow.api import Project
from savflow.core.diagnostics import Report
from savflow.graph.controls import Control
from savflow.savant.scope import scope_of
from savflow.steps.base import Step


@dataclass
class Script(Step):
    type = "script"
    local = True


def changed(workflow, node_id, **fields):
    return workflow._replace(nodes={**workflow.nodes, node_id: workflow.nodes[node_id]._replace(**fields)})


def made_local(workflow, node_id):
    return changed(workflow, node_id, steps=(workflow.nodes[node_id].steps[0]._replace(step=Script()),))


@pytest.fixture
def chain(project):
    project.source("a", {"Code": "string", "Amount": "number"})
    for name, input_ in {"before": "source.a", "score": "sample.before", "aside": "source.a"}.items():
        project.node(f"sample.{name}", f"input: {input_}\nrows: 5\nsort: [Code]")
    project.node("destination.out", "input: sample.score\nfile: out.csv")
    return Project(project.root)


def test_a_local_node_that_feeds_savant_becomes_a_dataset_and_what_feeds_only_it_stays_out(chain, project):
    project.write("savflow.yml", "name: T\nenvironments: {dev: {bindings: {sample.score: abcdefghij}}}")
    workflow = changed(made_local(chain.compile(), "sample.score"), "sample.aside", on_demand=True)
    result = chain.build(workflow=workflow, strict=True)
    assert result.local == ["sample.aside", "sample.before", "sample.score", "source.a"]
    assert result.uploads == [("sample.score", chain.target / "upload/sample.score.csv")]
    source, adapter, _ = scope_of(workflow).steps
    assert source.step.config()["id"] == "abcdefghij"
    assert (
        adapter.step.check([source.step.schema], Report()).outputs[""].columns
        == workflow.nodes["sample.score"].schema.columns
    )
    instructions = result.instructions.read_text(encoding="utf-8")
    assert "target/dev/upload/sample.score.csv" in instructions
    assert "will not refresh itself" in instructions


def test_an_on_demand_node_is_built_once_it_feeds_a_destination(chain):
    assert scope_of(changed(chain.compile(), "sample.before", on_demand=True)).local == []


def test_a_rule_is_listed_as_not_enforced_and_is_no_dead_end(chain):
    rule = Control(("source.a",), "error", "codes repeat")
    result = chain.build(workflow=changed(chain.compile(), "sample.aside", on_demand=True, export=rule))
    assert [found.code for found in result.diagnostics] == ["unbound"]
    assert "`sample.aside` (error): codes repeat" in result.instructions.read_text(encoding="utf-8")
