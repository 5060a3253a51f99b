from savflow.compiler.documents import read_document
from savflow.core.columns import Column, Schema
from savflow.core.diagnostics import Report

TEXT = b"name: n\nedits:\n  - {drop: Amout}\n  - {keep: &it Amout}\n  - {keep: *it}\n"
SCHEMA = Schema([Column("Amount", "number")])


def placed(report):
    [finding] = report.findings
    return read_document("n.yml", TEXT, Report()).place(finding)


def test_a_scope_tells_equal_texts_apart():
    report = Report()
    with report.within("edits"), report.within(1):
        report.column(SCHEMA, "Amout")
    found = placed(report)
    assert (found.path, found.fix) == (("edits", 1, "keep"), (4, 16, 4, 21, "Amount"))


def test_a_text_that_is_in_its_scope_twice_gets_no_fix():
    report = Report()
    report.column(SCHEMA, "Amout")
    assert (placed(report).line, placed(report).fix) == (3, None)


def test_part_of_a_value_does_not_match_it():
    report = Report()
    report.error("invalid-value", "no", "Amou")
    assert (placed(report).line, placed(report).path) == (1, None)


def test_an_alias_is_shown_at_its_anchor():
    report = Report()
    with report.within("edits", 2):
        report.error("invalid-value", "no", ("keep",))
    assert (placed(report).line, placed(report).path) == (4, ("edits", 2, "keep"))


def test_what_is_captured_stays_out_of_the_report():
    report = Report()
    report.error("limit", "before")
    with report.capture() as found:
        assert not report.failed
        with report.within("rows"):
            report.warning("limit", "inside")
    assert [(each.message, each.path) for each in found] == [("inside", ("rows",))]
    assert [each.message for each in report.findings] == ["before"]
