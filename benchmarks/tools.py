"""savflow and its peers: how each is installed, given the graph, and asked for each piece of work."""

import csv
import math
import shutil
import sys
from functools import cache

from projects import (
    SOURCE,
    change_threshold,
    middle_filter,
    select,
    write_file,
    write_nodes,
    write_orders,
    write_project,
)
from timing import WORK, by_duckdb, empty_folder, install, once, remove, savflow_programs, timed

_SECONDS = 4.0  # enough for three runs of a peer's quickest command


class Tool:
    """One tool's project. Its attributes `plan`, `run` and so on are arguments for its program."""

    name = ""
    requirements = ()
    state = ()  # all that it remembers between commands
    attach = ""  # the SQL that opens its database
    draft = apply = None

    def __init__(self, steps, rows):
        self.root = empty_folder(self.name)
        self.output, self.edited = steps[-1].name, middle_filter(steps).name
        self.files = self.write(steps, rows)

    @classmethod
    @cache
    def programs(cls):
        return install(cls.name, *cls.requirements)

    def command(self, arguments):
        return [self.programs() / self.name.lower(), *arguments.format(node=self.edited).split()]

    def call(self, arguments):
        once(self.root, self.command(arguments))

    def time(self, arguments, before=lambda: None):
        return timed(self.root, self.command(arguments), before, _SECONDS) if arguments else None

    def forget(self):
        remove(*(self.root / name for name in self.state))

    def edit(self):
        change_threshold(self.files[self.edited])

    def write_draft(self):
        """Proposes an edit for `dry_run`, `preview` and `apply`. With no drafts, that is making it."""
        self.edit()

    def remove_draft(self):
        remove(*self.root.glob("draft_*"), self.root / ".seeknal" / "drafts")

    def settle(self):
        """Readies `rerun` to find nothing changed."""

    def totals(self):
        """The output's row count and the sum of each computed column, as the tool's own DuckDB reads them."""
        summed = "SELECT COUNT(*) AS rows, SUM(COLUMNS('^v[0-9]+$'))"
        statement = f"{self.attach}COPY ({summed} FROM {self.result()}) TO 'totals.csv'"
        once(self.root, by_duckdb(statement, self.programs()))
        [row] = csv.DictReader((self.root / "totals.csv").read_text().splitlines())
        return {name: float(total) for name, total in row.items()}


class Savflow(Tool):
    name = "savflow"
    state = ("target", ".seeknal/state")
    draft, apply = "draft transform fresh", "apply --yes"
    dry_run, preview = "dry-run --no-preview", "dry-run"
    plan = "build"
    run = run_edited = rerun = "run"
    shape = "chains"

    @classmethod
    def programs(cls):
        return savflow_programs()

    def write(self, steps, rows):
        return write_project(self.root, steps, rows, self.shape)

    def write_draft(self):
        self.remove_draft()
        self.call("edit {node}")
        change_threshold(self.root / ".seeknal" / "drafts" / f"draft_filter_{self.edited}.yml")

    def result(self):
        return f"'target/dev/outputs/{self.output}.csv'"


class SavflowInSql(Savflow):
    shape = "sql"


class Seeknal(Tool):
    """It stores every node, and has no other mode."""

    name = "seeknal"
    requirements = ("seeknal==2.13.0",)
    state = ("target",)
    draft, apply = "draft transform fresh", "apply draft_transform_{node}.yml --force"
    dry_run, preview = (
        "dry-run draft_transform_{node}.yml --schema-only",
        "dry-run draft_transform_{node}.yml",
    )
    plan = "plan"
    run = run_edited = rerun = "run"

    @classmethod
    @cache
    def programs(cls):
        # These do not compile on arm64, and nothing that is timed needs them.
        left_out = write_file(WORK / "left-out.txt", "libsql-experimental\nsqlalchemy-libsql\n")
        return install(cls.name, "--excludes", left_out, *cls.requirements)

    def write(self, steps, rows):
        once(self.root, [self.programs() / "seeknal", "init", "--name", "benchmark"])
        write_orders(self.root, rows)

        def node_id(name):
            return f"source.{name}" if name == SOURCE else f"transform.{name}"

        bodies = {node_id(SOURCE): "source: csv\ntable: data/orders.csv\n"}
        for step in steps:
            inputs = "".join(f"  - ref: {node_id(name)}\n" for name in step.inputs)
            query = select(step, lambda name: f"ref('{node_id(name)}')")
            bodies[node_id(step.name)] = f"inputs:\n{inputs}transform: {query}\n"
        return write_nodes(self.root, bodies)

    def write_draft(self):
        draft = self.root / f"draft_transform_{self.edited}.yml"
        shutil.copyfile(self.files[self.edited], draft)
        change_threshold(draft)

    def result(self):
        return f"'target/intermediate/transform_{self.output}.parquet'"


class Modelled(Tool):
    """The source and the outputs are tables, and all else is views. As a view, the source is slower."""

    attach = "ATTACH 'bench.duckdb' (READ_ONLY); "

    def write(self, steps, rows):
        write_orders(self.root, rows)
        for name, text in self.settings().items():
            write_file(self.root / name, text)
        models = {SOURCE: self.model(SOURCE, "SELECT * FROM read_csv('data/orders.csv')", stored=True)}
        for step in steps:
            models[step.name] = self.model(step.name, select(step, self.ref), step.operation == "output")
        return {name: write_file(self.root / "models" / f"{name}.sql", text) for name, text in models.items()}


class Dbt(Modelled):
    name = "dbt"
    requirements = ("dbt-core==1.11.17", "dbt-duckdb==1.12.0")
    state = ("target", "logs", "bench.duckdb")
    dry_run, preview = "compile --select {node}", "show --select {node}"
    plan = "parse"
    run, run_edited, rerun = "run", "run --select {node}+", "run --select state:modified+ --state settled"

    def settings(self):
        return {
            "dbt_project.yml": "name: bench\nprofile: bench\n",
            "profiles.yml": "bench: {target: dev, outputs: {dev: {type: duckdb, path: bench.duckdb}}}\n",
        }

    def ref(self, name):
        return f"{{{{ ref('{name}') }}}}"

    def model(self, name, query, stored):
        return ("{{ config(materialized='table') }}\n" if stored else "") + query

    def settle(self):
        shutil.copytree(self.root / "target", self.root / "settled", dirs_exist_ok=True)

    def result(self):
        return f"bench.main.{self.output}"


class SqlMesh(Modelled):
    name = "SQLMesh"
    requirements = ("sqlmesh==0.236.4",)
    state = (".cache", "logs", "bench.duckdb")
    dry_run, preview = "render flow.{node}", "evaluate flow.{node} --limit 5"
    plan = "plan"
    run = run_edited = rerun = "plan --auto-apply --no-prompts"

    def settings(self):
        return {
            "config.yaml": "gateways: {local: {connection: {type: duckdb, database: bench.duckdb}}}\n"
            "default_gateway: local\nmodel_defaults: {dialect: duckdb}\n"
        }

    def ref(self, name):
        return f"flow.{name}"

    def model(self, name, query, stored):
        if name == SOURCE:
            typed = "id::BIGINT, region::TEXT, product::TEXT, qty::BIGINT, price::DOUBLE, day::DATE"
            query = query.replace("*", typed)
        return f"MODEL (name flow.{name}, kind {'FULL' if stored else 'VIEW'});\n{query}"

    def result(self):
        return f"bench.flow.{self.output}"


PEERS = (Seeknal, Dbt, SqlMesh)


def require_agreement(tools):
    ours, *others = (tool.totals() for tool in tools)
    for tool, theirs in zip(tools[1:], others, strict=True):
        if ours.keys() != theirs.keys() or not all(math.isclose(ours[name], theirs[name]) for name in ours):
            sys.exit(f"{tool.name} gave another result than savflow: {theirs}, not {ours}")
