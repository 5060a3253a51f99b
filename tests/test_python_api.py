"""docs/reference/python-api.md covers all of `Project`, and its example runs."""

import inspect
import re

from savflow import Project
from support import REPOSITORY

PAGE = (REPOSITORY / "docs/reference/python-api.md").read_text(encoding="utf-8")


def test_every_public_member_is_documented_with_its_arguments():
    documented = dict(re.findall(r"`(?:Project\.)?(\w+)\(([\w*, ]*)\)`", PAGE))
    for name, member in inspect.getmembers(Project):
        if name.startswith("_"):
            continue
        assert inspect.getdoc(member), f"`{name}` has no docstring"
        if not callable(member):
            assert f"`{name}`" in PAGE
            continue
        arguments = [argument for argument in inspect.signature(member).parameters if argument != "self"]
        assert name in documented, f"add `{name}` to docs/reference/python-api.md"
        assert re.findall(r"\w+", documented.pop(name)) == arguments, (
            f"correct `{name}` in docs/reference/python-api.md"
        )
    assert documented == {}


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    assert names["report"].ok and len(names["top"].rows) == 3
    assert capsys.readouterr().out.strip().endswith("workflow.json")
