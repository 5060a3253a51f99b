"""A transform, source or model that is written as a Python function."""

import ast
import json
import keyword
from collections.abc import Iterable, Sequence

from savflow.core.columns import Column
from savflow.core.diagnostics import Place, Report
from savflow.core.parameters import Parameter
from savflow.core.python_source import PythonSource, argument, literal_text, parse_python
from savflow.core.registry import PYTHON_KINDS, kind_schema
from savflow.core.specs import PythonSpec
from savflow.core.validation import Validator
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds import kind_named
from savflow.kinds.base import Kind, read_columns
from savflow.steps.programs import PythonFunction
from savflow.steps.support.python_capabilities import program_for, reaches

# Always installed, because they pass tables to and from the function.
_BASE_DEPENDENCIES = ("pandas", "pyarrow")


class PythonKind(Kind[PythonSpec, None]):
    reference_keys = ("inputs",)

    def expand(self, spec: PythonSpec, expansion: Expansion) -> None:
        node, report = expansion.node, expansion.report
        source = parse_python(node.file, expansion.own_file(), report)
        if source is None:
            return
        references = tuple(dict.fromkeys(spec["inputs"]))
        if node.kind == "source" and references:
            report.error(
                "invalid-value", "a source reads no other node", ("inputs", 0), "make it a transform"
            )
        if node.kind == "source" and expansion.path:
            _expand_as_file(spec, expansion)
            return
        with report.within("dependencies"):
            check_dependencies(spec["dependencies"], report)
        _check_python_requirement(spec.get("requires-python"), report)

        dependencies = (*_BASE_DEPENDENCIES, *spec["dependencies"])
        program = program_for(source, reaches(source), dict(spec), dependencies)
        step = PythonFunction(
            program,
            spec["function"],
            references,
            _parameters_read(source, spec["function"], report),
            read_columns(spec.get("columns")),
        )
        expansion.add(step, *map(expansion.input, references))


def check_dependencies(dependencies: Iterable[str], report: Report, at: Place = None) -> None:
    # A bare name needs no parser, which takes a while to import.
    for dependency in (each for each in dependencies if not (each.isascii() and each.isalnum())):
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            Requirement(dependency)
        except InvalidRequirement:
            help = "write a package's name, perhaps with a version, as in `scipy>=1.11`"
            report.error("invalid-dependency", f"`{dependency}` is not a dependency", at or dependency, help)


def python_draft(name: str, inputs: Sequence[DraftInput], dependencies: Sequence[str]) -> dict[str, str]:
    """Python text for the `$placeparams_paths` of a template."""
    taken = (*PYTHON_KINDS, "pd", "ctx")
    usable = name.isidentifier() and not keyword.iskeyword(name) and name not in taken
    values = {
        "name": name,
        "function": name if usable else f"node_{name}",
        "dependencies": _literal(list(dependencies)),
        "inputs": _literal([each.reference for each in inputs]),
    }
    if inputs:
        values["input"] = _literal(inputs[0].reference)
        known = inputs[0].known_columns
        values["columns"] = columns_argument(known) if known else '# columns={"Id": "string"},'
    return values


def columns_argument(columns: Iterable[Column]) -> str:
    entries = [f"    {_literal(name)}: {_literal(data_type)}," for name, data_type in columns]
    return "\n".join(["columns={", *entries, "},"])


def _expand_as_file(spec: PythonSpec, expansion: Expansion) -> None:
    """A test case, `--source` or an environment has replaced the function with a data file."""
    keys = {key: value for key, value in spec.items() if key in ("kind", "name", "columns")}
    kind_named("source").expand(Validator(expansion.report).conform(keys, kind_schema("source")), expansion)


def _literal(value: object) -> str:
    """The value as text that is valid in both Python and TOML."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _check_python_requirement(requirement: str | None, report: Report) -> None:
    if requirement is not None:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            SpecifierSet(requirement)
        except InvalidSpecifier:
            message = f"`{requirement}` is not a range of versions"
            report.error("invalid-dependency", message, ("requires-python",), "write it as in `>=3.11`")


def _parameters_read(source: PythonSource, function: str, report: Report) -> dict[str, Parameter]:
    """The parameters whose change re-runs it: those that it names, or all if any use names none."""
    definitions = (node for node in source.tree.body if isinstance(node, ast.FunctionDef))
    arguments = [node.args.posonlyargs + node.args.args for node in definitions if node.name == function]
    params_paths = {"ctx.params", *(f"{given[0].arg}.params" for given in arguments if given)}
    named: list[str | None] = []
    uses = 0
    for node in source.nodes:
        match node:
            case ast.Attribute(attr="params") | ast.Constant("params"):
                uses += 1
            case ast.Call(ast.Attribute(owner, "get")) if source.dotted(owner) in params_paths:
                named.append(literal_text(argument(node, 0, "key")))
            case ast.Subscript(owner, key) if source.dotted(owner) in params_paths:
                named.append(name := literal_text(key))
                if name is not None and name not in report.parameters:
                    report.unknown_parameter(name, source.at(key))
    reads_all = None in named or uses > len(named)
    return {name: value for name, value in report.parameters.items() if reads_all or name in named}


KIND = PythonKind()
