"""A finding in a query has the key path of that query."""

import pytest

QUERY = "SELECT Amont FROM ref('source.orders')"


@pytest.mark.parametrize(
    ("node", "keys", "path"),
    [
        ("transform.totals", f"inputs: [source.orders]\nsql: {QUERY}", ["sql"]),
        ("rule.totals", f"input: source.orders\nchecks:\n  - sql: {QUERY}", ["checks", 0, "sql"]),
    ],
)
def test_a_mistake_in_a_query_is_placed_under_sql(project, node, keys, path):
    project.source("orders", {"Amount": "number"})
    project.node(node, keys)
    [found] = project.diagnostics()
    assert (found["code"], found["path"], found["fix"]["text"]) == ("unknown-column", path, '"Amount"')
