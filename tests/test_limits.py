"""Past each limit comes a clear refusal, within a cap on processor time and memory."""

import json
import subprocess

import pytest

from support import SAVFLOW

resource = pytest.importorskip("resource", reason="the caps need POSIX")

SOURCE = "kind: source\nname: a\ncolumns: {A: number}\n"
FILTER = "kind: filter\nname: f\ninput: source.a\n"


def doubling_blends():
    reads = ["source.a", *(f"blend.b{number}" for number in range(40))]
    return {
        f"seeknal/blends/b{number}.yml": (
            f"kind: blend\nname: b{number}\nleft: {read}\nright: {read}\njoin: left\non: [A]\n"
        )
        for number, read in enumerate(reads)
    }


TOO_MUCH = {
    "file size": lambda: {"seeknal/filters/f.yml": FILTER + "#" * 3_000_000},
    "nesting": lambda: {"seeknal/filters/f.yml": FILTER + "savant: " + "[" * 100_000},
    "aliases": lambda: {
        "seeknal/filters/f.yml": FILTER
        + "a0: &a0 [x, x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    },
    "formula depth": lambda: {
        "seeknal/filters/f.yml": FILTER + "where: " + "(" * 100_000 + "A > 1" + ")" * 100_000
    },
    "columns": doubling_blends,
    "nodes": lambda: {f"seeknal/filters/f{number}.yml": "" for number in range(50_001)},
    "Savant nesting": lambda: {
        "export.json": '{"name": "x", "nodes": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}"
    },
    "Savant nodes": lambda: {"export.json": json.dumps({"name": "x", "nodes": [{}] * 50_001})},
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("what", TOO_MUCH)
def test_too_much_is_refused(project, what):
    files = TOO_MUCH[what]() | {"seeknal/sources/a.yml": SOURCE}
    for path, text in files.items():
        project.write(path, text.encode())
    arguments = ["check", *(["export.json"] if "export.json" in files else []), "--format", "json"]
    done = subprocess.run([*SAVFLOW, *arguments], cwd=project.root, capture_output=True, preexec_fn=cap)
    assert done.returncode == 1, done.stderr
    assert "limit" in [diagnostic["code"] for diagnostic in json.loads(done.stdout)["diagnostics"]]
