import shutil
import webbrowser
from xml.etree import ElementTree

import pytest

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & $data"


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def sales(project):
    project.source(
        "orders", {"Region": "string", "Sales": "number"}, [["North", 50], ["South", 200], ["East", 300]]
    )
    project.node("filter.large", "input: source.orders\nwhere: Sales > 100")
    project.node(
        "summarize.totals", "input: filter.large\ngroup_by: [Region]\naggregates: {Total: SUM(Sales)}"
    )
    project.node("destination.report", "input: summarize.totals\nfile: report.csv")
    project.node("destination.copy", "input: source.orders\nfile: copy.csv")
    return project


@pytest.fixture
def opened(browser, sales):
    """Opens the page, and afterwards asserts that it raised no error and asked for nothing but itself."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", problems.append)
    page.on("request", lambda request: request.url.endswith("view.html") or problems.append(request.url))

    def open_page(*options):
        page.goto((sales.root / sales("view", "--format", "json", *options).json["path"]).as_uri())
        return page

    yield open_page
    page.close()
    assert not problems


def step(page, node_id):
    return page.locator(f'.step[data-node="{node_id}"]').first


def lit(page):
    return set(page.locator(".step.lit").evaluate_all("steps => steps.map(step => step.dataset.node)"))


def test_a_click_shows_settings_columns_lineage_and_the_last_row_count(sales, opened):
    sales("run")
    page = opened()
    step(page, "summarize.totals").click()
    panel = page.locator("#panel")
    for expected in ("SUM(Sales)", "2 rows in the last run", "filter.large", "destination.report"):
        assert expected in panel.inner_text()
    assert lit(page) == {"source.orders", "filter.large", "summarize.totals", "destination.report"}
    panel.locator("summary", has_text="Total").click()
    panel.get_by_role("button", name="source.orders · Sales").click()
    assert panel.locator("h2").inner_text() == "Orders"


def test_search_finds_a_column_and_enter_goes_to_the_best_match(opened):
    page = opened()
    page.keyboard.type("/total")
    assert lit(page) == {"summarize.totals", "destination.report"}
    page.keyboard.press("Enter")
    assert page.locator("#panel h2").inner_text() == "Totals"


def test_dragging_pans_the_wheel_zooms_and_fit_undoes_both(opened):
    page = opened()
    start = step(page, "filter.large").bounding_box()
    page.mouse.move(100, 100)
    page.mouse.down()
    page.mouse.move(160, 130)
    page.mouse.up()
    assert step(page, "filter.large").bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=1)
    page.locator("#canvas").dispatch_event("wheel", {"deltaY": -300})
    assert step(page, "filter.large").bounding_box()["width"] > 1.5 * start["width"]
    page.click("#fit")
    assert step(page, "filter.large").bounding_box() == pytest.approx(start, abs=1)


def test_a_diff_colours_what_changed(sales, opened):
    sales.commit()
    sales.node("filter.large", "input: source.orders\nwhere: Sales > 250")
    sales.node("filter.small", "input: source.orders\nwhere: Sales < 9")
    (sales.root / "seeknal/destinations/copy.yml").unlink()
    page = opened("--diff", "HEAD")
    marks = {"filter.large": "modified", "filter.small": "added", "destination.copy": "removed"}
    for node_id, mark in (marks | {"destination.report": "affected"}).items():
        assert mark in step(page, node_id).get_attribute("class")
    step(page, "filter.large").click()
    assert "Sales > 100" in page.locator("#panel").inner_text()


def test_users_text_stays_text(sales, opened):
    quoted = "'" + HOSTILE.replace("'", "''") + "'"
    sales.write("savflow.yml", f"name: {quoted}\ngroups: {{g: {{title: {quoted}, color: {quoted}}}}}")
    sales.node("filter.large", f"input: source.orders\nwhere: Sales > 1\ngroup: g\ntitle: {quoted}")
    page = opened()
    step(page, "filter.large").click()
    assert page.title() == page.locator("#panel h2").inner_text() == HOSTILE
    assert page.locator("img").count() == 0


def test_a_thousand_nodes_can_be_searched_and_read(sales, opened):
    for index in range(1000):
        upstream = f"filter.f{index - 1}" if index % 40 else "source.orders"
        sales.node(f"filter.f{index}", f"input: {upstream}\nwhere: Sales > {index}")
    page = opened()
    page.fill("#search", "f777")
    page.keyboard.press("Enter")
    box = step(page, "filter.f777").bounding_box()
    assert box["width"] > 50
    assert 0 < box["x"] < page.viewport_size["width"]


def test_the_picture_alone_is_well_formed_svg(sales):
    sales.node("filter.large", 'input: source.orders\nwhere: Sales > 1\ntitle: "<a> & \\b"')
    sales("view", "--out", "graph.svg")
    assert "<a> & \ufffd" in list(ElementTree.parse(sales.root / "graph.svg").getroot().itertext())


def test_no_browser_opens_without_a_terminal(sales, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", pytest.fail)
    assert "view.html" in sales("view").out


def test_an_unknown_file_ending_is_refused(sales):
    assert "`.svg`" in sales("view", "--out", "savflow.yml", code=1).err
