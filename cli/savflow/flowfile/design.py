"""What a node's file declares: its class, its fields and its form."""

import ast
import re
from typing import Any, NamedTuple

from savflow.core.diagnostics import Report, listed
from savflow.core.positions import Range
from savflow.core.python_source import PythonSource, assignments

# Marks a value that is known only once the file runs. Nothing is checked against it.
COMPUTED: Any = ...

_TYPE_HOLDERS = ("Types", "DataType", "TypeGroup", "polars")
_MARKERS = ("IncomingColumns", "AvailableArtifacts", "AvailableSecrets")
SECTION_KEYS = ("title", "description", "hidden", "visible_when", "layout")


class Marker(NamedTuple):
    """Options that Flowfile fills in."""

    name: str


class FormControl(NamedTuple):
    type: str
    arguments: dict[str, Any]
    call: ast.Call
    shown: bool  # otherwise its section may be hidden


# Sections with their controls; COMPUTED for a form, a section or a control that is built by code.
Form = dict[str, dict[str, FormControl]]


class Design(NamedTuple):
    source: PythonSource
    definition: ast.ClassDef
    fields: dict[str, ast.expr]
    form: Form

    def value(self, field: str, default: Any = None) -> Any:
        return evaluated(self.source, self.fields[field]) if field in self.fields else default

    def place(self, field: str | None = None) -> Range:
        """A field's value, or else the class."""
        return self.source.at(self.fields.get(field or "") or self.definition)

    @property
    def in_kernel(self) -> bool:
        return self.value("environment") == "kernel" or bool(
            self.value("requires_kernel") or self.value("kernel_id")
        )


class Ports(NamedTuple):
    inputs: int
    outputs: list[str]


def read_design(source: PythonSource, report: Report) -> Design | None:
    classes = _subclasses(source, "CustomNodeBase")
    if not classes:
        message, help = "the file defines no node", "give it one subclass of `nd.CustomNodeBase`"
        report.error("node-class", message, source.between((0, 0), (0, 0)), help)
        return None
    definition, *others = classes.values()
    if others:
        message = f"the file defines several node classes: {listed(classes)}"
        report.error("node-class", message, source.at(others[0]), "give each a file of its own")
        return None
    fields = assignments(definition.body)
    form = _form(source, fields["settings_schema"]) if "settings_schema" in fields else {}
    return Design(source, definition, fields, form)


def read_ports(design: Design, report: Report) -> Ports:
    inputs = required_literal(design, "number_of_inputs", 1, report)
    names = required_literal(design, "output_names", [], report) or ["main"]
    count = design.value("number_of_outputs", len(names))
    if len(set(names)) < len(names) or not all(re.fullmatch(r"\w[\w -]*", name) for name in names):
        help = "give each output its own name, of letters, digits and `_`"
        report.error("node-class", "these cannot be the outputs' names", design.place("output_names"), help)
    elif count is not COMPUTED and count != len(names):
        message = f"`number_of_outputs` is {count}, but `output_names` has {listed(names)}"
        report.warning("node-class", message, design.place("number_of_outputs"), "make the two agree")
    return Ports(inputs, list(dict.fromkeys(names)))


def required_literal(design: Design, field: str, default: int | list[str], report: Report) -> Any:
    """A field that savflow needs before it can run the file: a number, or a list of names."""
    value = design.value(field, default)
    if type(value) is type(default) and (isinstance(value, int) or all(type(it) is str for it in value)):
        return value
    shape = "a whole number" if isinstance(default, int) else "a list of strings"
    help = "savflow reads it without running the file"
    report.error("not-literal", f"`{field}` must be written out, as {shape}", design.place(field), help)
    return default


def evaluated(source: PythonSource, node: ast.expr, depth: int = 0) -> Any:
    """A literal's value, with types by name. If any part of it is computed, so is the whole."""
    node = source.followed(node)
    *holders, name = source.dotted(node.func if isinstance(node, ast.Call) else node).split(".")

    def each(entries: list[Any]) -> list[Any]:
        return [
            evaluated(source, entry, depth + 1) if entry and depth < 20 else COMPUTED for entry in entries
        ]

    if name in _MARKERS:
        return Marker(name)
    if holders and holders[-1] in _TYPE_HOLDERS:
        return name
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.List(entries) | ast.Tuple(entries):
            return COMPUTED if COMPUTED in (values := each(entries)) else values
        case ast.Dict(keys, entries):
            names, values = each(keys), each(entries)
            plain = COMPUTED not in values and all(isinstance(key, str) for key in names)
            return dict(zip(names, values, strict=True)) if plain else COMPUTED
        case ast.Call(_, given, keywords) if name == "ActionOption":
            return each([*given, *(it.value for it in keywords if it.arg == "value"), None])[0]
    return COMPUTED


def _subclasses(source: PythonSource, base: str) -> dict[str, ast.ClassDef]:
    found: dict[str, ast.ClassDef] = {}
    for statement in source.tree.body:
        if isinstance(statement, ast.ClassDef) and any(
            _last_name(source, each) in (base, *found) for each in statement.bases
        ):
            found[statement.name] = statement
    return found


def _last_name(source: PythonSource, node: ast.expr) -> str:
    return source.dotted(node).rpartition(".")[2]


def _members(source: PythonSource, node: ast.expr, base: str, factory: str) -> dict[str, ast.expr] | None:
    """The sections of a form, or the keys of a section: from its class, then from the call."""
    call = source.followed(node)
    if not isinstance(call, ast.Call) or any(keyword.arg is None for keyword in call.keywords):
        return None
    name, classes = _last_name(source, call.func), _subclasses(source, base)
    found = {str(keyword.arg): keyword.value for keyword in call.keywords}
    while definition := classes.pop(name, None):
        if len(definition.bases) > 1 or any(isinstance(each, ast.FunctionDef) for each in definition.body):
            return None
        found = assignments(definition.body) | found
        name = _last_name(source, definition.bases[0])
    return found if name in (base, factory) else None


def _form(source: PythonSource, node: ast.expr) -> Any:
    if evaluated(source, node) is None:
        return {}
    sections = _members(source, node, "NodeSettings", "create_node_settings")
    return COMPUTED if sections is None else {name: _section(source, each) for name, each in sections.items()}


def _section(source: PythonSource, node: ast.expr) -> Any:
    members = _members(source, node, "Section", "create_section")
    if members is None:
        return COMPUTED
    shown = members.keys().isdisjoint(("visible_when", "hidden"))
    return {name: _control(source, each, shown) for name, each in members.items() if name not in SECTION_KEYS}


def _control(source: PythonSource, node: ast.expr, shown: bool) -> Any:
    call = source.followed(node)
    if not isinstance(call, ast.Call) or any(keyword.arg is None for keyword in call.keywords):
        return COMPUTED
    arguments = {str(keyword.arg): evaluated(source, keyword.value) for keyword in call.keywords}
    name = _last_name(source, call.func)
    return FormControl(name, arguments, call, shown) if name in CONTROL_ARGUMENTS else COMPUTED


# Beside `label` and `value`.
CONTROL_ARGUMENTS = {
    "TextInput": ("default", "placeholder"),
    "NumericInput": ("default", "min_value", "max_value"),
    "SliderInput": ("default", "min_value", "max_value", "step"),
    "ToggleSwitch": ("default", "description"),
    "SingleSelect": ("options", "default"),
    "MultiSelect": ("options", "default"),
    "ColumnSelector": ("required", "multiple", "data_types"),
    "ColumnActionInput": ("actions", "output_name_template", "show_group_by", "show_order_by", "data_types"),
    "SecretSelector": ("options", "required", "description", "name_prefix"),
    "FilePicker": ("default", "placeholder", "mode", "file_types", "allow_directory"),
}
