import itertools
import math

import pytest

from tables import config_of, deliver, findings, groups_of, nulls_first, run_warnings, seeded_source, values

ORDERS = {"Region": "string", "Sales": "number", "Qty": "string", "备注": "string"}


def transform(project, body, rows=((" east ", 10, "3", "é"),)):
    project.source("orders", ORDERS, rows)
    project.node("transform.priced", f"input: source.orders\n{body}")


def edits(*entries):
    return "edits:\n" + "".join(f"  - {entry}\n" for entry in entries)


def test_edits_run_in_order_and_a_replaced_column_keeps_its_place(project, engine):
    body = edits(
        "{add: Double, formula: Sales * 2}",
        "{replace: region, formula: UPPER(TRIM(Region))}",
        "{replace: Sales, to: Gross, formula: Double + 1}",
        "{rename: Double, to: Sales}",
        "{retype: Qty, to: integer}",
        "{add: Each, formula: Gross / Qty}",
    )
    transform(project, body + "drop: [备注]\norder: [Each]")
    [row] = project.rows("transform.priced", "--engine", engine)
    assert list(row.items()) == [("Each", 7), ("Region", "EAST"), ("Gross", 21), ("Qty", 3), ("Sales", 20)]


def test_a_rename_can_change_only_the_case(project):
    transform(project, edits("{rename: sales, to: sales}"))
    assert list(project.rows("transform.priced")[0]) == ["Region", "sales", "Qty", "备注"]


def test_values_stay_as_typed_unless_given_a_type(project):
    typed = ["NO", "0123", "1.10", "2024-01-01", '"3"', '""', "null", "3", "0.5", "true"]
    converted = ["1.10, type: number", "0123, type: integer", "3, type: string", "2024-01-01, type: date"]
    entries = (f"{{add: V{at}, value: {value}}}" for at, value in enumerate(typed + converted))
    transform(project, edits(*entries) + f"drop: [{', '.join(ORDERS)}]")
    assert values(project, "transform.priced") == [
        ("NO", "0123", "1.10", "2024-01-01", "3", "", "null", 3, 0.5, True, 1.1, 123, "3", "2024-01-01")
    ]


def test_the_config_has_savants_three_shapes(project):
    body = edits(
        "{add: 金额, formula: Sales * 2}",
        "{rename: Sales, to: Gross}",
        "{retype: Qty, to: number}",
        "{add: Next, window: FILL_UP(Qty), sort: [Gross: desc]}",
    )
    transform(project, body + "keep: [Next, Gross]")
    deliver(project, "transform.priced")
    config = config_of(project, "Priced")
    added, renamed, retyped, window = config["edits"]
    assert added["tgtCol"] == {"id": "___2", "name": "金额", "dataType": "number"}
    assert list(renamed.items()) == [
        ("mode", "expression"),
        ("action", "replace"),
        ("tgtCol", {"id": "gross", "name": "Gross"}),
        ("expression", "`Sales`"),
        ("replaceTgt", "Sales"),
    ]
    assert retyped["expression"] == "TO_NUMBER(`Qty`)"
    assert list(window) == ["calc", "mode", "action", "tgtCol", "expression"]
    assert (window["calc"]["calc"], window["calc"]["params"]["isBackFill"]) == ("FILL_DOWN", True)
    assert config["hiddenFields"] == ["Region", "Qty", "备注", "金额"]
    assert config["orderedFields"] == ["Next", "Gross"]


def test_windows_give_what_python_gives(project, engine):
    rows = seeded_source(project, "t", seed=7)

    def present(group, column="Amount"):
        return [row[column] for row in group if row[column] is not None]

    expected = {
        "ROW_NUM()": lambda group, at: at + 1,
        "RANK()": lambda group, at: [row["Day"] for row in group].index(group[at]["Day"]) + 1,
        "NTILE(2)": lambda group, at: 1 + (at >= len(group) / 2),
        "LAG(Name)": lambda group, at: group[at - 1]["Name"] if at else None,
        "LEAD(Name, 2)": lambda group, at: group[at + 2]["Name"] if at + 2 < len(group) else None,
        "CUM_SUM(Id)": lambda group, at: sum(present(group[: at + 1], "Id")),
        "FILL_DOWN(Amount)": lambda group, at: [None, *present(group[: at + 1])][-1],
        "FILL_UP(Amount)": lambda group, at: [*present(group[at:]), None][0],
        "FIRST(Name)": lambda group, at: group[0]["Name"],
        "LAST(Name)": lambda group, at: group[-1]["Name"],
        "SUM(Amount)": lambda group, at: pytest.approx(math.fsum(present(group)), rel=1e-14),
        "AVG(Id)": lambda group, at: pytest.approx(sum(present(group, "Id")) / len(group)),
        "MAX(Name)": lambda group, at: max(present(group, "Name")),
        "COUNT(*)": lambda group, at: len(group),
        "NUNIQUE(Amount)": lambda group, at: len(set(present(group))),
        'JOIN_STR_DISTINCT(Name, "|")': lambda group, at: "|".join(dict.fromkeys(present(group, "Name"))),
    }
    entries = (
        f"{{add: '{call}', window: '{call}', partition_by: [Team], sort: [Day: desc]}}" for call in expected
    )
    project.node("transform.windows", "input: transform.t\n" + edits(*entries))

    found = project.rows("transform.windows", "--engine", engine)

    assert [row["Id"] for row in found] == list(range(len(rows)))
    for group in groups_of(rows, "Team").values():
        group.sort(key=lambda row: nulls_first(row["Day"]), reverse=True)
        for at, (call, function) in itertools.product(range(len(group)), expected.items()):
            assert found[group[at]["Id"]][call] == function(group, at), call


def test_a_window_can_replace_its_column_and_feed_a_formula(project, engine):
    body = edits(
        "{replace: Region, window: FILL_DOWN(Region), sort: [Sales]}",
        "{add: Middle, window: MEDIAN(Sales)}",
        "{add: Above, formula: Sales - Middle}",
    )
    transform(project, body + "keep: [Region, Above]", [("a", 1, "", ""), (None, 2, "", "")])
    assert values(project, "transform.priced", "--engine", engine) == [("a", -0.5), ("a", 0.5)]


def test_two_hundred_formulas_that_read_each_other_run(project):
    chain = (f"{{add: S{at + 1}, formula: S{at} + S{at} - S{at} + 1}}" for at in range(200))
    transform(project, edits("{rename: Sales, to: S0}", *chain) + "keep: [S200]")
    assert values(project, "transform.priced") == [(210,)]


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("{add: sales, formula: Sales * 2}", "column-exists"),
        ("{rename: Qty, to: Sales}", "column-exists"),
        ("{retype: Qtty, to: number}", "unknown-column"),
        ("{rename: Qtty, to: Units}", "unknown-column"),
        ("{retype: Qty, to: decimal}", "invalid-value"),
        ("{add: A, formula: Later}", "unknown-column"),
        ("{add: A}", "invalid-edit"),
        ("{formula: Sales}", "invalid-edit"),
        ("{add: A, formula: Sales, value: 1}", "invalid-edit"),
        ("{add: A, formula: Sales, sort: [Qty]}", "invalid-edit"),
        ("{rename: Qty, to: Units, formula: Sales}", "invalid-edit"),
        ("{add: A, value: 31/01/2025, type: date}", "invalid-value"),
        ("{add: A, value: nan, type: number}", "invalid-value"),
        ("{add: A, window: NTILE(0), sort: [Qty]}", "invalid-call"),
        ("{add: A, window: RANK(Sales), sort: [Qty]}", "invalid-call"),
        ("{add: A, window: CUM_SUM(Qty), sort: [Qty]}", "aggregate-type"),
        ("{add: A, window: SUM(Sales), partition_by: [Area]}", "unknown-column"),
    ],
)
def test_a_mistaken_edit_is_one_error_on_its_line(project, entry, code):
    transform(project, edits("{add: Earlier, value: 1}", entry, "{add: Later, formula: Sales + 1}"))
    project.node("filter.after", "input: transform.priced\nwhere: Later > 1")
    assert [(error["code"], error["line"]) for error in project.diagnostics("error")] == [(code, 6)]


def test_dropping_a_column_by_its_old_name_points_to_the_new_one(project):
    transform(project, edits("{rename: Sales, to: Gross}") + "drop: [Sales]")
    [error] = project.diagnostics("error")
    assert (error["line"], error["help"]) == (6, "it is now `Gross`")


def test_keep_needs_every_column_to_be_known(project):
    transform(project, "")
    project.node("deduplicate.flagged", "input: source.orders\nduplicates: flag")
    project.node("transform.few", "input: deduplicate.flagged\nkeep: [Sales]")
    assert findings(project, "transform.few") == [("keep-unknown", 4)]


def test_a_run_warns_of_deciding_ties(project, engine):
    body = edits(
        "{add: Rank, window: RANK(), sort: [Sales]}",
        "{add: Line, window: ROW_NUM(), sort: [Sales]}",
        "{add: Best, window: LAST(Region), sort: [Sales]}",
    )
    transform(project, body, [("a", 1, "n/a", ""), ("b", 1, " ", ""), ("c", 2, "4", ""), ("c", 2, None, "")])
    [(_, tied)] = run_warnings(project, "transform.priced", "--engine", engine)
    assert "`Line`" in tied


def test_an_integer_that_overflows_stops_the_run_and_says_what_to_do(project):
    project.source("ids", {"Id": "integer"}, [[2**62]])
    project.node("transform.doubled", "input: source.ids\nedits: [{add: Twice, formula: Id * 2}]")
    assert "TO_NUMBER" in project("run", code=1).text


@pytest.mark.parametrize(
    ("edits", "where", "warns"),
    [
        ("{add: Gap, formula: Paid - Billed}", "ABS(Gap) <= 0.01", True),
        ("{add: Gap, formula: ABS(Paid - Billed)}", "Gap > 0.01", True),
        ("{add: Sum, formula: Paid + Billed}, {rename: Sum, to: Gap}", "Gap = Paid", True),
        ("{add: Gap, formula: Paid - Billed}", "Gap > 100", True),
        ("{add: Gap, formula: Paid - Billed}", "Gap > 0", False),
        ("{add: Gap, formula: Paid - Billed}", "ROUND(ABS(Gap), 2) <= 0.01", False),
        ("{add: Gap, formula: Paid - Billed}, {replace: Gap, formula: 'ROUND(Gap, 2)'}", "Gap = 0", False),
        ("{add: Gap, formula: Paid / Billed}", "Gap = 0", False),
    ],
)
def test_a_later_test_of_an_unrounded_difference_draws_the_same_warning(project, edits, where, warns):
    project.source("bills", {"Paid": "number", "Billed": "number"})
    project.node("transform.gaps", f"input: source.bills\nedits: [{edits}]")
    project.node("filter.close", f"input: transform.gaps\nwhere: {where}")
    found = [(each["code"], each["node"]) for each in project.diagnostics()]
    assert found == [("unrounded-comparison", "filter.close")] * warns


def test_retyping_a_name_with_a_backtick_is_refused_for_that_cause(project):
    project.source("orders", {"Net`s": "string"})
    project.node("transform.typed", "input: source.orders\n" + edits("{retype: 'Net`s', to: number}"))
    [error] = project.diagnostics("error")
    assert error["code"] == "invalid-value" and "backtick" in error["message"]
