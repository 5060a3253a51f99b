"""A workbook as a user saved it, a run that appends to it, and ways to look inside."""

import io
import re
import zipfile
from contextlib import closing

import openpyxl
import xlsxwriter

from savflow.core.columns import DATE, INTEGER
from savflow.engine.database import Database
from savflow.engine.writing.partitions import partitions_of
from savflow.engine.writing.workbooks import write_workbook
from savflow.steps.destination import Destination, FileOptions, Naming
from savflow.steps.support import query

BOOK = "close/log.xlsx"
LOG = "xl/worksheets/sheet1.xml"
COLUMNS = {"Id": "integer", "Amount": "number"}
JANUARY = [["Id", "Amount"], [1, 100], [2, 50]]
BOTH = [*JANUARY, [3, 7], [4, 8]]


def saved(project, edit=None, rows=JANUARY, **options):
    """A workbook as a spreadsheet program saves it: shared strings, and formulas with their results."""
    with xlsxwriter.Workbook(project.write(BOOK, b""), options) as book:
        log = book.add_worksheet("Log")
        for number, row in enumerate(rows):
            log.write_row(number, 0, row)
        if edit:
            edit(book, log)


def append(project, rows=([3, 7], [4, 8]), keys="tab: Log", columns=COLUMNS, code=0):
    project.source("s", columns, rows)
    project.node("destination.log", f"input: source.s\nfile: log.xlsx\nappend: true\n{keys}")
    return project("run", "--out", "close", code=code)


def refused(project, **arguments):
    before = (project.root / BOOK).read_bytes()
    text = append(project, code=1, **arguments).text
    assert (project.root / BOOK).read_bytes() == before
    return " ".join(text.split())


def write_one_row(grown, scratch):
    """Calls the writer alone, without the checks that a run makes first."""
    table = query.SqlTable("t", (query.Field("Id", INTEGER, "a"), query.Field("Amount", DATE, "b")), ("n",))
    step = Destination("log", Naming("log"), layout=FileOptions(True, Naming("Log"), append=True))
    with closing(Database(scratch.parent)) as database:
        database.connection.execute("CREATE TABLE t AS SELECT 3 AS a, DATE '2025-01-31' AS b, 0 AS n")
        write_workbook(list(partitions_of(step, table, database)), database, grown, scratch)


def opened(project, **options):
    return openpyxl.load_workbook(project.root / BOOK, **options)


def values(project, tab="Log", **options):
    return [list(row) for row in opened(project, **options)[tab].values]


def parts(project):
    with zipfile.ZipFile(project.root / BOOK) as book:
        return {name: book.read(name) for name in book.namelist()}


def repack(project, changed):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        for name, content in (parts(project) | changed).items():
            if content is not None:
                book.writestr(name, content)
    project.write(BOOK, file.getvalue())


def respell(project, part, pattern, replacement):
    content, count = re.subn(pattern, replacement, parts(project)[part])
    assert count
    repack(project, {part: content})


def add_table(log, cells="A1:B3", *extra, **options):
    log.add_table(
        cells, {"name": "Entries", "columns": [{"header": "Id"}, {"header": "Amount"}, *extra]} | options
    )
