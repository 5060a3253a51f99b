"""No cell of a data file reaches git through a draft."""

import csv
import io
import json
import random

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from secret_flows import holders
from support import Folder, savflow


class Planted:
    """An awkward table in which every telling cell holds a marker."""

    def __init__(self, seed):
        self.chance, self.markers = random.Random(seed), []
        count = self.chance.randint(3, 8)
        makers = {
            "Card": lambda: self.digits(16),
            "Account": lambda: "00" + self.digits(7),
            "Payee": lambda: f" {self.word()} ",
            "Email": lambda: f"{self.word()}@example.invalid",
            "Posting Date": lambda: self.kept(
                f"19{self.chance.randint(31, 89)}0{self.chance.randint(1, 9)}17"
            ),
            "Salary": lambda: f"{self.digits(6)}.25",
        }
        names = ["Card", *self.chance.sample(list(makers)[1:], self.chance.randint(2, 5))]
        self.header = [*names, "Units"]
        self.rows = [[*(makers[name]() for name in names), "2"] for _ in range(count)]
        if "Salary" in names:
            self.chance.choice(self.rows)[names.index("Salary")] = f"Withheld for {self.word()}"

    def kept(self, marker):
        self.markers.append(marker)
        return marker

    def word(self):
        return self.kept("Q" + "".join(self.chance.choices("bcdfghjklmnpqrstvwxz", k=8)))

    def digits(self, count):
        return self.kept("".join(self.chance.choices("123456789", k=count)))

    def laid_out(self):
        """With titles, totals and footers, and sometimes no header."""
        pick, gap = self.chance.choice, [""] * (len(self.header) - 2)
        titles = pick([[], [[f"Statement of {self.word()}"], []], [["Holder:", self.word()], []]])
        total = [f"Total {pick([self.word(), self.digits(8)])}", *gap, str(2 * len(self.rows))]
        footer = pick([[], [total], [[f"Prepared by {self.word()}"]], [[*total[:-1], "1"]]])
        return [*titles, *pick([[self.header], [self.header], []]), *self.rows, *footer]

    def content(self, ending):
        records, content = [dict(zip(self.header, row, strict=True)) for row in self.rows], io.BytesIO()
        if ending == "csv":
            text = io.StringIO()
            csv.writer(text, delimiter=self.chance.choice(",;\t")).writerows(self.laid_out())
            return text.getvalue().encode()
        if ending == "xlsx":
            book = openpyxl.Workbook()
            for row in self.laid_out():
                book.active.append(row)
            book.create_sheet(self.word())
            book.save(content)
        elif ending == "parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), content)
        else:
            content.write(
                ("\n".join(map(json.dumps, records)) if ending == "jsonl" else json.dumps(records)).encode()
            )
        return content.getvalue()


@pytest.mark.parametrize("seed", range(5))
def test_no_planted_cell_reaches_a_draft_a_snapshot_a_commit_or_the_page(tmp_path, seed):
    savflow("init", "project", "--template", "empty", cwd=tmp_path)
    project, markers, said = Folder(tmp_path / "project"), [], ""
    for number, ending in enumerate(["csv"] * 4 + ["xlsx"] * 3 + ["json", "jsonl", "parquet"]):
        table = Planted(f"{seed} {number}")
        project.write(f"data/{number}.{ending}", table.content(ending))
        said += project("draft", "source", f"s{number}", "--from", f"data/{number}.{ending}").text
        markers += table.markers
    project("draft", "pivot", "p", "--input", "source.s9")
    project("apply", "--yes", "--commit")
    project("view", "--no-open")
    history = project.git("log", "-p")
    for folder in (".seeknal", "seeknal", "target"):
        written = Folder(project.root / folder)
        assert [marker for marker in markers if marker in history or holders(written, marker)] == []
    assert any(marker in said for marker in markers)


def test_the_comment_has_the_advice_and_the_row_and_the_notes_have_the_example(project):
    project.write("data/in.csv", "Account,V\n12,1\n0042,2\n")
    drafted = project("draft", "source", "s", "--from", "data/in.csv", "--format", "json").json
    advice = "`Account` stays text, which keeps leading zeros and long numbers whole."
    advice += " If they are numbers, declare `{type: integer}`. See row 3."
    assert f"# {advice}\n" in drafted["content"]
    assert drafted["notes"] == [f"{advice} It has `0042`."]


@pytest.mark.parametrize(
    "content",
    [
        "Jane Doe,jane@example.invalid\nJohn Roe,john@example.invalid\n",
        "Jane Doe,DE89370400440532013000\nJohn Roe,\n",
        "Jane Doe,EMP-0012\nJohn Roe,EMP-0013\n",
        "Jane Doe,Sales\nJohn Roe,Legal\nAl Poe,Sales\n",
        "Jane Doe,10.50,withheld,7.25\nJohn Roe,11.50,5,8.25\n",
        "Jane Doe,1200.50\n",
    ],
)
def test_a_first_row_that_is_like_the_others_gives_no_names(project, content):
    project.write("data/in.csv", content)
    assert (
        "Jane"
        not in project("draft", "source", "s", "--from", "data/in.csv", "--format", "json").json["content"]
    )
    project("apply", "--yes")
    assert len(project.rows("s")) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        "Name,Team\nJane,Sales\nJohn,Sales\n",
        "Item,Total,V\na,Total,1\n",
        "Plan,FY2025\nA,FY2024\n",
        "Name,Team\n",
    ],
)
def test_a_header_above_text_stays_a_header(project, content):
    project.write("data/in.csv", content)
    project("draft", "source", "s", "--from", "data/in.csv")
    assert "header: false" not in project.read(".seeknal/drafts/draft_source_s.yml")
