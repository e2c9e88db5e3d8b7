"""The replay report in a real browser."""

import io
import json
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from box_world import CRATE
from PIL import Image
from playwright.sync_api import expect
from recordings import recording, write_bare_mcap, write_ros2
from test_replay import MARKUP, MOVED, RedFinder, vl3d

from vl3d_ros import Answer, Box, Candidate, Cloud, Grounding, Status
from vl3d_ros.replay import run
from vl3d_ros.replay.cases import Case, write_cases
from vl3d_ros.replay.page import MAX_SCENES
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.point_cloud2 import decode_cloud

NO_MODEL = "photographs are not used: cannot load a model"
CORNER = Box.of((3.8, 1.8, 0.06), (0.1, 0.1, 0.12))
EXPECTED, MATCH, RED = (46, 230, 166), (255, 165, 31), (200, 20, 20)
CASES = [
    Case("ground", "the crate", 1.5, (CRATE,), group="early"),
    Case("ground", "either crate", None, (MOVED,), group="late"),
    Case("ground", "the refused crate", None, (MOVED,), group="late"),
    Case("ground", MARKUP, None, (MOVED,), group=MARKUP),
    Case("ground", "the cup in the corner", None, (CORNER,)),
    Case("ask", "How many crates?", None, answers=("2", "3", "4", "a few", "several")),
    Case("ask", "Too early?", 0, answers=("1",)),
    *(Case("ask", "And now?", 0.1 + 0.2 * step) for step in range(18)),
]


class Scripted(RedFinder):
    """Goes wrong in each way that the page has to explain."""

    camera = SimpleNamespace(get=lambda: None, problem=NO_MODEL)

    def ground(self, scene, text, viewer):
        cup, crate = Candidate(CORNER, 0.5, "cup", 1), Candidate(MOVED, 0.4, MARKUP, 0)
        if text == "either crate":
            return Grounding(text, Status.AMBIGUOUS, (cup, crate), 2, ("two fit equally", NO_MODEL))
        if text == "the refused crate":
            return Grounding(text, Status.NOT_FOUND, (crate, cup), 0)
        if text == "the cup in the corner":
            return Grounding(text, Status.FOUND, (cup,), 1)
        return super().ground(scene, text, viewer)

    def ask(self, scene, text, viewer):
        return Answer(text, "One.", (Candidate(MOVED, 0.9, "crate", 0),) if "crates" in text else ())


def write_report(bag, cases):
    write_cases(bag.parent / "cases.jsonl", cases)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "load_engine", lambda *_: Scripted())
        vl3d("replay", bag, "--cases", bag.parent / "cases.jsonl", "--html", bag.parent / "report.html")
    return bag.parent / "report.html"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    records = recording(20, lambda number: [CRATE if number < 10 else MOVED])
    return write_report(write_ros2(tmp_path_factory.mktemp("report") / "bag", records), CASES)


def drawn(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return np.asarray(Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB"))


def bounds_of(colour, picture):
    """Left, top, right and bottom, as shares of the picture."""
    rows, columns = np.nonzero((picture == colour).all(2))
    assert len(rows) > 100
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (picture.shape[1::-1] * 2)


def test_it_opens_on_the_first_failure_and_explains_it(page, report):
    page.goto(report.as_uri())
    expect(page.locator("#notes li")).to_have_text([NO_MODEL])
    expect(page.locator("#cases li:visible")).to_have_count(4)
    expect(page.locator("#request")).to_have_text("either crate")
    expect(page.locator("#why")).to_contain_text("Box 2 is on the expected one (IoU 1.00)")
    expect(page.locator("#case-notes li")).to_have_text(["two fit equally"])
    first_box = page.locator("#boxes tr").first.locator("td")
    assert first_box.all_inner_texts() == [
        "1. cup",
        "0.50",
        "0.00",
        "match, scored",
    ]

    page.get_by_label("Next case").click()
    expect(page.locator("#why")).to_contain_text("but it was refused")
    expect(page.locator("#boxes tr").first).to_contain_text("refused, scored")
    page.get_by_label("Next case").click()
    expect(page.locator("#facts")).to_contain_text("2 | 3 | 4 | a few | severalEvidencecrate")
    page.get_by_label("Next case").click()
    expect(page.locator("#why")).to_have_text("No frame had been fused by this time.")
    page.goto(f"{report.as_uri()}#case=20")
    expect(page.locator("#facts")).to_contain_text("the answer rests on no object")


def test_a_case_has_a_link_that_survives_a_reload_and_back(page, report):
    page.goto(f"{report.as_uri()}#case=no-such-case")
    page.get_by_label("failures only").uncheck()
    page.get_by_role("link", name="the cup in the corner").click()
    page.reload()
    expect(page.locator("#cases [aria-current]:visible")).to_contain_text("the cup in the corner")
    page.go_back()
    expect(page.locator("#request")).to_have_text("either crate")


def test_search_and_the_keyboard(page, report):
    page.goto(f"{report.as_uri()}#case=5")
    page.keyboard.press("/")
    page.keyboard.type("CRATE late")
    expect(page.locator("#count")).to_have_text("2 of 25 cases")
    page.keyboard.press("Enter")
    expect(page.locator("#request")).to_have_text("either crate")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#request")).to_have_text("the refused crate")


def test_a_small_box_in_a_corner_stays_in_the_middle_while_turning_and_zooming(page, report):
    page.goto(f"{report.as_uri()}#case=5")
    first = drawn(page)
    page.locator("#view").hover()
    for _ in range(5):  # As a trackpad does. A notch of a wheel is 100.
        page.mouse.wheel(0, -25)
    zoomed = drawn(page)
    for key in ("ArrowLeft", "ArrowLeft", "ArrowDown"):
        page.locator("#view").press(key)
    turned = drawn(page)
    assert (turned != zoomed).any()
    assert page.evaluate("sceneView.zoom") == pytest.approx(1.28, abs=0.01) and (zoomed != first).any()
    for picture in (first, zoomed, turned):
        left, top, right, bottom = bounds_of(EXPECTED, picture)
        assert left < 0.5 < right and top < 0.45 and bottom > 0.55


def test_what_hides_the_box_is_cut_away(page, report):
    page.goto(f"{report.as_uri()}#case=4")
    page.mouse.move(400, 330)
    page.mouse.down()
    page.mouse.move(400, 240)  # Down to the floor.
    page.mouse.up()
    page.evaluate("sceneView.azimuth = Math.PI / 4; sceneView.redraw()")  # Behind the far wall.
    with_cut = (drawn(page) == RED).all(2).sum()
    page.get_by_label("cut away").uncheck()
    assert with_cut > 5000 and (drawn(page) == RED).all(2).sum() < with_cut / 2


def test_each_case_is_drawn_in_the_scene_of_its_time(page, report):
    scenes = json.loads(re.search(r'id="data">(.*)</script>', report.read_text())[1])["scenes"]
    assert 1 < len(scenes) <= MAX_SCENES and scenes[-1]["time"] == pytest.approx(3.8, abs=0.01)
    for number in (1, 4):  # Before and after the crate was moved.
        page.goto(f"{report.as_uri()}#case={number}")
        picture = drawn(page)
        assert (picture[len(picture) // 3 : -len(picture) // 3] == RED).all(2).sum() > 3000
        bounds_of(MATCH, picture)


@pytest.mark.parametrize("width", [390, 680, 960])
def test_text_stays_text_and_fits_at_each_width(page, report, width):
    page.set_viewport_size({"width": width, "height": 720})
    page.goto(report.as_uri())
    page.locator("#headline").click()
    page.get_by_label("failures only").uncheck()
    page.locator("#cases a").nth(3).click()
    expect(page.locator("#request")).to_have_text(MARKUP)
    expect(page.locator("#summary")).to_contain_text(MARKUP)
    expect(page.locator("#view")).to_be_in_viewport(ratio=0.6)
    assert page.title() == "Replay of bag" and not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_partial_bag_without_colour(page, tmp_path):
    def colourless(topic, time, message):
        if topic == "/points":
            message = messages.cloud_message(Cloud(decode_cloud(message).xyz), time, "sensor")
        return topic, time, message

    *frames, static = (colourless(*record) for record in recording())
    bag = write_bare_mcap(tmp_path / "cut.mcap", [static, *frames], chunked=False)
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size * 3 // 4])
    page.goto(write_report(bag, [replace(CASES[2], boxes=(CRATE,))]).as_uri())
    expect(page.locator("#title")).to_have_text("Replay of cut.mcap (partial)")
    expect(page.locator("#notes")).to_contain_text("the bag is partial")
    assert len(np.unique(drawn(page).reshape(-1, 3), axis=0)) > 100
