"""The handler of a local SQL step."""

from collections.abc import Mapping

from savflow.engine.handlers import Handler, Job
from savflow.engine.results import Result
from savflow.steps.base import MAIN
from savflow.steps.local_sql import LocalSql


class LocalSqlHandler(Handler[LocalSql]):
    def run(self, step: LocalSql, job: Job) -> Mapping[str, Result]:
        from savflow.engine.local_queries import run_query  # a cached run does not load DuckDB

        return {MAIN: run_query(step, job)}


HANDLER = LocalSqlHandler()
