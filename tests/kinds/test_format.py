import pytest


@pytest.fixture
def accounts(project):
    columns = dict.fromkeys(["acct_Owner", "Opening Amt", "tmp_x", "Notes"], "string")
    project.source("accounts", columns, [["Zoë", "1.5", "x", None], [None, "n/a", "y", None]])
    return project


def test_edits_apply_in_order(accounts, engine):
    accounts.node(
        "format.tidy",
        """
        input: source.accounts
        edits:
          - hide: {starts_with: tmp_}
          - hide: empty
          - {retype: {ends_with: Amt}, to: number}
          - {rename: {starts_with: acct_}, to: ""}
          - {rename: {contains: Open}, find: Amt, at: end, to: Balance}
          - {fill: {contains: Owner}, with: 007}
          - {fill: {ends_with: Balance}, with: 0}
        sort_columns: asc
        """,
    )
    assert "1 value(s) of `Opening Amt`" in accounts("inspect", "tidy", "--engine", engine, code=1).text
    path = "seeknal/formats/tidy.yml"
    accounts.write(path, accounts.read(path) + "allow: {cast-blanked: n/a is no balance.}\n")
    assert [list(row.items()) for row in accounts.rows("tidy", "--engine", engine)] == [
        [("Opening Balance", 1.5), ("Owner", "Zoë")],
        [("Opening Balance", 0), ("Owner", "007")],
    ]


def test_a_header_row_names_the_columns_before_the_edits(project, engine):
    rows = [["Title", None, None, None], ["Date", " Débit ", "date", None], ["x", "5", "y", "z"]]
    project.source("export", dict.fromkeys("ABCD", "string"), rows)
    edits = "edits: [{retype: {contains: Débit}, to: integer}]"
    project.node("format.named", f"input: source.export\nheader_row: 2\n{edits}")
    found = project.rows("named", "--engine", engine)
    assert found[1:] == [
        {"Date": "Date", "Débit": None, "date_2": "date", "Column": None},
        {"Date": "x", "Débit": 5, "date_2": "y", "Column": "z"},
    ]


def test_a_repeat_in_a_header_row_does_not_take_the_name_of_a_later_column(project):
    project.source("export", dict.fromkeys("ABC", "string"), [["Net", "Net", "Net_2"], ["1", "2", "3"]])
    project.node("format.named", "input: source.export\nheader_row: 1")
    assert project.rows("named")[-1] == {"Net": "1", "Net_3": "2", "Net_2": "3"}


def test_a_header_row_past_the_end_stops_the_run(accounts):
    accounts.node("format.named", "input: source.accounts\nheader_row: 3")
    assert "no row 3" in accounts("inspect", "named", code=1).text


def test_edits_by_name_leave_the_columns_known(accounts):
    accounts.node("format.tidy", "input: source.accounts\nedits: [hide: {starts_with: tmp_}]")
    accounts.node("sample.top", "input: format.tidy\nrows: 1\nsort: [tmp_x]")
    assert accounts.codes() == ["unknown-column"]
    assert "open-schema" not in accounts.codes("warning")


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ("{rename: {starts_with: tmp_x}, to: notes}", "column-exists"),
        ("{rename: {starts_with: tmp_x}, to: ''}", "unusable-name"),
        ("{retype: {contains: Amt}, to: decimal}", "invalid-value"),
        ("{retype: {contains: Amt}}", "missing-key"),
        ("{hide: empty, fill: empty}", "invalid-edit"),
        ("{hide: empty, to: x}", "unknown-key"),
        ("{hide: {contains: amt}}", "matches-nothing"),
    ],
)
def test_a_mistaken_edit_is_reported_on_its_line(accounts, edit, code):
    accounts.node("format.tidy", f"input: source.accounts\nedits:\n  - {edit}")
    assert (code, 5) in [(found["code"], found["line"]) for found in accounts.diagnostics()]
