import pytest

from support import Folder


@pytest.mark.parametrize(
    ("template", "source"),
    [("reconciliation", "statement"), ("reconciliation", "ledger"), ("sales", "orders")],
)
def test_a_main_input_with_no_rows_fails_the_run_and_says_so(tmp_path, template, source):
    project = Folder(tmp_path)
    project("init", "--template", template)
    project.write("data/empty.csv", project.read(f"data/samples/{source}.csv").splitlines()[0] + "\n")
    failed = project("run", "--source", f"{source}=data/empty.csv", code=1)
    assert f"The {source}" in failed.out
    assert "is empty" in failed.out
    assert [file.name for file in (tmp_path / "target/dev/outputs").glob("re*")] == []


def test_a_month_with_no_returns_is_reported(tmp_path):
    project = Folder(tmp_path)
    project("init")
    project.write("data/empty.csv", "Order ID,Reason\n")
    project("run", "--source", "returns=data/empty.csv")
    assert "EAST" in project.read("target/dev/outputs/report.csv")


@pytest.mark.parametrize("template", ["sales", "probe"])
def test_a_template_builds_and_passes_its_case(template, tmp_path):
    project = Folder(tmp_path)
    project("init", "--template", template)
    project("build")
    project("test")
