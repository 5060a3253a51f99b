import pytest

from runs import sales
from savflow.engine import spark_setup

COLUMNS = {"T": "string", "I": "integer", "N": "number", "D": "date", "M": "datetime", "B": "boolean"}
ROWS = [
    ["it's ${x} \\ é", 2**53 + 1, 0.1, "1500-03-01", "2025-03-30 02:30:00", "true"],
    ["b", 1, "", "", "", ""],
    ["a", 2, -2.5, "9999-12-31", "1899-12-31 23:59:59", "false"],
]


@pytest.mark.spark
@pytest.mark.parametrize("shared_folders", ["true", "false"])
def test_every_type_comes_back_from_spark_as_it_went_in(project, shared_folders):
    from savflow.engine import spark

    project.source("typed", COLUMNS, ROWS)
    project.node("filter.all", "input: source.typed\nwhere: I > 0")
    project.node("filter.none", "input: source.typed\nwhere: I < 0")
    session = spark.spark_session()
    session.conf.set(spark.SHARED_FOLDERS, shared_folders)
    try:
        assert project.rows("all", "--engine", "spark") == project.rows("typed")
        assert project.rows("none", "--engine", "spark") == []
    finally:
        session.conf.set(spark.SHARED_FOLDERS, "true")


@pytest.mark.spark
def test_a_local_spark_listens_only_on_loopback():
    from savflow.engine import spark

    context = spark.spark_session().sparkContext
    assert (context.getConf().get("spark.driver.bindAddress"), context.uiWebUrl) == ("127.0.0.1", None)


@pytest.mark.parametrize("missing", ["PySpark", "Java"])
def test_what_spark_lacks_is_named(project, monkeypatch, missing):
    monkeypatch.setattr(spark_setup, "find_spec", lambda name: missing != "PySpark")
    monkeypatch.setenv("JAVA_HOME", str(project.root))
    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    assert f"needs {missing}" in sales(project)("run", "--engine", "spark", code=1).err
