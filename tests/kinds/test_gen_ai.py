import pytest

from recordings import ASK, assert_another_question_stops_the_run, config_of, record, with_reviews


@pytest.fixture
def reviews(project):
    return with_reviews(project)


def test_answers_go_to_their_values_whatever_the_order(reviews, engine):
    record(reviews, "AI Answer,stars,Text\n007,1.00,\nold,2,gone\ngood,4.50,très bon\ngood,4.5,très bon\n")
    rows = reviews.rows("rated", "--engine", engine)
    assert [(row["Id"], row["AI Answer"]) for row in rows] == [(1, "good"), (2, "007"), (3, "good")]


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        ("Text,Stars,AI Answer\ntrès bon,4,a\n,1,b\n", "no result for 2 rows, such as `Text` = `très bon`"),
        ("Text,Stars,AI Answer\ntrès bon,4.5,a\n,1,b\n,1,c\n", "differing results"),
        ("Text,AI Answer\ntrès bon,a\n", "has no column `Stars`"),
        ("Id,Text,Stars,AI Answer\n1,très bon,4.5,a\n2.5,,1,b\n3,très bon,4.5,c\n", "`Id` = `2`"),
    ],
)
def test_a_recording_that_does_not_fit_stops_the_run(reviews, recording, message):
    record(reviews, recording)
    assert message in reviews("inspect", "rated", code=1).text


def test_an_id_tells_rows_with_equal_values_apart(reviews):
    record(reviews, "Id,Text,Stars,AI Answer\n3,très bon,4.5,c\n2,,1,b\n1,très bon,4.5,a\n")
    assert [row["AI Answer"] for row in reviews.rows("rated")] == ["a", "b", "c"]


def test_a_changed_recording_is_read_again(reviews):
    reviews.node("destination.out", "input: gen_ai.rated\nfile: out.csv")
    for answer in ("first", "second"):
        record(reviews, f"Text,Stars,AI Answer\ntrès bon,4.5,{answer}\n,1,b\n")
        reviews("run")
        assert answer in reviews.read("target/dev/outputs/out.csv")


def test_without_a_recording_the_rest_of_the_run_finishes(reviews):
    reviews.node("gen_ai.rated", ASK)
    reviews.node("destination.rated_out", "input: gen_ai.rated\nfile: rated.csv")
    reviews.node("destination.plain", "input: source.reviews\nfile: plain.csv")
    assert "skip" in reviews("run").text.lower()
    assert [file.name for file in (reviews.root / "target/dev/outputs").glob("*.csv")] == ["plain.csv"]


def test_flatten_makes_columns_of_the_answer(reviews, engine):
    recording = 'Text,Stars,AI Answer\ntrès bon,4.5,"{""score"": 9}"\n,1,"{""score"": 2}"\n'
    record(reviews, recording, ASK + "flatten: true\ncolumns: {score: integer}\n")
    assert reviews.rows("rated", "--engine", engine)[1] == {"Id": 2, "Text": None, "Stars": 1, "score": 2}
    flatten = {"mode": "flatten", "inputField": "AI Answer", "keepInputField": False}
    assert config_of(reviews, "gen_ai.rated", "json") == flatten


def test_a_binding_replaces_the_portable_provider(reviews):
    reviews.node("gen_ai.rated", ASK + "provider: gemini")
    assert config_of(reviews, "gen_ai.rated", "gen_ai")["providerId"] == "savant_gemini"
    reviews.write("savflow.yml", "name: Test\nenvironments:\n  dev: {bindings: {gen_ai.rated: abcdefghij}}\n")
    assert config_of(reviews, "gen_ai.rated", "gen_ai")["providerId"] == "abcdefghij"


def test_a_second_answer_never_overwrites_the_first(reviews):
    record(reviews, "Text,Stars,AI Answer\ntrès bon,4.5,a\n,1,b\n")
    record(
        reviews,
        reviews.read("data/answers.csv"),
        ASK.replace("source.reviews", "gen_ai.rated"),
        "gen_ai.again",
    )
    assert "column-exists" in reviews.codes("warning")
    assert "two columns with one name" in reviews("inspect", "again", code=1).text


def test_results_recorded_for_another_question_stop_the_run(reviews):
    body = "prompt: Rate it in words.\nsend: [Id]\n"
    assert_another_question_stops_the_run(reviews, "gen_ai.asked", body, "AI Answer")
