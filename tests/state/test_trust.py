"""State that came with a clone changes no result, and no link in it leads a write elsewhere."""

import json
import os
import pickle
import shutil
import zlib
from hashlib import sha256

import pytest

from kills import killed_at
from runs import OUTPUTS, lines, sales
from savflow.compiler.cache import _purpose, load_compiler
from savflow.state.manifest import manifest_content, read_manifest
from savflow.state.run_state import RunState
from savflow.state.signing import signed
from savflow.state.snapshots import Snapshots
from support import Folder, files_in

pytestmark = pytest.mark.skipif(os.name != "posix", reason="makes links")


@pytest.fixture
def as_user(monkeypatch, tmp_path):
    return lambda name: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / f"home of {name}"))


@pytest.fixture
def shop(project):
    sales(project).commit()
    return project


def test_a_compiler_cache_from_someone_else_is_never_unpickled(shop, as_user, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    expected = shop.built()
    as_user("mallory")
    shop.write("target/cache/compiler", signed(_purpose(), pickle.dumps(Payload())))
    load_compiler(shop.root)
    assert (tmp_path / "ran").exists()  # so it is a cache that its own author's savflow accepts
    (tmp_path / "ran").rmdir()
    as_user("victim")
    assert shop.built() == expected
    assert not (tmp_path / "ran").exists()


def test_stored_results_from_someone_else_are_not_used(shop, as_user):
    as_user("mallory")
    shop("run")
    for record in files_in(shop.root / "target/cache/results", "*.json"):
        content = json.loads(record.read_bytes().partition(b"\n")[2]) | {"row_count": 77}
        record.write_bytes(signed(f"result {record.name}", json.dumps(content).encode()))
    assert "77" in shop("run").out
    as_user("victim")
    assert "77" not in shop("run").out


def test_a_run_state_from_someone_else_cannot_vouch_for_a_wrong_output(shop, as_user):
    as_user("mallory")
    shop("run")
    wrong = shop.write(f"{OUTPUTS}/report.csv", "Total\n1\n")
    state = RunState(shop.root / "target/dev")
    name = f"{OUTPUTS}/report.csv"
    state.outputs[name]["files"][name]["sha256"] = sha256(wrong.read_bytes()).hexdigest()
    state.save()
    shop("run")
    assert lines(shop) == ["1"]
    as_user("victim")
    shop("run")
    assert lines(shop) == ["550"]


def journal_that_restores(shop, path, name="journal"):
    """One that would put a script at `path`, signed by the current user."""
    script = shop.write(".seeknal/state/x/0.old", "#!/bin/sh\n")
    entry = [path, sha256(script.read_bytes()).hexdigest(), None, ".seeknal/state/x/0", None]
    shop.write(f".seeknal/state/{name}.json", signed("journal", json.dumps([entry]).encode()))


@pytest.mark.parametrize("name", ["journal", "run-journal"])
def test_a_journal_from_someone_else_is_reported_and_not_replayed(shop, as_user, name):
    as_user("mallory")
    journal_that_restores(shop, "planted", name)
    as_user("victim")
    assert "untrusted-journal" in shop("check", code=1).text
    assert not (shop.root / "planted").exists()
    as_user("mallory")
    shop("check")
    assert (shop.root / "planted").exists()


@pytest.mark.parametrize("path", [".git/hooks/post-checkout", ".GIT/hooks/x", "../planted", "link/planted"])
def test_even_our_own_journal_cannot_leave_the_project(shop, tmp_path, path):
    (shop.root / "link").symlink_to(tmp_path)
    journal_that_restores(shop, path)
    cause = "is a link" if path.startswith("link") else "outside the project or in `.git`"
    assert cause in shop("check", code=1).text
    assert not (shop.root / path).exists()


def test_our_own_journal_does_not_restore_a_copy_that_was_swapped_for_another(shop):
    journal_that_restores(shop, "planted")
    shop.write(".seeknal/state/x/0.old", "something else")
    shop("check")
    assert not (shop.root / "planted").exists()


def test_the_first_releases_journal_is_reported(shop):
    shop.write(".seeknal/state/journal.json", '[{"path": "savflow.yml", "old": null, "new": null}]')
    assert "untrusted-journal" in shop("check", code=1).text


def test_a_list_of_leftovers_from_someone_else_deletes_nothing(shop, as_user):
    as_user("mallory")
    shop.write(".seeknal/state/run-journal.staging", signed("journal", b'["data"]'))
    as_user("victim")
    shop("check")
    assert (shop.root / "data/orders.csv").exists()


def test_a_project_that_was_moved_after_a_killed_rename_is_recovered(shop, tmp_path):
    before = {path: content for path, content in shop.contents().items() if path.startswith("seeknal/")}
    with killed_at(lambda target: target.endswith("total.yml")):
        shop("mv", "large", "big")
    moved = Folder(shop.root.rename(tmp_path / "moved"))
    assert (moved.root / ".seeknal/state/journal.json").exists()
    moved("check")
    assert {
        path: content for path, content in moved.contents().items() if path.startswith("seeknal/")
    } == before


LINKS = [
    "target",
    "target/cache",
    "target/cache/results",
    "target/cache/work",
    "target/dev",
    "target/dev/outputs",
    "target/dev/outputs/sub",
    "target/dev/upload",
    "target/intermediate",
    ".seeknal",
    ".seeknal/drafts",
    ".seeknal/schemas",
    ".seeknal/state",
    ".seeknal/state/staging",
    ".seeknal/state/snapshots",
    ".seeknal/state/bases",
    ".seeknal/state/origins",
    ".seeknal/state/appended",
    ".seeknal/state/replaced",
    "seeknal/samples",
    "close/sub",
]
FILE_LINKS = [
    "target/cache/compiler",
    "target/dev/run_state.json",
    "target/dev/workflow.json",
    "target/dev/view.html",
    "target/dev/outputs/manifest.json",
    "target/dev/outputs/sub/log.csv",
    "target/dev/outputs/sub/.log.csv.batches",
    ".seeknal/state/lock",
    ".seeknal/state/run.lock",
    ".seeknal/state/journal.staging",
    ".seeknal/state/run-journal.staging",
    "close/report.csv",
    "close/.gitignore",
]
COMMANDS = (
    "check; build; view; run; run --param least=1 --out close --force; run --out close --force; "
    "inspect total; draft sample top --input orders; edit large; apply --yes; mv total sum; restore built"
)


@pytest.mark.parametrize("link", LINKS + FILE_LINKS)
def test_no_command_writes_through_a_link(shop, tmp_path, link):
    shop.write(".vscode/settings.json", "{}")
    shop.write("data/orders.csv", "Id;Amount\n1;5\n2;500\n")
    shop.node("destination.log", "input: source.orders\nsubfolder: sub\nappend: true")
    outside = Folder(tmp_path / "outside")
    for name in ("old.csv", "0.old", "draft_sample_top.yml.txt", "old/file"):
        os.utime(outside.write(name, "Id,Amount\n9,9\n").parent, (0, 0))
    (shop.root / link).parent.mkdir(parents=True, exist_ok=True)
    (shop.root / link).symlink_to(outside.root if link in LINKS else outside.root / "old.csv")
    before = outside.contents()
    for command in COMMANDS.split("; "):
        result = shop(*command.split(), code=None)
        assert result.code == 0 or "error[" in result.text
        assert outside.contents() == before, command


def test_out_may_be_a_link_but_not_into_git(shop, tmp_path):
    (tmp_path / "share").mkdir()
    (shop.root / "close").symlink_to(tmp_path / "share")
    shop("run", "--out", "close")
    assert (tmp_path / "share/report.csv").exists()
    (shop.root / "hooks").symlink_to(".git/hooks")
    assert "unsafe-path" in shop("run", "--out", "hooks", code=1).text
    assert not (shop.root / ".git/hooks/report.csv").exists()


def test_a_manifest_cannot_have_a_file_outside_its_folder_removed(shop):
    sha = sha256((shop.root / "savflow.yml").read_bytes()).hexdigest()
    shop.write(f"{OUTPUTS}/x", "")
    (shop.root / OUTPUTS / "up").symlink_to(shop.root)
    paths = ["../../../savflow.yml", "up/savflow.yml", str(shop.root / "savflow.yml")]
    outputs = [{"path": path, "nodes": ["destination.gone"], "sha256": sha} for path in paths]
    shop.write(f"{OUTPUTS}/manifest.json", json.dumps({"savflow": "0.1.0", "outputs": outputs}))
    assert shop("run", "--format", "json").json["removed"] == []
    assert (shop.root / "savflow.yml").exists()


def test_a_manifest_from_someone_else_is_not_left_standing_by_a_run_of_some_nodes(shop, as_user):
    shop("run")
    manifest = read_manifest(shop.root / OUTPUTS)
    forged = manifest_content(manifest.record | {"row_counts": {"source.orders": 77}}, manifest.files)
    shop.write(f"{OUTPUTS}/manifest.json", forged)
    shop("run", "--nodes", "report")
    assert read_manifest(shop.root / OUTPUTS).record["row_counts"]["source.orders"] == 3


def test_a_snapshot_must_hold_the_files_that_its_id_names(shop):
    shop("build")
    shop.node("filter.large", "input: source.orders\nwhere: Amount > 20")
    shop("build")
    newest = next(iter(Snapshots(shop.root)))
    first_line, _, body = (shop.root / newest.file).read_bytes().partition(b"\n")
    shop.write(
        newest.file, first_line + b"\n" + zlib.compress(zlib.decompress(body).replace(b"> 20", b"> 99"))
    )
    for command in (["restore", newest.id], ["diff", "built"]):
        assert "damaged-snapshot" in shop(*command, code=1).text
    shop("rm", "report")  # what it replaces is not taken to be in that snapshot already
    shop("restore", newest.id)
    assert "> 20" in shop.read("seeknal/filters/large.yml")


def test_a_folder_that_poses_as_a_bare_repository_is_not_taken_for_one(shop, tmp_path):
    inner = Folder(shop.root / "inner")
    shutil.copytree(shop.root / ".git", inner.root)
    shutil.copytree(shop.root / "seeknal", inner.root / "seeknal")
    shutil.copytree(shop.root / "data", inner.root / "data")
    shutil.copy(shop.root / "savflow.yml", inner.root)
    marker = tmp_path / "ran"
    inner.write(
        "config", f'[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = "touch {marker}; false"\n'
    )
    inner("run")
    inner.write(".env", "SAVFLOW_SECRET_X=1\n")
    inner.node("api.a", "input: source.orders\nurl: https://example.invalid/${SAVFLOW_SECRET_X}")
    inner.node("destination.a", "input: api.a")
    inner("build", code=None)
    assert "bare repository" in inner("diff", "main", code=1).text
    assert not marker.exists()


def test_the_key_is_private_and_a_home_that_cannot_hold_it_only_costs_the_cache(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    shop("run")
    assert (tmp_path / "home/savflow/key").stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home/savflow/key/not a folder"))
    shop("run", "--param", "least=100")
    assert lines(shop) == ["500"]
