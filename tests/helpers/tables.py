"""Seeded rows with nulls, blanks, ties and non-ASCII text, and ways to look at what a node does to them."""

import io
import random

import openpyxl

COLUMNS = {"Id": "integer", "Team": "string", "Name": "string", "Amount": "number", "Day": "date"}


def seeded_source(project, name, seed, count=40):
    """Writes a source and gives its rows. It is read through a transform, since a CSV has no empty text."""
    pick = random.Random(seed).choice
    rows = [
        {
            "Id": number,
            "Team": pick(["a", "B", "Ünï", "", None]),
            "Name": pick(["x", "x_y", "xzy", "100%", "o'k", "金额", "", None]),
            "Amount": pick([None, 0.1, 0.2, -7.25, 5.0, 5.0, 1234567.89]),
            "Day": pick([None, "2025-01-31", "2025-03-14", "2025-03-15", "2024-12-31"]),
        }
        for number in range(count)
    ]
    project.source(name, COLUMNS, [["-" if value == "" else value for value in row.values()] for row in rows])
    blanks = (
        f"""{{replace: {text}, formula: 'REGEX_REPLACE({text}, "-", "")'}}""" for text in ("Team", "Name")
    )
    project.node(f"transform.{name}", f"input: source.{name}\nedits: [{', '.join(blanks)}]")
    return rows


def nulls_first(value):
    return value is not None, value


def groups_of(rows, column):
    groups = {}
    for row in sorted(rows, key=lambda row: nulls_first(row[column])):
        groups.setdefault(row[column], []).append(row)
    return groups


def values(project, node, *options):
    return [tuple(row.values()) for row in project.rows(node, *options)]


def config_of(project, title):
    """The config that a node builds into. Call `deliver` on it first."""
    return next(node["config"] for node in project.built()["nodes"] if node["name"] == title)


def deliver(project, reference):
    name = reference.replace(".", "_")
    project.node(f"destination.{name}", f"input: {reference}\nfile: {name}.csv")


def run_warnings(project, node, *options):
    found = project("run", "--nodes", node, "--format", "json", *options).json["diagnostics"]
    return [(warning["code"], warning["message"]) for warning in found if warning["node"] == node]


def findings(project, node, severity="error"):
    return [
        (found["code"], found["line"]) for found in project.diagnostics(severity) if found["node"] == node
    ]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()
