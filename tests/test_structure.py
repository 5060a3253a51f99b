"""No modules import each other in a loop, and a public class name means one thing."""

import ast
from collections import defaultdict

import pytest

from savflow.graph.order import in_order
from support import REPOSITORY

SOURCE = REPOSITORY / "cli"


@pytest.fixture(scope="module")
def modules():
    return {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            path.read_bytes()
        )
        for path in sorted(SOURCE.glob("savflow/**/*.py"))
    }


def imports_in(node, modules):
    """At any depth, so also inside functions, but not under `if TYPE_CHECKING`."""
    match node:
        case ast.Import(names):
            yield from (each.name for each in names)
        case ast.ImportFrom(package, names, level):
            assert not level, "write the import's full name"
            submodules = (f"{package}.{each.name}" for each in names)
            yield from (name if name in modules else package for name in submodules)
        case ast.If(ast.Name("TYPE_CHECKING"), _, otherwise):
            for statement in otherwise:
                yield from imports_in(statement, modules)
        case _:
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr):
                    yield from imports_in(child, modules)


def test_no_modules_import_each_other_in_a_loop(modules):
    graph = {name: list(imports_in(tree, modules)) for name, tree in modules.items()}
    assert "savflow.engine.spark" in graph["savflow.engine.session"]
    in_order(graph, cycles := [])
    assert not cycles


def test_no_public_class_name_is_defined_twice(modules):
    homes = defaultdict(list)
    for module, tree in modules.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(module)
    assert homes["Project"] == ["savflow.api"]
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
