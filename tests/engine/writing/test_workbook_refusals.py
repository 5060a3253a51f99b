"""A workbook that cannot be appended to is refused with the reason, and stays as it is."""

import errno
import os
import random
import subprocess

import pytest

from saved_workbooks import (
    BOOK,
    BOTH,
    COLUMNS,
    JANUARY,
    LOG,
    add_table,
    append,
    parts,
    refused,
    repack,
    respell,
    saved,
    values,
    write_one_row,
)
from savflow.core.diagnostics import SavflowError
from support import SAVFLOW


def total_above_a_row(book, log):
    log.write_row("A4", ["Total", "=SUM(B2:B3)"])
    log.write_row("A5", ["Budget", 200])


def table_over_a_note(book, log):
    add_table(log, "A1:C3", {"header": "Note"})
    log.write("C5", "mine")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda book, log: log.write_row("A4", ["Total", "=SUM(B2:B3)"]), "B4 has a total or formula"),
        (lambda book, log: log.write("B9", "=B2+B3"), "B9 has a total or formula"),
        (total_above_a_row, "B4 has a total or formula"),
        (lambda book, log: log.write_column("A6", ["Prepared by", "Ann"]), "row 6 looks like a note"),
        (lambda book, log: log.merge_range("B5:C5", ""), "merged cells B5:C5"),
        (lambda book, log: add_table(log, "A1:B4", total_row=True), "has a total row"),
        (lambda book, log: add_table(log, "A1:B2"), "ends in row 2"),
        (lambda book, log: add_table(log, "A8:B9"), "A8:B9 is in the way"),
        (table_over_a_note, "would grow over C5"),
        (lambda book, log: log.protect(), "Unprotect Sheet"),
        (lambda book, log: log.write("B1", "Net"), "append-columns"),
        (lambda book, log: log.write("A1048576", 1), "needs 1,048,578 rows"),
    ],
)
def test_what_is_in_the_way_is_named_and_nothing_is_lost(project, edit, reason):
    saved(project, edit)
    assert reason in refused(project)


def test_a_pivot_table_under_the_rows_is_refused(project):
    saved(project)
    link = '<Relationship Id="p" Type="http://example.invalid/pivotTable" Target="../pivot.xml"/>'
    pivot = '<pivotTableDefinition><location ref="B9:C12"/></pivotTableDefinition>'
    links = f"<Relationships>{link}</Relationships>"
    repack(project, {"xl/worksheets/_rels/sheet1.xml.rels": links, "xl/pivot.xml": pivot})
    assert "pivot table in B9:C12" in refused(project)


def test_rows_that_were_moved_aside_are_not_started_again(project):
    saved(project, rows=[[None, None, *row] for row in JANUARY])
    assert "does not start in A1" in refused(project)


def test_a_chart_with_the_tabs_name_is_refused(project):
    def edit(book, log):
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Log!$B$2:$B$9"})
        book.add_chartsheet("Trend").set_chart(chart)

    saved(project, edit)
    assert "is a chart" in refused(project, keys="tab: Trend")
    append(project)
    assert values(project) == BOTH


@pytest.mark.parametrize(
    ("lock", "reason"),
    [
        (b'<workbookProtection lockStructure="1"/>', "cannot be added"),
        (b'<fileSharing reservationPassword="CC3D"/>', "password to modify"),
    ],
)
def test_a_locked_workbook_is_refused(project, lock, reason):
    saved(project)
    respell(project, "xl/workbook.xml", b"(?=<bookViews>)", lock)
    assert reason in refused(project, keys="tab: New")


@pytest.mark.parametrize(
    "damage",
    [
        lambda project: project.write(BOOK, b"Id,Amount\n1,100\n"),
        lambda project: project.write(BOOK, (project.root / BOOK).read_bytes()[:2000]),
        lambda project: repack(project, {"_rels/.rels": None}),
        lambda project: repack(project, {LOG: None}),
        lambda project: repack(project, {LOG: parts(project)[LOG][:-60]}),
        lambda project: respell(project, LOG, b'<row r="3"', b'<row r="2"'),
        lambda project: respell(project, LOG, b"<worksheet", b"<!DOCTYPE worksheet><worksheet"),
        lambda project: repack(project, {"xl/sharedStrings.xml": b"<sst/>"}),
    ],
)
def test_a_file_that_is_no_sound_workbook_is_refused(project, damage, tmp_path):
    saved(project)
    damage(project)
    assert "is not a workbook" in refused(project)
    with pytest.raises(SavflowError, match="damaged, or is not a workbook"):
        write_one_row(project.root / BOOK, tmp_path / "scratch")


def test_an_encrypted_workbook_is_refused(project, tmp_path):
    project.write(BOOK, bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    assert "log.xlsx" in refused(project)
    with pytest.raises(SavflowError, match="encrypted"):
        write_one_row(project.root / BOOK, tmp_path / "scratch")


@pytest.mark.parametrize("full", ["rows", "package"])
def test_a_full_disk_is_a_file_system_error_and_nothing_else(project, full):
    resource = pytest.importorskip("resource")
    saved(project)
    rows = [[number, 1] for number in range(10_000 if full == "rows" else 1)]
    if full == "package":
        repack(project, {"xl/media/image1.png": random.Random(0).randbytes(400_000)})
    before = (project.root / BOOK).read_bytes()
    project.source("s", COLUMNS, rows)
    project.node("destination.log", "input: source.s\nfile: log.xlsx\ntab: Log\nappend: true")
    result = subprocess.run(
        [*SAVFLOW, "run", "--out", "close"],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )
    assert result.returncode == 1
    assert "error[file-system]" in result.stdout
    assert os.strerror(errno.EFBIG) in result.stdout
    assert "Traceback" not in result.stdout
    assert (project.root / BOOK).read_bytes() == before
