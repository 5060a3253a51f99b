"""What a Python file reaches beyond its inputs, as far as its text shows.

This tells the user what a node can do, and finds the secrets to hide. It has no say in what is cached.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from savflow.core.python_source import PythonSource, argument, literal_text
from savflow.core.registry import Json
from savflow.steps.programs import Program

SUBPROCESS_CALLS = r"subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput)"
DECODERS = (
    r"base64\.\w*decode\w*|codecs\.decode|(zlib|bz2|lzma)\.decompress|(marshal|pickle)\.loads|.*\.fromhex"
)

_SECRET_NAME = "(?i)key|token|secret|pass|credential|auth|dsn|url"
_NETWORK = r"socket|requests|httpx|urllib3?|http|ftplib|smtplib|aiohttp|websockets|paramiko|boto3"
_FILE_IN_SQL = r"(?i)\b(from|join)\s+((read|scan)_\w+\s*\(|'[^']+\.\w+')"
_DATA_LIBRARIES = r"(polars|pandas|geopandas|pyarrow|duckdb|numpy|joblib|openpyxl)(\.\w+)*"
# Flowfile's own lists, and the readers and writers of data libraries, which it passes over.
_CALLS = {
    "subprocess": rf"{SUBPROCESS_CALLS}|os\.(system|popen)",
    "fs_write": r"os\.(remove|unlink|rmdir|makedirs)|shutil\.(rmtree|move|copy\w*)|joblib\.dump"
    r"|.*\.(write_(text|bytes|table)|(write|sink|to)_(csv|parquet|excel|ipc|ndjson|pickle|delta))",
    "fs_read": r"os\.(walk|listdir|scandir)|glob\.iglob|.*\.(FilePicker|exists|is_?file|stat|getmtime)"
    r"|.*\.(read_text|read_bytes|r?glob|iterdir|get_shared_location)"
    rf"|{_DATA_LIBRARIES}\.((read|scan)_\w+|load\w*|genfromtxt|dataset|(Parquet|Excel)File)",
    "database": r".*\.(connect|create_engine)",
    "clock": r".*\.(now|utcnow|today)|time\.(localtime|gmtime|strftime)",
    "dynamic_code": r"types\.FunctionType",
    "serialization": rf"(pickle|marshal|joblib)\.load|dill\.loads?|shelve\.open|{DECODERS}",
}


class Capability(NamedTuple):
    capability: str
    line: int
    variable: str | None = None  # the environment variable, where it is written out


def reaches(source: PythonSource) -> list[Capability]:
    looked_up: set[ast.AST] = set()  # each `os.environ` that is asked for one variable
    found = [
        Capability("network", statement.lineno)
        for name, _, statement in source.imports()
        if re.fullmatch(_NETWORK, name.partition(".")[0])
    ]
    for name, call in source.calls():
        found += [Capability(capability, call.lineno) for capability in _capabilities_of(name, call)]
        if name in ("os.getenv", "os.environ.get"):
            looked_up.update(ast.walk(call.func))
            found.append(Capability("env_read", call.lineno, _variable(source, argument(call, 0, "key"))))
    for node in source.nodes:
        if isinstance(node, ast.Subscript) and source.dotted(node.value) == "os.environ":
            looked_up.add(node.value)
            found.append(Capability("env_read", node.lineno, _variable(source, node.slice)))
        elif isinstance(node, ast.Name | ast.Attribute):
            name = source.dotted(node)
            if name in ("sys.argv", "os.environ") and node not in looked_up:
                found.append(Capability("env_read", node.lineno))
            elif name.rpartition(".")[2] in ("SecretSelector", "AvailableSecrets", "secret_value"):
                found.append(Capability("secrets", node.lineno))
        elif isinstance(node, ast.Constant) and re.search(_FILE_IN_SQL, literal_text(node) or ""):
            found.append(Capability("fs_read", node.lineno))
    return sorted(found, key=lambda reach: reach.line)


def program_for(
    source: PythonSource,
    found: list[Capability],
    spec: Json,
    dependencies: Sequence[str],
    *,
    secrets: Sequence[str] = (),
) -> Program:
    variables = [reach.variable for reach in found if reach.variable]
    return Program(
        source.file,
        spec.get("code", source.text),
        tuple(map(str, dependencies)),
        spec["timeout"],
        spec.get("requires-python"),
        tuple(spec["files"]),
        (*secrets, *(name for name in variables if re.search(_SECRET_NAME, name))),
        spec.get("cache"),
    )


def _capabilities_of(name: str, call: ast.Call) -> Iterator[str]:
    if name == "open" or name.endswith(".open"):
        is_function = name in ("open", "io.open", "codecs.open", "gzip.open")
        given = argument(call, int(is_function), "mode")
        mode = "r" if given is None else literal_text(given)
        if mode is None or set(mode) & set("wax+"):
            yield "fs_write"
        if mode is None or not re.fullmatch("[wax][bt]?", mode):
            yield "fs_read"
    elif name in ("setattr", "delattr") and literal_text(argument(call, 1, "name")) is None:
        yield "dynamic_code"
    elif name == "yaml.load" and not re.search("(Safe|Base)Loader", ast.unparse(call)):
        yield "serialization"
    if name != "duckdb.connect" or call.args or call.keywords:  # which alone is in memory
        yield from (capability for capability, calls in _CALLS.items() if re.fullmatch(calls, name))


def _variable(source: PythonSource, name: ast.expr | None) -> str | None:
    return literal_text(name and source.followed(name))
