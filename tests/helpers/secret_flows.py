"""Exports with made-up credentials in them, and a search for those in all that savflow writes."""

import json
import zlib

from savant_files import Flow, edits, formula, workbook
from support import Folder, savflow

TOKEN, OTHER_TOKEN = "Zq7madeUp41Xw9", "Hn3rotated88Kd2"
GITHUB = "ghp_" + "Ab1" * 12
NAME = "SAVFLOW_SECRET_RATES_AUTHORIZATION"


def request(url="https://api.example.invalid/rates", **more):
    settings = {"url": url, "method": "GET", "resultFormat": "JSON"} | more
    return {"serviceType": "APIService", "apiServiceConfig": settings}


def bearer(token=TOKEN):
    return [
        {"key": "Accept", "value": "application/json"},
        {"key": "Authorization", "value": f"Bearer {token}"},
    ]


def calling(config=None, title="Rates"):
    flow = Flow()
    flow.source("Orders")
    flow.add("apiService", title, config or request(headers=bearer()), "Orders Columns")
    flow.output("Report", title)
    return flow


def computing(expression):
    flow = Flow()
    flow.source("Orders", {"Id": "string"})
    flow.add("edit", "Signed", edits(formula("Text", expression, "string")), "Orders Columns")
    flow.output("Report", "Signed")
    return flow


def delivering(link):
    flow = Flow()
    flow.source("Orders")
    flow.add("destination", "Book", workbook(folderLink=link), "Orders Columns")
    return flow


def imported(flow, tmp_path):
    """The new project, and what the command said."""
    said = savflow("import", flow.save(tmp_path / "export.json"), tmp_path / "project", cwd=tmp_path)
    return Folder(tmp_path / "project"), said.text


def exported(project, *replacements):
    """The project's build as it comes back from Savant, with some text replaced."""
    text = json.dumps(project.built())
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return Flow(json.loads(text)).renewed().save(project.root.parent / "canvas.json")


def holders(project, text):
    """The files that have a text in them, snapshots unpacked."""

    def readable(content):
        packed = content.startswith(b"savflow snapshot ")
        return zlib.decompress(content.partition(b"\n")[2]) if packed else content

    return sorted(path for path, content in project.contents().items() if text.encode() in readable(content))
