import pytest


@pytest.fixture
def sales(project):
    """A project with orders and their returns."""
    columns = {"Order ID": "integer", "Region": "string", "Sales": "number", "Day": "date"}
    rows = [(1, "West", 10.5, "2025-01-31"), (2, "East", 200, "2025-02-01"), (3, "West", 30, "2025-02-02")]
    project.source("orders", columns, rows)
    project.source("returns", {"Order ID": "integer", "Reason": "string"}, [(1, "1.10")])
    return project
