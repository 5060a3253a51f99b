from runs import OUTPUTS, sales


def plan(project, *options, code=0):
    nodes = project("plan", "--format", "json", *options, code=code).json["nodes"]
    return {entry["node"]: entry["reason"] for entry in nodes if entry["action"] != "keep"}


def test_plan_writes_nothing_and_says_the_same_twice(project):
    before = sales(project).contents()
    assert plan(project) == plan(project)
    assert plan(project)["filter.large"] == "never run"
    assert project.contents() == before


def test_plan_says_why_each_node_would_run(project):
    sales(project)("run")
    assert plan(project) == {}
    assert "0 of 4 nodes would run" in project("plan").out
    assert plan(project, "--param", "least=1") == {
        "filter.large": "its definition or a parameter changed",
        "summarize.total": "filter.large changed",
        "destination.report": "its rows or its settings changed",
    }
    assert set(plan(project, "--full").values()) == {"--full"}
    (project.root / OUTPUTS / "report.csv").unlink()
    assert plan(project) == {"destination.report": "its file was deleted"}
    project.write("data/orders.csv", "Id,Amount\n")
    assert plan(project)["source.orders"] == "its file changed"


def test_plan_knows_that_the_date_moved_on(project):
    sales(project).node("transform.dated", "input: source.orders\nedits: [{add: Day, formula: TODAY()}]")
    project("run", "--as-of", "2025-01-31")
    assert plan(project, "--as-of", "2025-02-01") == {
        "transform.dated": "it depends on the date, which changed"
    }


def test_plan_foresees_skips_and_missing_files(project):
    sales(project).node("gen_ai.ask", "input: source.orders\nprompt: Why?\nsend: [Id]")
    project("run")
    assert "no recorded results" in plan(project)["gen_ai.ask"]
    (project.root / "data/orders.csv").unlink()
    assert plan(project, code=1)["destination.report"] == "it needs source.orders"
