"""The page in a real browser: Chromium on the PATH, or the program that KORTTI_BROWSER names."""

import functools
import json
import os
import re
import shutil

import pytest

from games import bidding
from kortti import parse_card, records
from web.helpers import has_choice, is_finished, legal

PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # The quickest first.
THREE = ("human", "random", "random")
DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 760}},
    "phone": {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True},
}
PREFERENCES = """if (location.host) {
    localStorage["kortti.pace"] = '"instant"';
    localStorage["kortti.effort"] = 0.05;
}"""
CORNER = {"x": 12, "y": 20}  # The part of a card that its neighbours leave in view.
LEGAL = ".room:not([aria-busy=true]) button.legal"

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


@pytest.fixture(scope="module")
def browser():
    names = [os.environ["KORTTI_BROWSER"]] if "KORTTI_BROWSER" in os.environ else []
    found = filter(None, map(shutil.which, names or PROGRAMS))
    if not (program := next(found, None)):
        stop = pytest.fail if os.environ.get("KORTTI_REQUIRE_BROWSER") else pytest.skip
        stop("the tests of the page need Chromium: put it on the PATH, or set KORTTI_BROWSER")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def page_on(browser):
    """A page for each device, as opening one takes seconds. Each test's server has its own port."""

    @functools.cache
    def page_on(device):
        # Without a graphics card, drawing takes most of the time.
        page = browser.new_page(
            **DEVICES[device], reduced_motion="reduce", device_scale_factor=0.25
        )
        page.set_default_timeout(120_000)  # The first use of a game compiles it.
        page.add_init_script(PREFERENCES)
        return page

    return page_on


@pytest.fixture
def visit(page_on, client):
    """Opens a screen. No script may fail, or do what the page's security policy forbids."""
    pages, faults = [], []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def fail(error):
        faults.append(error)

    def open_screen(screen="", device="desktop"):
        pages.append(page := page_on(device))
        page.on("pageerror", fail)
        page.on("console", note)
        page.goto(f"{client.address}#/{screen}")
        return page

    yield open_screen
    for page in pages:
        page.goto("about:blank")
        page.remove_listener("pageerror", fail)
        page.remove_listener("console", note)
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def wait_for_text(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def set_up(page, title, players):
    page.get_by_role("radio", name=title, exact=True).check()
    page.get_by_role("radio", name=str(players), exact=True).check()


def saved_record(client):
    (file,) = client.folder.iterdir()
    return records.load_record(file)


def play_to_the_end(page):
    """Click on from within the page, for speed, and give the totals of the last score sheet."""
    totals = page.evaluate(
        """(due) => new Promise((resolve) => {
            const timer = setInterval(() => {
                const next = document.querySelector("dialog footer button")
                    ?? document.querySelector(due);
                if (next?.textContent !== "Close") return next?.click();
                clearInterval(timer);
                const cells = [...document.querySelectorAll("dialog tfoot td")];
                resolve(cells.map((cell) => cell.textContent));
            }, 5);
            setTimeout(resolve, 200_000);
        })""",
        f"{LEGAL}, .room:not([aria-busy=true]) .prompt button",
    )
    return tuple(int(total.replace("−", "-")) for total in totals)


@pytest.mark.parametrize(
    ("title", "players", "means"),
    [
        ("Davoserjazz", 7, "touch"),
        ("Fan-Tan", 3, "keyboard"),
        ("Newmarket", 3, "mouse"),
        ("Spades", 4, "mouse"),
        ("Gin Rummy", 2, "keyboard"),
    ],
)
def test_a_game_is_played_to_its_end(client, visit, title, players, means):
    page = visit(device="phone" if means == "touch" else "desktop")
    set_up(page, title, players)
    page.get_by_label("Opponents").select_option("random")
    press(page, "Deal")
    pick = {
        "touch": lambda card: card.tap(position=CORNER, force=True),
        "keyboard": lambda _: page.keyboard.press("Enter"),
        "mouse": lambda card: card.click(position=CORNER, force=True),
    }
    card = page.wait_for_selector(LEGAL)
    pick[means](card)
    card.wait_for_element_state("hidden")
    totals = play_to_the_end(page)
    record = saved_record(client)
    assert record.finished and record.chips == totals and len(totals) == players
    assert record.game.title == title
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_friends_take_turns_at_a_game_with_bids_and_a_house_rule(client, visit):
    page = visit()
    set_up(page, bidding.GAME.title, 2)
    page.get_by_text("with friends").click()
    page.get_by_label("Player 1").select_option("human")
    page.get_by_text("House rules").click()
    page.get_by_label("Bonus").fill("7")
    press(page, "Deal")
    wait_for_text(page, ".prompt", "Pass the screen to Player")
    assert page.locator(".card").count() == 0
    page.keyboard.press("Enter")
    page.wait_for_selector(LEGAL)
    page.keyboard.down("Enter")  # It bids, and held down it must not show the next hand.
    wait_for_text(page, ".room:not([aria-busy=true]) .prompt", "Pass the screen to Player")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.wait_for_selector(".room:not([aria-busy=true])")
    assert page.locator(".card").count() == 0
    totals = play_to_the_end(page)
    record = saved_record(client)
    assert (record.chips, record.rules.bonus) == (totals, 7)
    assert record.deals[0].moves[:2] == (bidding.FIRST_BID,) * 2


def test_every_card_of_seventeen_can_be_tapped_on_a_phone(client, visit):
    table = client.until(client.start("davoserjazz", *THREE), legal)
    page = visit(f"play/{table['id']}", "phone")
    page.wait_for_selector(".hand button")
    covered = page.evaluate(
        """() => [...document.querySelectorAll(".hand button")].map((card) => {
            const { x, y } = card.getBoundingClientRect();
            const isOwn = ([dx, dy]) => card.contains(document.elementFromPoint(x + dx, y + dy));
            return ![[3, 5], [32, 5], [3, 48], [32, 48]].every(isOwn);
        })"""
    )
    assert covered == [False] * 17


def test_reasons_hints_undo_a_double_click_a_reload_and_a_second_tab(client, visit):
    table = client.until(client.start("fan_tan", *THREE), has_choice)
    page, other = (visit(f"play/{table['id']}", device) for device in DEVICES)
    held = len(table["scene"]["seats"][0]["cards"])
    page.wait_for_selector(".hand button:not(.legal)").click(position=CORNER, force=True)
    wait_for_text(page, ".status", "you can play")
    assert re.search(r"row of .* of \w+s\.$", page.locator("#announcements").text_content())
    assert page.get_by_role("button", name=re.compile(r"^\w+ of \w+s$")).count() == held

    page.keyboard.press("h")
    assert int(page.wait_for_selector(".place:has(.best)").get_attribute("data-move")) in legal(
        table
    )
    page.keyboard.press("r")
    wait_for_text(page, "dialog", "be first out of cards")
    page.keyboard.press("Escape")

    page.locator(LEGAL).first.dblclick(position=CORNER)
    page.wait_for_selector(LEGAL)
    page.reload()
    page.wait_for_selector(".legal")
    assert page.locator(".hand button").count() == held - 1
    other.evaluate("dispatchEvent(new Event('focus'))")
    other.locator(".hand button").nth(held - 1).wait_for(state="detached")

    press(page, "Undo")
    page.locator(".hand button").nth(held - 1).wait_for()
    assert len(saved_record(client).deals[0].moves) == len(table["played"])


def test_agents_are_watched_and_compared(client, visit):
    page = visit("new/watch")
    set_up(page, "Fan-Tan", 7)
    page.get_by_label("Agents").select_option("runs/yö <b>/best")
    press(page, "Watch")
    page.get_by_label("Compare with").select_option("pretrained")
    page.locator(".opinion").nth(1).wait_for()
    assert page.locator(".opinion h3").all_text_contents() == ["runs/yö <b>/best", "pretrained"]
    first, second = page.locator(".opinion .bars").all_text_contents()
    assert first == second and "%" in first
    assert page.locator(".beliefs .held").count() == 2 * 7

    press(page, "Step")
    page.wait_for_url("**/1/2")
    press(page, "Back")
    page.wait_for_url("**/1/1")
    assert len(saved_record(client).deals[0].moves) == 1
    page.get_by_role("button", name="Play", exact=True).click()
    page.locator(".log li").nth(3).wait_for()


def test_an_uploaded_record_is_reviewed_and_a_mistake_is_tried_again(client, visit, tmp_path):
    table = client.start("davoserjazz", *THREE, deals="3 4")
    record = client.until(table, is_finished)["id"]
    data = json.loads(client.file(record).read_text("utf-8"))
    data["players"][1] = name = "<img src=x>"
    client.file(record).unlink()
    (tmp_path / "oma peli.json").write_text(json.dumps(data))

    page = visit("saved")
    page.get_by_label("Open a record").set_input_files(tmp_path / "oma peli.json")
    page.wait_for_selector(".verdict p")
    (uploaded,) = client.get("games")
    rated = client.post(f"games/{uploaded['id']}/review", seat=0, effort=0.05)["review"]
    assert page.locator(".timeline button").count() == len(rated["moves"]) > 0
    losses = sorted((move["loss"] for move in rated["moves"] if move["loss"]), reverse=True)
    assert losses
    shown = page.locator(".mistakes b").all_text_contents()
    assert [float(text.lstrip("−")) for text in shown] == pytest.approx(losses, abs=0.051)
    assert page.locator('[data-seat="1"] small').text_content() == name

    last = rated["moves"][-1]
    page.locator(".timeline button").last.click()
    wait_for_text(page, ".heading", f"deal {last['deal']}")
    wait_for_text(page, ".status", f"Move {last['move']}:")
    assert page.locator(".place:has(.best)").get_attribute("data-move") == str(last["best"])
    page.get_by_role("button", name="Try again from here").dblclick()
    page.wait_for_selector(f'button.legal[data-move="{last["played"]}"]')
    again = client.look(page.url.rpartition("/")[2])
    assert len(again["played"]) == last["move"] - 1 and len(client.get("games")) == 2


def test_a_real_hand_is_tapped_in_and_advised_on(visit):
    def tap(where, card):
        page.locator(f'{where} [data-move="{parse_card(card)}"]').tap(position=CORNER, force=True)

    page = visit("new/advice", "phone")
    set_up(page, "Fan-Tan", 7)
    press(page, "Enter my hand")
    for card in ("7H", "8H", "7S", "6C", "KD", "AD", "3S"):
        tap(".pack", card)
    page.get_by_label("Dealer").select_option("5")
    press(page, "Start the deal")
    wait_for_text(page, ".status", "Player 6 to play")

    tap(".pack", "9C")
    wait_for_text(page, "#alert p", "cannot be")
    tap(".pack", "7C")
    page.wait_for_selector(".bars")
    rated = [tag.get_attribute("aria-label") for tag in page.locator(".bars .tag").all()]
    assert sorted(rated) == ["6 of clubs", "7 of hearts", "7 of spades"]

    tap(".hand", "7H")
    wait_for_text(page, ".status", "Player 1 to play")
    page.reload()
    press(page, "Pass")
    wait_for_text(page, ".status", "Player 2 to play")
    assert page.locator(".log li").count() == 3
