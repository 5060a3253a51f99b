import random
from collections import Counter
from datetime import date

import openpyxl
import pytest

COLUMNS = {"Id": "string", "Day": "date", "Net": "number"}
ROWS = [["01", "2025-01-31", 1234.5], ["02", "2025-02-01", -5], ["03", "", 12345678.9]]


@pytest.fixture
def shop(project):
    project.source("orders", COLUMNS, ROWS)
    project.node("transform.priced", "input: source.orders\nedits: [{replace: Net, formula: Net * 1}]")
    project.node("filter.kept", "input: transform.priced\nwhere: Net < 1000000")
    project.node("destination.report", "input: filter.kept\nfile: report.csv")
    project.node("destination.everything", "input: source.orders\nfile: all.csv")
    project.commit()
    return project


def change(shop):
    formula = "Net + IF(Id = '01', 0.01, 0)"
    shop.node("transform.priced", f'input: source.orders\nedits:\n  - replace: Net\n    formula: "{formula}"')
    shop.node("filter.kept", "input: transform.priced\nwhere: Net > 0")


def outputs(project, *options, code=0):
    data = project("diff", "--data", "--format", "json", *options, code=code).json["data"]
    return {output["node"]: output for output in data}


def counts(output):
    return output["added"], output["removed"], output["changed"]


def test_only_outputs_that_can_differ_are_compared_by_key(shop, engine):
    change(shop)
    [(node, report)] = outputs(shop, "--key", "id", "--engine", engine).items()
    assert (node, counts(report), report["key"]) == ("destination.report", (1, 1, 1), ["Id"])
    assert report["examples"] == {
        "added": [{"Id": "03", "Day": None, "Net": 12345678.9}],
        "removed": [{"Id": "02", "Day": "2025-02-01", "Net": -5}],
        "changed": [{"key": {"Id": "01"}, "old": {"Net": 1234.5}, "new": {"Net": 1234.51}}],
    }
    assert report["totals"] == [
        {"column": "Net", "old": 1229.5, "new": 12346913.41, "difference": 12345683.91}
    ]
    assert not (shop.root / "target/dev").exists()


def test_text_and_markdown_show_the_changed_values(shop):
    change(shop)
    for format in ("text", "markdown"):
        shown = shop("diff", "--data", "--key", "Id", "--format", format).out
        assert "1 row removed, 1 row added, 1 row changed" in shown
        assert "Id = 01:  Net: 1234.5 -> 1234.51" in shown


def test_a_key_that_is_not_unique_is_said_and_whole_rows_are_compared(shop):
    shop.source("orders", COLUMNS, [*ROWS, ROWS[0]])
    change(shop)
    assert "The key is not unique: 2 rows have Id = 01" in shop("diff", "--data", "--key", "Id").out
    assert counts(outputs(shop, "--key", "Id")["destination.report"]) == (3, 3, 0)
    assert "did you mean `Day`" in shop("diff", "--data", "--key", "Days", code=1).err


def test_the_exit_code_follows_the_rows_and_not_the_definition(shop):
    shop.node(
        "transform.priced", "input: source.orders\nedits: [{replace: Net, formula: Net / 7 * 0.7 * 10}]"
    )
    assert outputs(shop, "--exit-code")["destination.report"]["status"] == "same"
    shop.node("destination.report", "input: filter.kept\nfile: report.csv\nsort: [Net]")
    assert outputs(shop, "--exit-code", code=1)["destination.report"]["reordered"]


def test_added_removed_and_renamed_outputs_and_columns_are_told_apart(shop):
    shop("mv", "report", "summary")
    shop("rm", "everything", "--yes")
    shop.node("transform.priced", "input: source.orders\nedits: [{add: One, value: 1}]\ndrop: [Day]")
    shop.node("destination.rest", "input: filter.kept.false\nfile: rest.csv")
    found = outputs(shop, "HEAD")
    assert {node: (output["status"], *counts(output)) for node, output in found.items()} == {
        "destination.summary": ("different", 0, 0, 0),
        "destination.rest": ("added", 1, 0, 0),
        "destination.everything": ("removed", 0, 3, 0),
    }
    columns = found["destination.summary"]["columns"]
    assert [columns[side][0]["name"] for side in ("added", "removed")] == ["One", "Day"]


def test_a_side_without_its_file_reads_the_one_that_the_source_has_now(shop):
    shop("build", "--out", "export.json")
    (shop.root / "data/orders.csv").rename(shop.root / "data/march.csv")
    shop.write(
        "seeknal/sources/orders.yml",
        shop.read("seeknal/sources/orders.yml").replace("orders.csv", "march.csv"),
    )
    change(shop)
    for side in ("HEAD", "export.json"):
        assert counts(outputs(shop, side, "--key", "Id")["destination.report"]) == (1, 1, 1)


def test_a_side_that_cannot_run_is_named_and_fails_the_command(shop):
    shop.node("filter.kept", "input: transform.priced\nwhere: Nett > 0")
    [error] = outputs(shop, code=1)["destination.report"]["diagnostics"]
    assert error["message"].startswith("the new side: ")


def test_data_options_are_refused_without_data(shop):
    shop("diff", "--key", "Id", code=2)
    shop("diff", "HEAD", "--against", "all.csv", code=2)


@pytest.mark.parametrize(
    "rows",
    [
        "03,,1.23456789E7\r\n02,2025-02-01T00:00:00.000Z,-5.0\r\n01,2025-01-31T00:00:00.000Z,1234.50\r\n",
        '01,01/31/2025,"$1,234.50"\n02,02/01/2025,($5.00)\n03,,"$12,345,678.90"\n',
        "01,45688,1234.5\n02,45689,-5\n03,,12345678.9\n",
    ],
)
def test_a_file_from_savant_may_print_numbers_and_dates_its_own_way(shop, rows):
    shop.write("all.csv", ("Id,Day,Net\n" + rows).encode())
    assert "the same 3 rows" in shop("diff", "--data", "--against", "all.csv", "--exit-code").out


def test_dates_that_could_be_read_two_ways_are_not_guessed(shop):
    shop.write("all.csv", "Id,Day,Net\n02,02/01/2025,-5\n")
    assert "could be written as" in shop("diff", "--data", "--against", "all.csv", code=1).err


def test_a_workbook_is_compared_with_the_output_that_is_named(shop):
    book = openpyxl.Workbook()
    for row in (list(COLUMNS), ["01", date(2025, 1, 31), 1234.49], ["09", None, 1]):
        book.active.append(row)
    book.save(shop.root / "download.xlsx")
    assert "--node" in shop("diff", "--data", "--against", "download.xlsx", code=1).err
    options = ("--against", "download.xlsx", "--node", "report", "--key", "Id", "--exit-code")
    assert counts(outputs(shop, *options, code=1)["destination.report"]) == (1, 1, 1)


@pytest.mark.parametrize("seed", range(4))
def test_whole_rows_are_counted_as_in_exact_arithmetic_whatever_the_noise(project, seed):
    chance = random.Random(seed)
    # Halfway between two of the values that numbers are snapped to, noise falls on either side.
    amounts = [0.0000000005, 12345.678901235, *(chance.randrange(10**size) / 100 for size in range(1, 15))]
    old = [
        (chance.choice(["a", "b", ""]), chance.choice(amounts), chance.choice([0.1, 0.3])) for _ in range(300)
    ]
    new = [(key, amount + 0.01 * (chance.random() < 0.03 * seed), rate) for key, amount, rate in old]
    new = chance.sample(new, len(new) - seed)
    noisy = (
        f"{key},{amount * (1 + chance.uniform(-1, 1) * 4e-16)!r},{rate * 3 / 3!r}\n"
        for key, amount, rate in new
    )
    project.source("rows", {"Key": "string", "Amount": "number", "Rate": "number"}, old)
    project.write("theirs.csv", "Key,Amount,Rate\n" + "".join(noisy))
    before, after = Counter(old), Counter(new)
    [found] = outputs(project, "--against", "theirs.csv").values()
    assert counts(found) == ((after - before).total(), (before - after).total(), 0)


@pytest.mark.parametrize(
    "layout",
    [
        "file: out.csv\nheader: false\ndelimiter: ';'",
        "file: out.csv\nsort: [Day: desc]\ndecimals: {Net: 0}",
        "file: out.xlsx\ntab: Lines\nstart_cell: C4",
        "file: out.xlsx\ntab: '{Id}'\nsort: [Net]",
    ],
)
def test_an_output_is_the_same_as_the_file_that_a_run_writes_for_it(shop, layout):
    shop.node("destination.out", f"input: source.orders\n{layout}")
    shop("run")
    [file] = (shop.root / "target/dev/outputs").glob("out.*")
    assert outputs(shop, "--against", file, "--exit-code")["destination.out"]["new_rows"] == 3
