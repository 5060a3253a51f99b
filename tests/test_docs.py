"""The docs are true: their commands run, their links lead somewhere, and generated pages are current."""

import re
import runpy
import shlex

import pytest

from support import REPOSITORY, Folder

PAGES = sorted([*REPOSITORY.glob("*.md"), *(REPOSITORY / "docs").rglob("*.md")])


def follow(page, folder):
    """Runs a page's console blocks, and writes each YAML block whose first line names a file."""
    for language, block in re.findall(
        r"^```(console|yaml)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        if named := re.match(r"# (\S+\.yml)( \(one line\))?\n", block):
            body = block[named.end() :]
            if named[2]:
                body = re.sub(f"{body.partition(':')[0]}:.*\n", body, folder.read(named[1]))
            folder.write(named[1], block.encode() if not named[2] else body.encode())
        for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:] if language == "console" else ():
            command, *shown = session.splitlines()
            program, *arguments = shlex.split(command, comments=True)
            if program == "cd":
                folder = Folder(folder.root / arguments[0])
            elif program == "git":
                folder.git(*arguments)
            else:
                assert program == "savflow"
                printed = folder(*arguments, code=int("= help:" in session)).text
                assert [line for line in shown if line not in printed] == [], printed
    return folder


def test_the_tutorial_works_and_its_drafts_are_those_in_the_repository(tmp_path):
    project = follow(REPOSITORY / "docs/tutorial.md", Folder(tmp_path))
    drafts = sorted((REPOSITORY / ".seeknal/drafts").iterdir())
    assert len(drafts) == 3
    for draft in drafts:
        _, kind, name = draft.name.split("_", 2)
        assert project.read(f"seeknal/{kind}s/{name}").partition("\n")[2] == draft.read_text()


def test_the_readme_works(tmp_path):
    assert (follow(REPOSITORY / "README.md", Folder(tmp_path)).root / "target/dev/workflow.json").exists()


def test_the_month_end_page_works_and_its_workflow_gives_the_same_rows_imported_again(tmp_path):
    project = follow(REPOSITORY / "docs/month-end.md", Folder(tmp_path))
    project("import", "target/dev/workflow.json", tmp_path / "again")
    again = Folder(tmp_path / "again")
    again(
        "run",
        *(f"--source={name}={project.root}/data/samples/{name}.csv" for name in ("statement", "ledger")),
    )
    workbook = "target/dev/outputs/reconciliation.xlsx"
    assert tabs(again.root / workbook) == tabs(project.root / workbook)


def tabs(workbook):
    from openpyxl import load_workbook

    return {sheet.title: list(sheet.values) for sheet in load_workbook(workbook)}


def test_the_reference_is_current():
    for path, text in runpy.run_path(str(REPOSITORY / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    pages = [page.relative_to(REPOSITORY).as_posix() for page in (REPOSITORY / "docs").rglob("*.md")]
    assert [page for page in pages if f"({page})" not in readme] == []
