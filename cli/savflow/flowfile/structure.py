"""Mistakes in a node's class that Flowfile finds late, or not at all."""

import ast
from collections.abc import Iterator

from savflow.core.diagnostics import Finding, Report, listed
from savflow.core.python_source import argument
from savflow.flowfile.denied import is_sdk
from savflow.flowfile.design import COMPUTED, CONTROL_ARGUMENTS, SECTION_KEYS, Design
from savflow.flowfile.sdk.types import type_named

_CONTEXT = "flowfile_ctx"
_IN_EVERY_KERNEL = ("pl", "json", "logging", "sys", _CONTEXT)
_BASE_FIELDS = (
    "node_name", "settings_schema", "number_of_inputs", "input_labels", "number_of_outputs", "output_names",
    "environment", "dependencies", "example_inputs", "example_settings", "publishes", "node_type",
    "requires_data_for_prediction", "transform_type", "node_category", "node_group", "node_icon", "title",
    "intro", "author", "version", "tags", "requires_kernel", "kernel_id",
)  # fmt: skip
_METHOD_PREFIXES = ("get_", "populate_", "has_sections", "is_empty", "model_")


def check_structure(design: Design, report: Report) -> None:
    _check_fields(design, report)
    if design.form is not COMPUTED:
        _check_controls(design, report)
        _check_settings_read(design, report)
    if design.in_kernel:
        _check_kernel(design, report)
    else:
        _check_local(design, report)


def _check_fields(design: Design, report: Report) -> None:
    if "node_name" not in design.fields:
        report.error(
            "node-class", "the node has no `node_name`", design.place(), 'add `node_name: str = "…"`'
        )
    if "process" not in _methods(design) and len(design.definition.bases) == 1:
        report.error(
            "node-class", "the node has no `process`", design.place(), "add `def process(self, *inputs)`"
        )
    if (environment := design.value("environment", "local")) not in ("local", "kernel", COMPUTED):
        message = f"`environment` cannot be `{environment}`"
        report.error("node-class", message, design.place("environment"), "use `local` or `kernel`")
    for statement in design.definition.body:
        match statement:
            case ast.Assign([ast.Name(name)]) if name in _BASE_FIELDS:
                message = f"`{name}` has no annotation, so Flowfile cannot load the class"
                report.error("node-class", message, design.source.at(statement), f"write `{name}: TYPE = …`")


def _check_controls(design: Design, report: Report) -> None:
    sections = (section for section in design.form.values() if section is not COMPUTED)
    for control in (each for section in sections for each in section.values() if each is not COMPUTED):
        known = ("label", "value", *CONTROL_ARGUMENTS[control.type])
        for keyword in control.call.keywords:
            if keyword.arg not in known:
                help = f"its arguments are {listed(known)}"
                message = f"a {control.type} has no `{keyword.arg}`, so Flowfile ignores it"
                at = design.source.at(keyword)
                finding = Finding("warning", "ignored-setting", message, help, at, subject=keyword.arg)
                report.add(finding.suggesting(known))
        wanted = control.arguments.get("data_types", [])
        for name in wanted if isinstance(wanted, list) else [wanted]:
            if isinstance(name, str) and not type_named(name):
                at = design.source.at(
                    argument(control.call, len(control.call.args), "data_types") or control.call
                )
                message = f"there is no type `{name}`, so Flowfile ignores it"
                report.warning("ignored-setting", message, at, "use a member of `nd.Types`")


def _check_settings_read(design: Design, report: Report) -> None:
    """A misspelt section or control fails late or, in a kernel, reads as None."""
    for method in _methods(design).values():
        nodes = list(ast.walk(method))
        stores = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        aliases = {}
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.Attribute() as value) if stores.count(name) == 1:
                    aliases[name] = ast.unparse(value)
        for node in nodes:
            if not isinstance(node, ast.Attribute) or node.attr.startswith(_METHOD_PREFIXES):
                continue
            root, *rest = design.source.dotted(node.value).split(".")
            match [*aliases.get(root, root).split("."), *rest]:
                case ["self", "settings_schema"]:
                    what, known = "section", list(design.form)
                case ["self", "settings_schema", key] if design.form.get(key, COMPUTED) is not COMPUTED:
                    what, known = "control", list(design.form[key])
                case _:
                    continue
            if node.attr not in (*known, *SECTION_KEYS):
                message, help = f"there is no {what} `{node.attr}`", f"there are {listed(known)}"
                report.unknown("unknown-setting", message, node.attr, known, help, design.source.at(node))


def _check_local(design: Design, report: Report) -> None:
    guards = (node for node in design.source.nodes if isinstance(node, ast.Try))
    guarded = {inner for guard in guards for inner in ast.walk(guard)}
    for node in (node for method in _running_methods(design) for node in _evaluated_in(method)):
        if isinstance(node, ast.Name) and node.id == _CONTEXT and node not in guarded:
            message = f"Flowfile gives `{_CONTEXT}` only to kernel nodes, so this runs here but fails there"
            report.warning(
                "kernel-only", message, design.source.at(node), 'set `environment: str = "kernel"`'
            )
            break
    if design.value("dependencies"):
        message = "Flowfile does not accept `dependencies` on a local node"
        report.warning(
            "kernel-only", message, design.place("dependencies"), 'set `environment: str = "kernel"`'
        )


def _check_kernel(design: Design, report: Report) -> None:
    """A kernel gets the file's imports, but for the SDK, and the class's methods. All else is lost."""
    source = design.source
    kept = {
        bound.partition(".")[0]
        for name, bound, statement in source.imports()
        if statement in source.tree.body and not is_sdk(name)
    }
    top_level = {name for statement in source.tree.body for name in _bound_by(statement, deep=False)}
    lost = top_level - kept - {*_IN_EVERY_KERNEL, design.definition.name}
    stored = (
        node for node in source.nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    )
    fields = {*design.fields, *_BASE_FIELDS} - {"settings_schema", *(node.attr for node in stored)}
    found: dict[str, tuple[ast.expr, str]] = {}
    for method in _running_methods(design):
        own = set(_bound_by(method, deep=True))
        for node in _evaluated_in(method):
            match node:
                case ast.Name(name) if name in lost and name not in own:
                    found.setdefault(
                        name, (node, "a kernel keeps only imports and methods; define it in the method")
                    )
                case ast.Attribute(ast.Name("self" | "cls"), name) if name in fields:
                    found.setdefault(
                        f"self.{name}", (node, "a kernel drops class attributes; define it in the method")
                    )
                case ast.Attribute(_, "secret_value"):
                    found.setdefault("secret_value", (node, "a kernel gets no secrets; make it a local node"))
    for name, (node, help) in found.items():
        report.error(
            "lost-in-kernel", f"`{name}` would not exist in Flowfile's kernel", source.at(node), help
        )


def _methods(design: Design) -> dict[str, ast.stmt]:
    """With nested classes."""
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return {each.name: each for each in design.definition.body if isinstance(each, definitions)}


def _running_methods(design: Design) -> list[ast.stmt]:
    """`process` and what it calls. The other hooks run where the whole file is loaded."""
    methods = _methods(design)
    found = [methods.pop("process")] if "process" in methods else []
    for method in found:
        names = {node.attr for node in ast.walk(method) if isinstance(node, ast.Attribute)}
        found += [methods.pop(name) for name in sorted(names & methods.keys())]
    return found


def _evaluated_in(node: ast.AST) -> Iterator[ast.AST]:
    """All but annotations."""
    annotations = (getattr(each, key, None) for each in ast.walk(node) for key in ("annotation", "returns"))
    skipped = {inner for annotation in annotations if annotation for inner in ast.walk(annotation)}
    return (each for each in ast.walk(node) if each not in skipped)


def _bound_by(node: ast.AST, *, deep: bool) -> Iterator[str]:
    """The names that some code binds; unless `deep`, not those inside its functions and classes."""
    pending = [node]
    while pending:
        match each := pending.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                if not (deep and each is node):
                    yield name
                if not deep:
                    continue
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(_, str() as name):
                yield name
            case ast.alias(name, alias):
                yield alias or name.partition(".")[0]
        pending += ast.iter_child_nodes(each)
