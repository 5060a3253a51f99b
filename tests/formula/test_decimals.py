"""The types of decimal arithmetic, the forms that Savant gets, and the way home from them."""

from decimal import Decimal

import pytest

from savflow.formula import canonical

TYPES = {
    "m + rate": "decimal(6)",
    "m - i": "decimal(2)",
    "m * rate * i": "decimal(8)",
    "m * 0.10": "decimal(4)",
    "m * (1 + @tax)": "decimal(5)",
    "m * IF(ok, 0.1, 0.25)": "decimal(4)",
    "COALESCE(m, rate, 0)": "decimal(6)",
    "IF(ok, ABS(m), NULL)": "decimal(2)",
    "MOD(m, 0.5)": "decimal(2)",
    "m / n": "number",
    "m + a": "number",
    "m * 0.5 * a": "number",
    "i * 0.15": "number",
    "ROUND(m * rate, 2)": "decimal(2)",
    "ROUND(m, 4)": "decimal(4)",
    "ROUND(m, -3)": "decimal(0)",
    "ROUND(m / n * 100, 1)": "decimal(1)",
    "ROUND(m / 1.2, 2)": "decimal(2)",
    "ROUND(i / j, 2)": "decimal(2)",
    "ROUND(i / j)": "integer",
    "ROUND(m / 2 + n, 2)": "number",
    "ROUND(a, 2)": "number",
    "DECIMAL(s, 3)": "decimal(3)",
}
BUILT = {
    "m + n": "ROUND((m + n) * 100) / 100",
    "m + n - m + n": "(ROUND(m * 100) + ROUND(n * 100) - ROUND(m * 100) + ROUND(n * 100)) / 100",
    "m * 0.15": "ROUND(m * 0.15 * 10000) / 10000",
    "ROUND(m * n, 2)": "ROUND(ROUND(m * n * 10000) / 100) / 100",
    "ROUND((m - n) * rate, 2)": (
        "ROUND(TO_NUMBER(ROUND((m - n) * 100)) * ROUND(rate * 1000000) / 1000000) / 100"
    ),
    "ROUND(m / 3, 2)": "ROUND(ROUND(m * 100) / 3) / 100",
    "ROUND(m / n * 100, 1)": "ROUND(ROUND(m * 100) * 10.0 * 100 / ROUND(n * 100)) / 10",
    "ROUND(m + n, 2)": "ROUND((m + n) * 100) / 100.0",
    "ROUND(m, 0)": "ROUND(m)",
    "(m - n) / i": "ROUND((m - n) * 100) / 100 / i",
    "m - n > 0.01": "ROUND((m - n) * 100) / 100 > 0.01",
    "COALESCE(m, 0) > n": "COALESCE(m, 0) > n",
    "IF(ok, -m, NULL)": "TO_NUMBER(IF(ok, 0 - m, NULL))",
    'CONCAT("Due ", m)': 'CONCAT("Due ", TO_TEXT(m, "#0.00"))',
    "DECIMAL(s, 2)": "ROUND(TO_NUMBER(s) * 100.0) / 100",
    "ROUND(a, 2)": (
        "IF(ABS(a) < 5000000000000.0, ROUND(a * 100.00000000000003 + 100000000 - 100000000) / 100, a)"
    ),
}


@pytest.mark.parametrize(("text", "wanted"), TYPES.items())
def test_a_result_has_the_places_of_its_operands(checked, text, wanted):
    formula, findings = checked(text, tax="0.190")
    assert (formula.type, [each for each in findings if each.severity == "error"]) == (wanted, [])


@pytest.mark.parametrize(("text", "built"), BUILT.items())
def test_savant_gets_whole_units_and_they_come_home_as_typed(checked, text, built):
    formula, _ = checked(text)
    assert canonical(formula.text) == canonical(built)
    home, findings = checked(formula.text, savant_file=True)
    assert (canonical(home.readable), home.type, findings) == (canonical(text), formula.type, [])
    assert home.text == formula.text


@pytest.mark.parametrize(
    ("edited", "home"),
    [
        ("ROUND((m - n + 5) * 100) / 100", "m - n + 5"),
        ("ROUND(ROUND(m * 0.2 * 10000) / 100) / 100", "ROUND(m * 0.2, 2)"),
        ("ROUND(m * 0.155 * 10000) / 10000", "ROUND(m * 0.155, 4)"),
        ("ROUND((m + a) * 100) / 100", "ROUND((m + a) * 100) / 100"),
        ("ROUND(i * 0.15 * 100) / 100", "ROUND(i * 0.15 * 100) / 100"),
        ("ROUND(TO_NUMBER(s) * 100) / 100", "ROUND(TO_NUMBER(s) * 100) / 100"),
        (
            "COALESCE(IF(a < 0, -1, 1) * FLOOR(ABS(a) * 100.00000000000003 + 0.500000009)"
            " / IF(ABS(a) < 5000000000000.0, 100, 0), a)",
            "ROUND(a, 2)",
        ),
    ],
)
def test_a_form_that_was_edited_or_built_by_an_older_release_keeps_its_meaning(checked, edited, home):
    assert canonical(checked(edited, savant_file=True)[0].readable) == canonical(home)


def test_savant_has_no_function_decimal(checked):
    assert [each.code for each in checked("DECIMAL(s, 2)", savant_file=True)[1]] == ["unknown-function"]


def test_a_product_with_too_many_places_is_refused(checked):
    [finding] = checked(" * ".join(["rate"] * 7))[1]
    assert (finding.code, finding.help) == ("limit", "round a part of it first")


def test_results_hold_38_digits(evaluate, engine):
    large = Decimal("9999999999999999.99")
    found = evaluate(engine, ["m * m", "TO_TEXT(m * 0.0000000001 - m * 0.0000000001)"], m=[large])
    assert [str(value) for [value] in found.values()] == [
        "99999999999999999800000000000000.0001",
        "0.000000000000",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("m * m * m", "Overflow"),
        ("m * m * 9 + m * m * 99", "Overflow|out of range"),
        ("TO_INTEGER(m * m)", "Overflow|cast"),
        ("DECIMAL(m, 1)", "9999999999999999.99` does not fit decimal.1.; round it first"),
        ("DECIMAL(s, 2)", "1.005` does not fit"),
        ("DECIMAL(a, 2)", "0.125` does not fit"),
    ],
)
def test_a_value_that_does_not_fit_stops(evaluate, engine, text, cause):
    with pytest.raises(Exception, match=cause):
        evaluate(engine, [text], m=[Decimal("9999999999999999.99")], s=["1.005"], a=[0.125])


def test_a_float_is_a_decimal_in_spite_of_its_noise(evaluate, engine):
    found = evaluate(engine, ["DECIMAL(a + b, 2)", "DECIMAL(s, 2)"], a=[0.1], b=[0.2], s=[" 3e-1"])
    assert list(found.values()) == [[Decimal("0.30")]] * 2


@pytest.mark.parametrize(
    "text", ["IF(rate = 0, 0, m / rate)", "COALESCE(m / rate, 0.0)", "CASE WHEN rate != 0 THEN m / rate END"]
)
def test_a_guarded_division_is_rounded_exactly(checked, evaluate, text):
    # The quotient is 6226797744.084998, which a float takes for a half.
    found = evaluate("duckdb", [f"ROUND({text}, 2)"], m=[Decimal("3926618657.42")], rate=[Decimal("0.6306")])
    assert list(found.values()) == [[Decimal("6226797744.08")]]
    built = checked(f"ROUND({text}, 2)")[0].text
    assert "ROUND(ROUND(`m` * 100) * 1000000.0 / ROUND(`rate` * 1000000)) / 100" in built
    assert checked(built, savant_file=True)[0].type == "decimal(2)"
