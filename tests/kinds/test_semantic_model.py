import pytest

from analytics import mistakes
from metrics import SALES_MODEL, query, with_books
from savflow import Project
from savflow.compiler.loop import Compiler


@pytest.fixture
def books(project):
    return with_books(project)


def test_a_change_to_a_model_reaches_its_metrics(books):
    books.commit()
    before = query(books, "profit")[0]["profit"]
    books.node(
        "semantic_model.costs",
        "input: source.costs\ndimensions: [Region]\nmeasures: [{name: cost, agg: max}]",
    )
    assert "metric.margin" in books("diff", "--format", "json").json["affected"]
    assert query(books, "profit")[0]["profit"] == pytest.approx(before + 10)


def test_a_formula_that_is_only_spelled_anew_reaches_its_metrics(books):
    compiler = Compiler()
    compiler.compile(Project(books.root).files())
    books.node("semantic_model.sales", SALES_MODEL.replace("expr: Units", "expr: (Units)"))
    files = Project(books.root).files()
    again, afresh = (each.compile(files).nodes["metric.price"] for each in (compiler, Compiler()))
    assert again.steps == afresh.steps


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("- Region", "- Regin", "unknown-column", 5),
        ("- Region", "- {name: Region, time_granularity: year}", "type-mismatch", 5),
        ("- Region", "- {name: Region, expr: UPPER(Region)}", "column-exists", 5),
        ("expr: Units", "expr: Region", "aggregate-type", 10),
        ("rows, agg: count", "rows, agg: sum", "missing-key", 11),
        ("name: rows", "name: Units", "column-exists", 11),
    ],
)
def test_a_mistake_in_a_model_does_not_knock_on_to_its_metrics(books, old, new, code, line):
    books.node("semantic_model.sales", SALES_MODEL.replace(old, new))
    assert mistakes(books) == [(code, "semantic_model.sales", line)]
    assert code in books("query", "--metrics", "margin", code=1).err
