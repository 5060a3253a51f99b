"""`allow`: the warnings and run-time stops that a node accepts, each with a reason."""

from collections.abc import Iterable, Mapping

from savflow.core import registry
from savflow.core.diagnostics import Diagnostic, Report, Suggestion, suggestion
from savflow.core.positions import KEY
from savflow.graph.model import Node, Workflow


def check_allow(allow: Mapping[str, str | None], report: Report) -> None:
    for code, reason in allow.items():
        at = ("allow", code, KEY)
        if code in registry.allowable_codes():
            if reason is not None and not reason.strip():  # None was reported, as a value that is not text
                help = f"say why it is right here: `{code}: REASON`"
                report.error("invalid-value", f"`{code}` is allowed without a reason", at, help)
        elif code in registry.diagnostic_codes():
            help = "only a warning or a stop about a node's own steps and rows can; put right what it reports"
            if code == "control-failed":
                help = "give the rule `severity: warn` if it should only report"
            report.error("invalid-value", f"`{code}` cannot be allowed", at, help)
        else:
            help = "copy the code from the brackets of the message, as in `warning[join-multiplies]`"
            message = f"there is no code `{code}` to allow"
            report.unknown("invalid-value", message, code, registry.allowable_codes(), help, at)


def allows(node: Node, code: str) -> bool:
    return code in node.allow and code in registry.allowable_codes()


def split_allowed(
    diagnostics: Iterable[Diagnostic], workflow: Workflow
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Those to report, and the warnings that their nodes allow."""
    reported, allowed = [], []
    for found in diagnostics:
        compiled = workflow.get(found.node) if found.severity == "warning" else None
        if compiled is None or compiled.node.generated:
            reported.append(found)
        elif allows(compiled.node, found.code):
            allowed.append(found)
        else:
            reported.append(with_allow_help(found, compiled.node))
    return reported, allowed


def with_allow_help(found: Diagnostic, node: Node) -> Diagnostic:
    """Ends its help with the way to allow it, if there is one. A slip with a ready fix needs only that."""
    if found.fix or found.code not in registry.allowable_codes():
        return found
    key = f'allow={{"{found.code}": "REASON"}}' if node.in_python else f"allow: {{{found.code}: REASON}}"
    hint, help = f"to accept it, add `{key}`", found.help
    if isinstance(help, Suggestion):
        return found._replace(help=suggestion(f"{help.template}; {hint}", *help.command))
    return found._replace(help=f"{help}; {hint}" if help else hint)
