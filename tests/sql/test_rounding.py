import pytest


@pytest.mark.parametrize(
    ("where", "fix"),
    [
        ("abs(Paid - Billed) <= 0.01", "ROUND(abs(Paid - Billed), 2)"),
        ("0.05 < Paid - Billed", "ROUND(Paid - Billed, 2)"),
        ("Billed = Paid + Paid", "ROUND(Paid + Paid, 2)"),
        ("round(abs(Paid - Billed), 2) <= 0.01", None),
        ("abs(Paid - Billed) < 0.005", None),
        ("Paid - Billed > 100", None),
        ("Paid::DECIMAL(12, 2) - Billed::DECIMAL(12, 2) = 0.01", None),
        ("Paid = 0.06 - 0.01 OR Units + 1 = 2 OR -Paid = 1", None),
    ],
)
def test_a_test_of_unrounded_floats_draws_a_warning_with_the_fix(project, where, fix):
    project.source("bills", {"Paid": "number", "Billed": "number", "Units": "integer"})
    project.node(
        "transform.close", f"inputs: [source.bills]\nsql: SELECT * FROM ref('source.bills') WHERE {where}"
    )
    found = [(each["code"], each["help"].partition(";")[0]) for each in project.diagnostics()]
    assert found == ([("unrounded-comparison", f"write {fix}")] if fix else [])
