"""The page, in headless Chromium. Every test also fails on a script error or an outside request."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = '<img src=x onerror="window.pwned=1"><b>bold</b>'
VIEWS = ("locate", "cities", "query", "ontology")

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@pytest.fixture
def visit(browser, tiny):
    """Opens a view, and waits until it is ready."""
    page, problems, origins = browser.new_page(), [], set()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda m: "Content Security Policy" in m.text and problems.append(m.text))
    page.on("request", lambda r: r.url.startswith((*origins, "data:")) or problems.append(r.url))

    def open_view(view, server=tiny):
        origins.add(server.url)
        page.goto(f"{server.url}/#{view}")
        page.wait_for_selector(f"[data-view={view}][data-ready]")
        return page

    yield open_view
    assert page.evaluate("[window.pwned, localStorage.length, document.cookie]") == [None, 0, ""]
    page.close()
    assert problems == []


def status(page):
    return page.locator("section:not([hidden]) .status")


def test_posts_are_located_by_keyboard_alone(visit):
    page = visit("locate")
    for _ in range(5):
        page.keyboard.press("Tab")
    page.keyboard.type("🎉🎉 Fenway Park, go Red Sox\nLunch.\nOff to Chicago")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(status(page)).to_contain_text("point to Boston")
    expect(page.locator("#ranking button").first).to_contain_text("%")
    expect(page.locator("mark")).to_have_text(["Fenway Park", "Red Sox"])
    expect(page.locator("#map .name")).to_contain_text("Boston")
    assert page.locator("#map .land path").count() > 200

    page.get_by_role("button", name="Chicago").press("Enter")
    expect(page.locator("mark")).to_have_text(["Chicago"])
    expect(page.locator("#map .name")).to_contain_text("Chicago")


def test_no_evidence_clears_the_last_answer(visit):
    page = visit("locate")
    for text, said in (("Chicago", "Chicago"), ("Lunch.", "No evidence")):
        page.fill("#posts", text)
        page.get_by_role("button", name="Locate").click()
        expect(status(page)).to_contain_text(said)
    expect(page.locator("#answer")).to_be_hidden()
    expect(page.locator(".pin")).to_have_count(0)


def drop(page, name, text):
    files = page.evaluate_handle(
        "([n, t]) => { const d = new DataTransfer(); d.items.add(new File([t], n)); return d; }",
        [name, text],
    )
    page.dispatch_event("#posts", "drop", {"dataTransfer": files})


def test_a_dropped_file_gives_every_account(visit):
    page = visit("locate")
    drop(page, "posts.csv", "account,text\na,Fenway Park\nb,Chicago\n")
    expect(status(page)).to_contain_text("2 accounts in posts.csv")
    page.select_option("#account", index=1)
    expect(page.locator("mark")).to_have_text(["Chicago"])
    page.set_input_files("#file", {"name": "bad.json", "mimeType": "", "buffer": b'{"a": ['})
    expect(page.locator(".status.error")).to_contain_text("bad.json")


def test_posts_ids_and_labels_stay_text(visit, start, cli, tiny_dump, tiny_cities, tmp_path):
    dump = tmp_path / "links.nt"
    odd = "<http://dbpedia.org/resource/%3Cb%3Ebold%3C/b%3E>"
    link = "<http://dbpedia.org/ontology/wikiPageWikiLink>"
    dump.write_text(f"<http://dbpedia.org/resource/Chicago> {link} {odd} .\n")
    assert not cli("load", tiny_dump, dump, "--cities", tiny_cities, "--kb", tmp_path / "kb").code
    server = start("--kb", tmp_path / "kb")

    page = visit("locate", server)
    accounts = [{"id": MARKUP + str(i), "posts": [f"{MARKUP} Fenway Park"]} for i in range(2)]
    drop(page, "<b>.json", json.dumps(accounts))
    expect(page.locator("#marked li")).to_have_text(f"{MARKUP} Fenway Park")
    expect(page.locator("#account option").first).to_contain_text(MARKUP)

    visit("cities", server).fill("#entity-filter", "bold")
    expect(page.locator("#entities th[scope=row]")).to_have_text(["<b>bold</b>"])

    visit("query", server)
    set_query(page, f"SELECT (<urn:a'b&lt;> AS ?iri) ('{MARKUP}' AS ?text) {{}}")
    expect(page.locator("#results td")).to_have_text(["<urn:a'b&lt;>", MARKUP])
    expect(page.locator("main b, main img")).to_have_count(0)


def test_a_citys_entities_are_compared_across_the_measures(visit, cli, tiny_kb):
    page = visit("cities")
    page.fill("#city", "boston")
    page.keyboard.press("Enter")
    expect(page.locator("#city-name")).to_contain_text("Boston")
    run = cli("entities", "Boston", "--format", "jsonl", "--kb", tiny_kb)
    names = [json.loads(line)["name"] for line in run.out.splitlines()][:5]
    rows = page.locator("#entities th[scope=row]")
    for at, name in enumerate(names):
        expect(rows.nth(at)).to_contain_text(name)
    page.get_by_role("button", name="jaccard").press("Enter")
    run = cli("entities", "Boston", "--measure", "jaccard", "--format", "jsonl", "--kb", tiny_kb)
    expected = [json.loads(line)["jaccard"] for line in run.out.splitlines()][:3]
    shown = [float(text) for text in page.locator("td.sorted").all_inner_texts()[:3]]
    assert shown == pytest.approx(expected, rel=0.01)

    page.fill("#city", "portland")
    page.keyboard.press("Enter")
    expect(page.locator("#city-name")).to_have_text("Portland, Oregon")
    page.get_by_role("button", name="Portland, Maine").click()
    expect(page.locator("#entities")).to_contain_text("Casco Bay")

    page.fill("#city", "Atlantis")
    page.keyboard.press("Enter")
    expect(status(page)).to_contain_text("no city “Atlantis”")


def set_query(page, text):
    page.click("#editor .CodeMirror")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")


def test_the_editor_runs_examples_shows_errors_and_lets_the_focus_go(visit):
    page = visit("query")
    page.select_option("#example", label="The cities that an entity points to")
    expect(page.locator("#results thead")).to_contain_text("evidence")
    expect(page.locator("#results tbody")).to_contain_text("dbr:Boston")
    set_query(page, "SELECT * { ?s rdfs:la")
    page.keyboard.press("Control+Space")
    expect(status(page)).to_contain_text("not valid SPARQL")
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.closest('#editor')")


def test_the_reference_has_the_ontologys_terms(visit):
    annotation = visit("ontology").locator("article", has_text="kb:tversky →")
    expect(annotation.locator("h2")).to_have_text("kb:Annotation")


def test_no_view_is_wider_than_a_phone(visit):
    page = visit("locate")
    page.set_viewport_size({"width": 360, "height": 700})
    page.click("#sample")
    page.wait_for_selector("mark")
    for view in VIEWS:
        assert visit(view).evaluate("document.documentElement.scrollWidth") <= 360, view
