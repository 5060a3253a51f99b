from savflow.steps.support.select import SqlJoin, SqlSelect, count_groups, stacked


def test_text_that_looks_like_sql_is_not_read_as_sql():
    select = SqlSelect("sf_1", ("'sf_0 JOIN x GROUP BY y OVER ()' AS c1",), where="c0 = 'DISTINCT sf_2'")
    assert (list(select.tables()), select.cost, select.sorts) == (["sf_1"], 0, 0)


def test_tables_and_cost_include_those_of_subqueries():
    ranked = SqlSelect("a", ("RANK() OVER (ORDER BY x) AS place",), "*", windows=("ORDER BY x",) * 2)
    rows = SqlSelect(ranked, alias="ranked", joins=(SqlJoin(stacked(["b", "c"]), "x = y", "LEFT"),))
    count = count_groups(rows, ["x"], "COUNT(*) > 1")
    assert (sorted(count.tables()), count.cost, count.sorts) == (["a", "b", "c"], 4, 1)


def test_a_select_that_filters_does_not_keep_its_rows():
    assert SqlSelect("a", ("x",)).keeps_rows
    assert not any(each.keeps_rows for each in (SqlSelect("a", where="x"), SqlSelect("a", limit=0)))
