"""The page, in headless Chromium."""

import csv
import json
from itertools import combinations

import pytest
from playwright.sync_api import expect

from corpora import topic_of
from explorers import settle

expect.set_options(timeout=20_000)


@pytest.fixture
def visit(page, explorer):
    def go(query=""):
        page.goto(explorer.url + query)
        settle(page)

    return go


def labels(page):
    settle(page)
    return page.locator(".topic .label").all_text_contents()


def sizes(page):
    settle(page)
    return [int(text.split()[0]) for text in page.locator(".topic .size").all_text_contents()]


def listed_ids(page):
    settle(page)
    return page.locator("#list .id").all_text_contents()


def test_search_gather_and_go_back(page, visit):
    visit("?p=6")
    page.get_by_role("searchbox").fill("report")
    page.keyboard.press("Enter")
    first_labels, first_sizes = labels(page), sizes(page)
    assert len(first_labels) == 6
    assert page.locator("#list mark").first.text_content().lower() == "report"
    expect(page.locator("#times")).to_contain_text("Search")

    page.get_by_role("checkbox").nth(0).check()
    page.get_by_role("checkbox").nth(2).check()
    subjects = set(map(topic_of, listed_ids(page)))
    assert len(subjects) == 2
    page.get_by_role("button", name="Gather and scatter").click()
    assert sum(sizes(page)) == first_sizes[0] + first_sizes[2]
    assert set(map(topic_of, listed_ids(page))) == subjects
    crumb = f"{first_labels[0]} + {first_labels[2]}"
    expect(page.locator("#trail li")).to_have_text(["topics.jsonl", "“report”", crumb])

    page.go_back()
    expect(page.locator(".topic .label")).to_have_text(first_labels)
    expect(page.locator(".topic :checked")).to_have_count(2)
    page.go_forward()
    expect(page.locator("#trail [aria-current]")).to_have_text(crumb)


def test_an_address_restores_the_page_whatever_the_later_settings(page, visit, explorer):
    visit("?q=report&p=6")
    size = sizes(page)[1]
    page.locator(".face").nth(1).dblclick()
    settle(page)
    page.get_by_label("Topics", exact=True).fill("3")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_label("Method").select_option("direct")
    assert len(labels(page)) == 3
    assert sum(sizes(page)) == size
    page.locator(".face").last.click()
    before = labels(page), listed_ids(page)

    visit(page.url.removeprefix(explorer.url))
    assert (labels(page), listed_ids(page)) == before
    page.get_by_role("link", name="“report”").click()
    assert len(labels(page)) == 6


def test_an_empty_query_browses_down_to_one_document(page, visit):
    visit()
    assert sum(sizes(page)) == 604
    expect(page.get_by_label("Method")).to_be_disabled()
    while (before := sizes(page)) != [1]:
        page.locator(".face").last.dblclick()
        assert sum(sizes(page)) == before[-1]
    assert len(listed_ids(page)) == 1


def test_a_label_is_hidden_and_shown_again(page, visit):
    visit("?q=report&p=6")
    before, before_sizes = labels(page), sizes(page)
    page.locator(".topic").first.hover()
    page.get_by_label(f"Hide the label {before[0]}").click()
    assert before[0] not in labels(page)
    assert sizes(page) == before_sizes
    page.get_by_label(f"Show the label {before[0]} again").click()
    assert labels(page) == before


def test_the_keyboard_is_enough(page, visit):
    visit("?p=6")
    page.keyboard.press("/")
    page.keyboard.type("gig report -gig")  # A "g" in the box must not gather.
    page.keyboard.press("Control+a")
    page.keyboard.type("report\n")
    before = sizes(page)
    for _ in range(20):
        if page.locator(".face:focus").count():
            break
        page.keyboard.press("Tab")
    for key in ("Space", "Escape", "ArrowRight", "Space", "ArrowRight", "Tab", "Space", "g"):
        page.keyboard.press(key)
    assert sum(sizes(page)) == before[1] + before[2]
    expect(page.locator(".face").first).to_be_focused()


def test_tiles_are_in_proportion_and_do_not_overlap(page, visit):
    visit("?q=report&p=12")
    boxes = [tile.bounding_box() for tile in page.locator(".topic").all()]
    shares = [
        (box["width"] + 4) * (box["height"] + 4) / size
        for box, size in zip(boxes, sizes(page), strict=True)
    ]
    assert max(shares) / min(shares) < 1.02
    for a, b in combinations(boxes, 2):
        axes = ("x", "width"), ("y", "height")
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in axes)


@pytest.mark.parametrize("query", ["", "?q=ferret&layout=list", "?q=" + "x" * 300])
def test_a_narrow_screen_needs_no_sideways_scrolling(page, visit, query):
    page.set_viewport_size({"width": 340, "height": 700})
    visit(query)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 340


def test_more_hits_continue_the_ranking(page, visit):
    visit("?q=report")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".rank")).to_have_text([str(rank) for rank in range(1, 61)])


def test_markup_in_documents_queries_and_addresses_stays_text(page, visit, hostile):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit("?q=ferret&hide=<img src=x onerror='window.ran=1'>")
    for summary in page.locator("summary").all():
        summary.click()
    assert set(listed_ids(page)) == {document.id for document in hostile}
    assert hostile[0].title in page.locator("#list .title").all_text_contents()
    assert set(page.locator(".text").all_text_contents()) == {each.text for each in hostile}
    assert page.locator("#results :is(script, img, style, a, b)").count() == 0

    page.get_by_role("searchbox").fill(hostile[0].title + " nowhere")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(hostile[0].title)
    assert page.evaluate("() => window.ran") is None
    assert not [url for url in requests if url.endswith("/x")]


def test_exports_and_the_call_match_the_screen(page, visit):
    visit("?q=report&p=6&method=nodes&pick=2")
    files = {}
    for kind in ("JSON", "CSV"):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Export {kind}").click()
        files[kind] = download.value.path().read_text("utf-8-sig")
    assert [cluster["label"] for cluster in json.loads(files["JSON"])["clusters"]] == labels(page)
    assert [row["id"] for row in csv.DictReader(files["CSV"].splitlines())][:30] == listed_ids(page)

    page.get_by_role("button", name="API call").click()
    expect(page.locator("#code")).to_contain_text("method='nodes'")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    scope = {}
    exec(page.evaluate("() => navigator.clipboard.readText()"), scope)
    assert [cluster.label for cluster in scope["response"].clusters] == labels(page)


def test_no_hits_and_errors_offer_a_way_on(page, visit):
    visit("?q=nowhere")
    expect(page.get_by_role("alert")).to_contain_text("No hits for “nowhere”")
    page.get_by_role("link", name="Browse all documents").click()
    assert labels(page)

    visit("?q=report&p=500")
    expect(page.get_by_role("alert")).to_contain_text("p is 500, but must be from")
    page.get_by_role("link", name="Start over").click()
    assert labels(page)

    page.context.set_offline(True)
    page.locator(".face").first.click()
    expect(page.get_by_role("alert")).to_contain_text("The explorer does not answer")
    page.context.set_offline(False)
    page.get_by_role("link", name="Try again").click()
    expect(page.locator(".topic :checked")).to_be_visible()


def test_a_slow_answer_does_not_replace_a_later_one(page, visit):
    visit()
    held = []
    page.route("**/api/topics?q=puck", lambda route: held.append(route))
    for query in ("puck", "yeast"):
        page.get_by_role("searchbox").fill(query)
        page.keyboard.press("Enter")
    settle(page)
    for route in held:
        route.continue_()
    page.locator(".face").first.click()
    assert set(map(topic_of, listed_ids(page))) == {"baking"}
