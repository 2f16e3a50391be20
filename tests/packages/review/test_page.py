"""The web page, in a real browser where there is one."""

import json
import re
import shutil

import pytest

import ssisexpr

from ..builder import DTS, Package, child
from .projects import database, orders

HOSTILE = "</script><img src=x onerror=\"document.title='taken'\"><!--"


def data_of(path):
    html = ssisexpr.draw_packages(path).html
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def apart(boxes):
    return all(
        x + width <= other[0]
        or other[0] + other[2] <= x
        or y + height <= other[1]
        or other[1] + other[3] <= y
        for at, (x, y, width, height) in enumerate(boxes)
        for other in boxes[:at]
    )


@pytest.mark.parametrize(
    ("second", "is_kept"), [("10,20", True), ("300,21", False), ("NaN,x", False)]
)
def test_a_saved_layout_is_used_if_it_can_be(tmp_path, second, is_kept):
    package = Package()
    package.constraint(package.task("A"), package.task("B"))
    nodes = (
        f'<NodeLayout Size="150,42" Id="Package\\{name}" TopLeft="{at}"/>'
        for name, at in (("A", "310,20"), ("B", second))
    )
    child(
        package.element, DTS + "DesignTimeProperties"
    ).text = f"<Objects>{''.join(nodes)}</Objects>"
    first, other = (
        t["box"] for t in data_of(package.write(tmp_path / "P.dtsx"))["packages"][0]["tasks"]
    )
    assert ([first, other] == [[300, 0, 150, 42], [0, 0, 150, 42]]) == is_kept
    assert is_kept or first[1] + first[3] < other[1]


def test_boxes_that_have_no_saved_place_do_not_overlap(tmp_path):
    package = Package()
    tasks = [package.task(f"T{'x' * number}") for number in range(30)]
    for before, after in [(0, 1), (1, 2), (0, 2), (2, 0), (3, 3), *((5, n) for n in range(6, 25))]:
        package.constraint(tasks[before], tasks[after])
    drawn = data_of(package.write(tmp_path / "P.dtsx"))["packages"][0]
    assert apart([task["box"] for task in drawn["tasks"]])
    assert drawn["size"][0] < 2000


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is absent")
    folder = tmp_path_factory.mktemp("page")
    master = Package(name=HOSTILE)
    master.constraint(
        master.sql(HOSTILE, HOSTILE, database(master)), master.call("Run", "Load.dtsx")
    )
    master.call("Lost", "Lost.dtsx")
    master.write(folder / "Master.dtsx")
    orders().write(folder / "Load.dtsx")
    (folder / "page.html").write_text(ssisexpr.draw_packages(folder).html, "utf-8")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page, events = browser.new_page(), []
        page.on("pageerror", events.append)
        page.on("console", events.append)
        page.on("request", lambda request: events.append(request.url))
        page.goto(address := (folder / "page.html").as_uri())
        yield page
        assert events == [address]


def texts(page, selector):
    page.wait_for_selector(selector, timeout=10_000)
    return page.locator(selector).all_text_contents()


def test_by_mouse(page):
    page.click("#home")
    page.click(".box:has-text('Master')")
    page.click(".box:has-text('Lost')")
    assert "Lost.dtsx is not among the files" in texts(page, "#details:has(h2:text-is('Lost'))")[0]
    page.click(".box:has-text('onerror')")
    assert texts(page, "#details pre") == [HOSTILE]
    assert page.locator("img").count() == 0
    page.dblclick(".box:has-text('Run')")
    page.dblclick(".box:has-text('Fill')")
    page.click(".box:has-text('Merge Join')")
    assert "inner" in texts(page, "#details:has(h2:text-is('Orders')) dd")
    page.click("#details a:text-is('Price')")
    assert texts(page, ".box.lit .name") == ["Items", "Orders", "Add", "Sales"]
    assert page.locator(".link.lit").count() == 3


def test_by_keyboard(page):
    page.click("#home")
    page.keyboard.press("/")
    page.keyboard.type("truncate")
    page.keyboard.press("Enter")
    assert texts(page, ".box[aria-pressed=true] .name") == ["Empty"]
    page.focus(".box[aria-pressed=true]")
    for key in ("ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    assert texts(page, ".box:focus:has-text('Source') .name") == ["Items"]
    page.keyboard.press("Escape")
    assert texts(page, ".box:focus:has-text('Task') .name") == ["Fill"]


def test_light_and_dark(page):
    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    page.click("#theme")
    assert ground() == light
