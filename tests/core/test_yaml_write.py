import random

from ruamel.yaml import YAML

from savflow.core.diagnostics import Report
from savflow.core.yaml_read import read_yaml
from savflow.core.yaml_write import block, inline

PIECES = [
    *"ab ,:#-{}[]'\"`@*&!|>%?\\\n\t",
    "NO",
    "on",
    "0123",
    "1.10",
    "2024-01-01",
    "null",
    "~",
    "é",
    "\x1b",
    "\u2028",
]


def test_any_text_reads_back_the_same_here_and_in_an_older_yaml_reader():
    generator = random.Random(3)
    older = YAML(typ="safe", pure=True)
    older.version = (1, 1)
    for _ in range(400):
        text = "".join(generator.choices(PIECES, k=generator.randint(1, 4)))
        document = {"one": text, "list": [text, "x"], "nested": {text: {"key": text}}}
        for written in (
            block(document),
            f"one: {inline(text)}\nlist: {inline([text, 'x'])}\nnested: {inline(document['nested'])}\n",
        ):
            report = Report()
            assert read_yaml(written, report) == document, written
            assert report.findings == []
            assert older.load(written) == document, written
