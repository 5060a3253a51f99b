"""Cases that keep an input beside its expected output.

To record the outputs anew, run `pytest tests/importing/test_cases.py tests/savant/test_cases.py --record`,
and read `git diff` before you commit it.
"""

import json

from support import REPOSITORY, files_in, shared

WIDTH = 120


def workflow_files(origin):
    """Sound workflow files: our own, or those that Savant's builder made, which are not in the repository."""
    if origin == "ours":
        return files_in(REPOSITORY / "tests/importing/cases", "*/*.json")
    return files_in(shared("savant/reference"), "*.json")


def read_workflow(file):
    """The workflow in a file, out of any envelope."""
    document = json.loads(file.read_bytes())
    document = document.get("recipe", document)
    return document | document.pop("model", {})


def findings_text(diagnostics):
    lines = []
    for found in diagnostics:
        place = ":".join(str(found[key]) for key in ("file", "line", "column") if found[key])
        step = f" in {found['title']}" if found["title"] else ""
        lines.append(f"{place or 'project'}: {found['severity']} {found['code']}{step}")
        lines += [f"  {key}: {found[key]}" for key in ("message", "help") if found[key]]
    return "\n".join(lines or ["No findings."]) + "\n"


def short_json(value, indent="", taken=0):
    """JSON with whatever fits on one line kept on one line."""
    flat, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(indent) + taken + len(flat) <= WIDTH or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + short_json(item, inner) for item in value) + f"\n{indent}]"
    lines = []
    for key, item in value.items():
        entry = f"{json.dumps(key)}: {short_json(item, inner, len(key) + 4)}"
        if lines and "\n" not in lines[-1] + entry and len(lines[-1] + entry) + 2 <= WIDTH:
            lines[-1] += f", {entry}"
        else:
            lines.append(inner + entry)
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
