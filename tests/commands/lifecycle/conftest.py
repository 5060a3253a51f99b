import pytest


@pytest.fixture
def sales(project):
    """orders -> paid -> report, with data, and nothing yet run or built."""
    columns = {"id": "integer", "region": "string", "amount": "number"}
    project.source("orders", columns, [(1, "North", 5), (2, "South", 50), (3, "North", 500)])
    project.node("filter.paid", "input: source.orders\nwhere: amount > 10")
    project.node("destination.report", "input: filter.paid\nfile: report.csv\nsort: [amount: desc]")
    return project


@pytest.fixture
def change(project):
    """Replaces text in one of the project's files, as an editor would."""

    def replace(path, old, new):
        content = (project.root / path).read_bytes()
        assert old.encode() in content
        project.write(path, content.replace(old.encode(), new.encode()))

    return replace


@pytest.fixture
def own_files(project):
    """The user's files, without savflow's state."""
    return lambda: {
        path: content
        for path, content in project.contents().items()
        if not path.startswith((".seeknal/state/", "target/"))
    }
