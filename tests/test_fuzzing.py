import pytest

from fuzzing import fuzz


@pytest.mark.parametrize(("target", "cases"), [("formulas", 3000), ("nodes", 400), ("importer", 40)])
def test_damaged_input_gives_diagnostics_and_nothing_else(target, cases):
    assert fuzz(target, 1, lambda number: number == cases) == (cases, [])
