"""`kind: xml`: rows, columns or JSON out of XML text."""

from collections.abc import Sequence

from savflow.core.columns import STRING, Schema
from savflow.core.specs import XmlKeys, XmlSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.xml import Xml


class XmlKind(Kind[XmlSpec, Xml]):
    step_types = ("xml",)

    def expand(self, spec: XmlSpec, expansion: Expansion) -> None:
        path = spec.get("path", "")
        if spec["mode"] == "select" and not path.strip():
            help = "add the XPath of the elements that become rows, as in `path: /Invoice/Line`"
            expansion.report.error("missing-key", "`select` needs a `path`", ("mode",), help)
        elif path and spec["mode"] != "select":
            help = "select the elements in a node of its own, with `mode: select`"
            expansion.report.warning(
                "ignored-setting", f"`{spec['mode']}` does not use `path`", ("path",), help
            )
        columns = read_columns(spec.get("columns"))
        step = Xml(spec["column"], spec["mode"].upper(), path, spec["unwrap"], spec["namespaces"], columns)
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Xml, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> XmlKeys:
        keys: XmlKeys = {"input": inputs[0], "column": step.column, "mode": step.mode.lower()}
        if step.path:
            keys["path"] = step.path
        return keys | {"unwrap": step.unwrap, "namespaces": step.namespaces}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {"input": source.reference, "column": first_column(source.schema, STRING).name}


KIND = XmlKind()
