"""What the tests of the AI and API kinds share. These kinds make no calls: a run reads recorded results."""

import re

ASK = "input: source.reviews\nprompt: Rate `Text`.\nsend: [Text, Stars]\n"


def with_reviews(project):
    rows = [[1, "très bon", 4.5], [2, None, 1], [3, "très bon", 4.5]]
    project.source("reviews", {"Id": "integer", "Text": "string", "Stars": "number"}, rows)
    return project


def record(project, text, body=ASK, node="gen_ai.rated"):
    project.write("data/answers.csv", text)
    project.node(node, body + "recorded: data/answers.csv")


def config_of(project, node, savant_type):
    project.node("destination.out", f"input: {node}\nfile: out.csv")
    [found] = [entry for entry in project.built()["nodes"] if entry["type"] == savant_type]
    return found["config"]


def assert_another_question_stops_the_run(project, node, body, answer):
    """`body` asks for `words`, and then for `stars` with the same recording."""
    recording, body = f"Id,{answer}\n1,a\n2,b\n3,c\n", f"input: source.reviews\n{body}"
    record(project, recording, body, node)
    [offered] = re.findall("`(recorded_for: .+?)`", project("run").out)
    record(project, recording, f"{body}{offered}\n", node)
    assert "unchecked-recording" not in project("run").text
    record(project, recording, f"{body.replace('words', 'stars')}{offered}\n", node)
    assert "stale-recording" in project("run", code=1).text
