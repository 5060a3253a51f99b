import os
import shlex
import subprocess

from ruamel.yaml import YAML

from support import REPOSITORY, SAVFLOW, Folder


def test_the_example_describes_only_the_pull_requests_own_change(tmp_path):
    origin = Folder(tmp_path / "origin")
    Folder(tmp_path)("init", "origin")
    origin.commit()
    origin.git("branch", "-M", "main")
    origin.git("branch", "request")
    for branch, name in (("request", "mine"), ("request", "mine_too"), ("main", "someone_elses")):
        origin.git("checkout", "-q", branch)
        origin.node(f"sample.{name}", "input: source.orders\nrows: 1")
        origin.commit()
    origin.git("checkout", "-q", "-b", "merge")
    origin.git("merge", "-q", "--no-ff", "request", "-m", "Merge")

    example = YAML(typ="safe").load((REPOSITORY / "docs/examples/github-actions.yml").read_text())
    checkout, *_, describe = example["jobs"]["savflow"]["steps"]
    origin.git("clone", "-q", f"--depth={checkout['with']['fetch-depth']}", origin.root.as_uri(), "../clone")
    script = f'savflow() {{ {shlex.join(SAVFLOW)} "$@"; }}\n{describe["run"]}'
    summary = tmp_path / "summary.md"
    variables = os.environ | {"GITHUB_STEP_SUMMARY": str(summary)}
    subprocess.run(["sh", "-c", script], cwd=tmp_path / "clone", env=variables, check=True)

    described = summary.read_text()
    assert "`sample.mine`" in described
    assert "`sample.mine_too`" in described
    assert "someone_elses" not in described
    assert describe["run"].partition(" >>")[0] in (REPOSITORY / "docs/reference/ci.md").read_text()


def test_the_commands_of_the_actions_example_and_the_hooks_work(tmp_path):
    repository = Folder(tmp_path)
    repository.write("README.md", "Workflows")
    repository.commit()
    repository("init", "sales", "--template", "sales")
    repository.commit()
    steps = YAML().load(REPOSITORY / "docs/examples/github-actions.yml")["jobs"]["savflow"]["steps"]
    lines = [step.get("run", "") for step in steps]
    lines += [hook["entry"] for hook in YAML().load(REPOSITORY / ".pre-commit-hooks.yaml")]
    commands = [shlex.split(line.partition(">>")[0].replace("$BASE", "HEAD~")) for line in lines]
    shown = {words[1]: repository(*words[1:]).out for words in commands if words[:1] == ["savflow"]}
    assert shown.keys() == {"check", "test", "diff"}
    assert "`destination.report` added" in shown["diff"]
    assert 'tests="1"' in repository.read("savflow-tests.xml")
