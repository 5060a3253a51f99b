import json
import os
import stat
import threading

import pytest

from savant_files import Flow, condition, edits, formula, rule, rules
from savflow import Project, builders
from secret_flows import (
    GITHUB,
    NAME,
    OTHER_TOKEN,
    TOKEN,
    bearer,
    calling,
    computing,
    delivering,
    exported,
    holders,
    imported,
    request,
)
from support import Folder, savflow

BUILT = "target/dev/workflow.json"
URL = "https://api.example.invalid/v1"
PLAIN = "made-up"  # only its place shows that it is a secret


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def with_raw(config):
    flow = calling(request())
    flow.add("connector_x", "Lookup", config, "Rates")
    return flow


def with_note(text):
    flow = calling(request())
    config = {"text": text, "width": 200, "height": 100}
    flow.nodes.append({"id": "notes_abcdef", "name": "Note", "type": "notes", "config": config})
    return flow


def with_keys(node=None, **keys):
    flow = calling(request())
    (flow[node] if node else flow.document).update(keys)
    return flow


def sent(**settings):
    return calling(request(**settings))


def with_constant(name, text):
    flow = calling(request())
    flow.add("edit", "Constants", edits(formula(name, f'"{text}"', "string")), "Orders Columns")
    return flow


PLACES = {
    "header pairs": (sent(headers=bearer(PLAIN)), PLAIN),
    "header mapping": (sent(headers={"X-API-Key": PLAIN}), PLAIN),
    "header in words": (sent(headers={"X-API-Key": "MyOwnToken"}), "MyOwnToken"),
    "header lists": (sent(headers=[["Cookie", f"a=1; sid={PLAIN}"]]), PLAIN),
    "header of several values": (sent(headers={"authorization": [f"Basic {PLAIN}"]}), PLAIN),
    "header lines": (sent(headers=f"Accept: */*\nAuthorization: Token {PLAIN}"), PLAIN),
    "header texts": (sent(headers=[f"Ocp-Apim-Subscription-Key: {PLAIN}"]), PLAIN),
    "header names": (sent(headers=[{"headerName": "X-Vendor-Key", "headerValue": PLAIN}]), PLAIN),
    "headers as JSON": (sent(headers=json.dumps(bearer(PLAIN))), PLAIN),
    "beside a column": (sent(headers={"Cookie": f"user={{{{Id}}}}; s={TOKEN}"}), TOKEN),
    "auth": (sent(auth={"type": "apiKey", "key": "X-Own", "value": PLAIN}), PLAIN),
    "awkward": (sent(auth={"user": "me", "password": "p'a\"s\\s #${HOME}\r\né x9"}), "x9"),
    "JSON body": (sent(body=f'{{"n": {{{{Units}}}}, "client_secret": "{PLAIN}"}}'), PLAIN),
    "form body": (sent(body=f"password={PLAIN}&grant_type=password"), PLAIN),
    "XML body": (sent(body=f'<a><wsse:Password Type="x">{PLAIN}</wsse:Password></a>'), PLAIN),
    "body": (sent(body={"login": {"refreshToken": PLAIN}}), PLAIN),
    "user": (sent(url=f"https://me:{PLAIN}@api.example.invalid/x"), PLAIN),
    "query": (sent(url=f"{URL}/{{{{Id}}}}?api_key={PLAIN}&page=2"), PLAIN),
    "key": (sent(url=f"{URL}?key={TOKEN}"), TOKEN),
    "webhook": (sent(url=f"https://hooks.slack.com/services/T0/B0/{PLAIN}"), PLAIN),
    "S3 link": (delivering(f"https://b.example.invalid/f?X-Amz-Expires=9&X-Amz-Signature={PLAIN}"), PLAIN),
    "Azure link": (delivering(f"https://b.example.invalid/f?sv=2024&sig={PLAIN}%3D"), PLAIN),
    "shared link": (delivering(f"https://acme.sharepoint.com/:f:/s/close/{PLAIN}?e=4"), PLAIN),
    "Drive link": (delivering(f"https://drive.google.com/drive/folders/{PLAIN}?usp=sharing"), PLAIN),
    "raw": (with_raw({"connection": {"host": "db", "password": PLAIN}}), PLAIN),
    "connection string": (with_raw({"dsn": f"Server=db;Uid=me;Pwd={PLAIN};"}), PLAIN),
    "formula": (computing(f'CONCAT(`Id`, "{GITHUB}")'), GITHUB),
    "joined in a formula": (computing(f'CONCAT("Bearer ", "{TOKEN}")'), TOKEN),
    "JWT key": (computing(f'JWT_ENCODE("HS256", "{PLAIN}", `Id`)'), PLAIN),
    "constant": (with_constant("API Key", TOKEN), TOKEN),
    "description": (with_keys("Rates", description=f"The password is {TOKEN}."), TOKEN),
    "workflow description": (with_keys(description=f"Log in with {GITHUB}"), GITHUB),
    "parameter": (with_keys(parameters=[{"name": "apiKey", "defaultValue": PLAIN}]), PLAIN),
    "node key": (with_keys("Rates", accessToken=PLAIN), PLAIN),
    "note": (with_note(f"<p>API key: {TOKEN}</p>"), TOKEN),
    "title": (calling(request(headers=bearer()), f"Call {TOKEN}"), TOKEN),
}


def settings_of(document):
    keys = ("config", "accessToken")
    steps = {node["name"]: [node.get(key) for key in keys] for node in document["nodes"]}
    return steps, document.get("parameters")


@pytest.mark.parametrize("place", PLACES)
def test_a_credential_goes_to_the_env_file_and_comes_back_in_a_build(tmp_path, place):
    flow, value = PLACES[place]
    project, said = imported(flow, tmp_path)
    assert said.count("secret-moved") == 1 and value not in said and "secret-in-file" not in said
    assert holders(project, value) == [".env"]
    assert value.lower() not in str([*project.contents(), said]).lower()
    assert settings_of(project.built()) == settings_of(flow.document)
    assert holders(project, value) == [".env", BUILT]
    assert mode(project.root / ".env") == mode(project.root / BUILT) == 0o600
    project.commit()
    assert value not in project.git("log", "-p")

    export = exported(project)
    assert "no change" in project("import", export).text
    (project.root / ".env").unlink()
    assert "no change" in project("import", export).text
    assert settings_of(project.built()) == settings_of(flow.document)


def test_well_known_tokens_are_found_by_their_form_alone(tmp_path):
    starts = (
        "ya29. AIza GOCSPX- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xapp- sk_live_ rk_test_ whsec_"
    )
    tail = "a1" * 16
    tokens = [start + tail for start in f"{starts} sk- shpat_ pat-na1- hf_ npm_ gsk_ dapi".split()]
    tokens += [f"eyJ{tail}.{tail}.{tail}", f"SG.{tail}.{tail}", "AKIA" + "A" * 16, "ASIA" + "A" * 16]
    flow = calling(request())
    for number, token in enumerate(tokens):
        flow.add("connector_x", f"Step {number}", {"text": f"Use\n{token} here"}, "Rates")
    project, _ = imported(flow, tmp_path)
    assert sorted(line.split("'")[1] for line in project.read(".env").splitlines()) == sorted(tokens)


def test_ordinary_values_stay(tmp_path):
    columns = {"Key": "string", "Token": "string", "Password": "string", "Token Count": "integer"}
    flow = Flow()
    flow.source("Orders", columns)
    flow.add("filter", "Coins", rules(rule("Token", "=", "USDC-2", "string")), "Orders Columns")
    flow.add("filter", "Same", condition('Key=Token&&Token=Password OR `Token` = "ETH2"'), "Coins")
    flow.add("edit", "Hidden", edits(hidden=["Password", "Token Count"]), "Same")
    flow["Hidden"]["description"] = "Bearer bonds. Key: customer number. Password: ask Ana. Token = Units2."
    headers = {
        "Authorization": "Bearer {{Token}}",
        "Idempotency-Key": "run-20250131",
        "X-Tenant-Id": "a1b2c3d4",
    }
    url = f"{URL}/8f14e45fceea167a5a36dedd4bea2543?key=INV-2025-001&pageToken=Ab3dE6gH9&token={{{{Key}}}}"
    flow.add("apiService", "Rates", request(url, headers=headers, auth="basic", maxTokens="200"), "Hidden")
    raw = {"key": "vendor_key", "joinKey": "Account Key", "tokenField": "Token", "password": "Password"}
    flow.add("connector_x", "Lookup", raw | {"sorts": [["Token", "asc"]], "tokenUrl": URL}, "Rates")
    project, said = imported(flow, tmp_path)
    assert not (project.root / ".env").exists(), project.read(".env")
    assert "secret" not in said


def test_no_secret_is_found_in_workflows_that_have_none(workflows, tmp_path):
    for file in workflows:
        result = Project.import_file(file, tmp_path / file.stem)
        assert not result.secrets
        assert "secret-in-file" not in [found.code for found in result.diagnostics]


def test_the_result_names_each_secret_and_its_files(tmp_path):
    flow = calling()
    flow.add("apiService", "Again", request(f"{URL}/{TOKEN}/x"), "Rates")
    result = savflow("import", flow.save(tmp_path / "x.json"), "new", "--format", "json", cwd=tmp_path)
    files = ["seeknal/apis/again.yml", "seeknal/apis/rates.yml"]
    assert result.json["secrets"] == [{"name": NAME, "files": files, "replaces": None}]


def test_what_an_import_leaves_out_is_not_stored(tmp_path):
    project, _ = imported(with_keys(validationEvidence={"password": TOKEN}), tmp_path)
    assert holders(project, TOKEN) == []


def test_the_lines_of_an_env_file_stay_and_git_is_made_to_ignore_it(tmp_path):
    folder = Folder(tmp_path / "project")
    before = f"# mine\r\nDB=1\r\n{NAME}=other".encode()
    folder.write(".env", before)
    folder.git("init", "-q")
    project, _ = imported(calling(), tmp_path)
    assert (project.root / ".env").read_bytes().startswith(before + b"\n")
    assert mode(project.root / ".env") == 0o600
    export = exported(project, (TOKEN, OTHER_TOKEN))
    project.write(".gitignore", project.read(".gitignore") + "!.env\n")
    project("import", export)
    project.commit()
    assert ".env" not in project.git("ls-files").split()


@pytest.mark.parametrize("trouble", ["tracked", "link"])
def test_no_secret_goes_into_an_env_file_that_is_tracked_or_a_link(tmp_path, trouble):
    folder = Folder(tmp_path / "project")
    outside = Folder(tmp_path).write("outside", "A=1\n")
    folder.write("README.md", "Mine\n")
    (folder.root / ".env").symlink_to(outside) if trouble == "link" else folder.write(".env", "A=1\n")
    folder.commit()
    before = folder.contents()
    said = folder("import", calling().save(tmp_path / "x.json"), code=1).text
    assert ("is a link" if trouble == "link" else "git rm --cached .env") in said
    assert folder.contents() == before


def test_a_missing_secret_stops_only_the_build(tmp_path, monkeypatch):
    project, _ = imported(calling(), tmp_path)
    project.write(".env", f"{NAME}=\n")
    monkeypatch.setenv(NAME, "")
    project("check")
    said = project("build", code=1).text
    assert "missing-secret" in said and f"{NAME}='…'" in said and "seeknal/apis/rates.yml:" in said
    assert not (project.root / BUILT).exists()


def test_the_environment_wins_over_the_env_file(tmp_path, monkeypatch):
    project, _ = imported(calling(), tmp_path)
    monkeypatch.setenv(NAME, OTHER_TOKEN)
    project("build")
    assert (holders(project, TOKEN), holders(project, OTHER_TOKEN)) == ([".env"], [BUILT])


def test_an_import_takes_no_name_that_the_environment_would_override(tmp_path, monkeypatch):
    monkeypatch.setenv(NAME, OTHER_TOKEN)
    project, _ = imported(calling(), tmp_path)
    assert f"Bearer {TOKEN}" in json.dumps(project.built())


def test_a_clone_cannot_pull_in_other_variables_or_another_project_s_secrets(project, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", TOKEN)
    project.source("s", {"K": "string"})
    url = f"{URL}?a=${{AWS_SECRET_ACCESS_KEY}}&b=$AWS_SECRET_ACCESS_KEY&c="
    project.node("api.a", f"input: source.s\nurl: {url}${{{NAME}}}")
    project.write(".env", f"{NAME}=${{AWS_SECRET_ACCESS_KEY}}\n")
    assert f'"{url}${{AWS_SECRET_ACCESS_KEY}}"' in json.dumps(project.built())

    (project.root / ".env").unlink()
    (project.root / ".env").symlink_to(Folder(tmp_path).write("other/.env", f"{NAME}={TOKEN}\n"))
    assert "is a link" in project("build", code=1).text


def test_an_export_cannot_ask_for_a_secret(tmp_path, monkeypatch):
    monkeypatch.setenv(NAME, TOKEN)
    flow = sent(url=f"{URL}?a=${{{NAME}}}")
    project, _ = imported(flow, tmp_path)
    assert settings_of(project.built()) == settings_of(flow.document)


def test_a_value_cannot_break_out_of_a_formula(tmp_path):
    project, _ = imported(computing(f'CONCAT(`Id`, "{GITHUB}")'), tmp_path)
    project.write(".env", project.read(".env").replace(GITHUB, 'a", "b'))
    assert "would change the formula" in project("build", code=1).text


def test_secrets_are_not_built_into_a_file_that_git_would_add(tmp_path):
    project, _ = imported(calling(), tmp_path)
    project.write("target/kept.json", "{}")
    project.git("add", "-f", "target/kept.json")
    for out in ("new/flow.json", "target/kept.json"):
        assert "tracked-secret" in project("build", "--out", out, code=1).text
    project.write(".gitignore", ".env\n")
    assert "tracked-secret" in project("build", code=1).text
    assert holders(project, TOKEN) == [".env"]

    outside = Folder(tmp_path).write("flow.json", "{}")
    project("build", "--out", outside)
    assert TOKEN in outside.read_text() and mode(outside) == 0o600


def test_watch_puts_secrets_back(tmp_path):
    project, _ = imported(calling(), tmp_path)
    rounds = Project(project.root).watch(stop=threading.Event())
    assert next(rounds).build.secrets == [NAME]
    rounds.close()
    assert holders(project, TOKEN) == [".env", BUILT]


def test_watch_rebuilds_when_a_secret_is_edited(tmp_path):
    project, _ = imported(calling(), tmp_path)
    stop = threading.Event()
    outcomes = Project(project.root).watch(stop=stop)
    assert next(outcomes).build.ok
    project.write(".env", project.read(".env").replace(TOKEN, OTHER_TOKEN))
    timeout = threading.Timer(20, stop.set)
    timeout.start()
    assert next(outcomes).build.ok
    timeout.cancel()
    outcomes.close()
    assert holders(project, OTHER_TOKEN) == [".env", BUILT]


def test_a_token_rotated_on_the_canvas_is_a_change_to_review(tmp_path):
    project, _ = imported(calling(), tmp_path)
    export, before = exported(project, (TOKEN, OTHER_TOKEN)), project.read(".env")
    said = project("import", export).text
    assert f"as `{NAME}_2`; it differs from `{NAME}`" in said
    assert TOKEN not in said and OTHER_TOKEN not in said
    assert project.read(".env").startswith(before) and holders(project, OTHER_TOKEN) == [".env"]
    project("apply", "--yes")
    assert f"Bearer {OTHER_TOKEN}" in json.dumps(project.built())
    assert "no change" in project("import", export).text


def test_a_token_rotated_here_is_not_undone_by_an_older_export(tmp_path):
    project, _ = imported(calling(), tmp_path)
    export = exported(project)
    project.write(".env", f"{NAME}={OTHER_TOKEN}\n")
    assert "no change" in project("import", export).text
    assert project.read(".env") == f"{NAME}={OTHER_TOKEN}\n"


def test_a_conflict_shows_no_value_and_stores_none(tmp_path):
    project, _ = imported(sent(url=f"{URL}?api_key={TOKEN}"), tmp_path)
    export = exported(project, (TOKEN, OTHER_TOKEN))
    project.write("seeknal/apis/rates.yml", project.read("seeknal/apis/rates.yml").replace("/v1", "/v2"))
    said = project("import", export, code=1).text
    assert "import-conflict" in said and TOKEN not in said and OTHER_TOKEN not in said
    assert holders(project, OTHER_TOKEN) == []


def test_a_clone_keeps_the_name_when_the_step_around_a_secret_changes(tmp_path):
    project, _ = imported(sent(url=f"{URL}?api_key={TOKEN}"), tmp_path)
    export = exported(project, ('"Rates"', '"FX"'), (TOKEN, f"{TOKEN}&page=2"))
    (project.root / ".env").unlink()
    project("import", export)
    assert "${SAVFLOW_SECRET_RATES_API_KEY}&page=2" in project.read(".seeknal/drafts/draft_api_rates.yml")


@pytest.mark.parametrize("typed", [f"?api_key={TOKEN}", "/${SAVFLOW_SECRET_OWN}/x", "?k={{own}}"])
def test_what_the_user_typed_is_no_change(project, typed):
    project.write("savflow.yml", "name: T\nparameters:\n  own: ${SAVFLOW_SECRET_OWN}\n")
    project.source("s", {"K": "string"})
    project.node("api.a", f"input: source.s\nurl: {URL}{typed}")
    project.write(".env", "SAVFLOW_SECRET_OWN=abc\n")
    export = exported(project)
    assert "no change" in project("import", export).text
    (project.root / ".env").unlink()
    assert "no change" in project("import", export).text


@pytest.mark.parametrize(
    ("file", "added"),
    [
        (
            "seeknal/apis/a.yml",
            f"savant:\n  apiServiceConfig:\n    headers: [{{key: Cookie, value: {PLAIN}}}]",
        ),
        ("seeknal/apis/a.yml", f"# {URL}?sig={PLAIN}"),
        ("savflow.yml", f"parameters:\n  api_key: {PLAIN}"),
        ("savflow.yml", f"environments:\n  prod:\n    bindings:\n      api.a: {URL}?sig={PLAIN}"),
    ],
)
def test_check_warns_of_a_typed_credential_without_showing_it(project, file, added):
    project.source("s", {"Password": "string", "Token": "string"})
    project.node("api.a", f"input: source.s\nurl: {URL}")
    assert "secret-in-file" not in project.codes("warning")
    text = f"{project.read(file)}{added}\n"
    project.write(file, text)
    [found] = (found for found in project.diagnostics() if found["code"] == "secret-in-file")
    assert (found["severity"], found["file"], found["line"]) == ("warning", file, text.count("\n"))
    assert "${SAVFLOW_SECRET_" in found["help"] and PLAIN not in project("check").text
    project.write(
        file, text.replace(PLAIN, '"${SAVFLOW_SECRET_X}"' if "Cookie" in added else "${SAVFLOW_SECRET_X}")
    )
    assert "secret-in-file" not in project.codes("warning")


@pytest.mark.filterwarnings("ignore")
def test_a_saved_flow_keeps_its_credentials_out_of_the_drafts(tmp_path):
    flow, project = builders.Flow("Rates"), Folder(tmp_path / "project")
    for node in sent(url=f"{URL}?api_key={TOKEN}").nodes:
        flow.add(node)
    assert TOKEN in json.dumps(flow.compile(out=False))
    flow.save(project.root)
    assert holders(project, TOKEN) == [".env"]
    project("apply", "--yes")
    assert flow.save(project.root) == []
    assert os.path.getsize(project.root / ".env") == len(f"SAVFLOW_SECRET_RATES_API_KEY='{TOKEN}'\n")
