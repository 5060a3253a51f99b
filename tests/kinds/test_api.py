import pytest

from recordings import assert_another_question_stops_the_run, config_of, record, with_reviews


@pytest.fixture
def reviews(project):
    return with_reviews(project)


def test_api_replies_match_on_the_urls_columns(reviews, engine):
    body = "input: source.reviews\nurl: https://example.com/{{Id}}\ncolumns: {Status: integer}\n"
    record(reviews, "Id,Status,Response Body\n3,404,\n2,200,b\n1,200,a\n", body, "api.asked")
    rows = reviews.rows("asked", "--engine", engine)
    assert [(row["Response Body"], row["Status"]) for row in rows] == [("a", 200), ("b", 200), (None, 404)]


def test_a_url_takes_columns_and_parameters_only(reviews):
    reviews.write("savflow.yml", "name: Test\nparameters: {version: 1.10}\n")
    reviews.node("api.asked", "input: source.reviews\nurl: https://example.com/{{version}}/{{Id}}")
    request = config_of(reviews, "api.asked", "apiService")["apiServiceConfig"]
    assert request["url"] == "https://example.com/1.10/{{Id}}"
    reviews.node("api.asked", "input: source.reviews\nurl: https://example.com/{{Idd}}")
    [error] = reviews.diagnostics("error")
    assert (error["code"], error["line"], error["column"]) == ("unknown-column", 4, 26)


def test_results_recorded_for_another_question_stop_the_run(reviews):
    body = "url: https://example.com/words/{{Id}}\ncolumns: {}\n"
    assert_another_question_stops_the_run(reviews, "api.asked", body, "Response Body")
