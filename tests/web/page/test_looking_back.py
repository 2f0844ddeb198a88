"""Saved games, watching and reviews."""

import json
from itertools import pairwise

import pytest

from web.helpers import THREE, is_finished
from web.page.using import game_on, press, set_up, texts, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")

BUSY = {"status": 429, "json": {"error": "it is busy"}}


def test_saved_games_are_told_apart_downloaded_uploaded_and_deleted(client, visit, tmp_path):
    table = client.step(client.start("fan_tan", *THREE, ace_low="true"))
    client.file("rikki").write_text("{")
    wait_for(page := visit("saved"), ".saved li", "rikki.json")
    row = page.locator(".saved li", has_text=table["id"])
    assert all(
        each in row.text_content() for each in ("deal 1, after", "ace low", "You ", "random")
    )
    row.get_by_text("Download").click(force=True)
    wait_for(page, "dialog", "also the deal in progress, with its hidden cards")
    with page.expect_download() as started:
        press(page, "Download the whole game")
    started.value.save_as(file := tmp_path / "oma peli.json")
    assert json.loads(file.read_text()) == client.data(table)
    press(page, "Close")

    page.locator(".saved li", has_text="rikki").get_by_text("Delete").click(force=True)
    press(page, "Delete")
    page.locator(".saved li", has_text="rikki").wait_for(state="detached")
    assert not client.file("rikki").exists()

    page.set_input_files("input[type=file]", file)
    wait_for(page, "dialog", "This record stops in its first deal")
    press(page, "Resume")
    assert client.look(game_on(page))["scene"] == table["scene"]


def test_agents_are_watched_and_compared(client, visit):
    page = visit("new/watch")
    set_up(page, "Davoserjazz", 7)
    page.get_by_label("Agents").select_option("random")
    page.click("summary", force=True)
    page.get_by_label("Deals").fill("1")
    press(page, "Watch")
    name = game_on(page)
    page.get_by_label("Compare with").select_option("tips")
    wait_for(page, ".opinions th", "tips")
    shares = [int(text.rstrip("%")) for text in texts(page, ".opinions tbody td")]
    assert shares[::2] == [14] * 7 and sum(shares[1::2]) == pytest.approx(100, abs=2)
    assert page.locator(".beliefs .held").count() == 2 * 7

    page.route("**/opinion", lambda route: None)  # It is thinking.
    press(page, "Step")
    wait_for(page, ".log li")
    assert page.locator(".opinions, .beliefs").count() == 0

    page.evaluate(
        """() => {
            const replace = history.replaceState.bind(history);
            window.times = [];
            history.replaceState = (...all) => replace(...all, times.push(performance.now()));
        }"""
    )
    page.locator("input[type=range]").fill("4")
    page.locator(".log li").nth(2).wait_for()
    page.keyboard.press("p")
    wait_for(page, ".button", "Pause")
    for move in range(3, 15):  # As when the key is held.
        page.keyboard.press("ArrowRight")
        page.locator(".log li").nth(move).wait_for(state="attached")
    page.wait_for_url(lambda url: int(url.rpartition("/")[2]) >= 16)
    times = page.evaluate("times")
    assert all(later - earlier > 300 for earlier, later in pairwise(times))
    page.unroute_all()

    assert visit("new/watch").get_by_label("Player 6").input_value() == "random"
    assert visit(f"watch/{name}").get_by_label("Compare with").input_value() == "tips"


def test_a_stand_in_is_named_and_text_stays_text(client, visit):
    data = client.data(client.start("fan_tan", *["random"] * 7))
    name = client.upload(data | {"players": ["<img src=x>"] * 7})
    wait_for(page := visit(f"watch/{name}"), ".opinions th", "standing in for <img src=x>")
    page.get_by_label("Compare with").select_option("runs/yö <b>/best")
    wait_for(page, ".opinions th", "runs/yö <b>/best")
    assert texts(page, ".opinions thead th")[0].startswith("pretrained")


def test_a_review_survives_busy_answers_failures_and_a_reload(client, visit):
    table = client.until(client.start("oh_hell", *THREE, hand_sizes="5 5"), is_finished)
    path, page = f"games/{table['id']}/review", visit("play/none")
    while not (rated := client.post(path, seat=0, effort=0.05))["complete"]:
        pass
    part = rated | {"complete": False, "unrated": 3, "moves": []}
    answers = [{"json": part}, {"status": 400, "json": {"error": "it broke"}}]
    page.route(
        "**/review", lambda route: route.fulfill(**answers.pop(0)) if answers else route.continue_()
    )
    page.route("**/review", busy := lambda route: route.fulfill(**BUSY))
    visit(f"review/{table['id']}")
    wait_for(page, "#notice", "It is busy")
    page.unroute("**/review", busy)
    wait_for(page, ".panel", "It broke")
    assert (
        "3 choices not rated yet" in (text := page.text_content("main"))
        and "No mistake" not in text
    )
    press(page, "Go on")
    wait_for(page, ".verdict p")
    losses = sorted((move["loss"] for move in rated["moves"] if move["loss"]), reverse=True)
    shown = [float(text.lstrip("−")) for text in texts(page, ".mistakes b")]
    assert shown == pytest.approx(losses, abs=0.051) and losses

    page.unroute_all()
    for seat in "1210":
        page.get_by_label("Player").select_option(seat)
    last = rated["moves"][-1]
    page.locator(".timeline button").nth(len(rated["moves"]) - 1).dispatch_event("click")
    page.wait_for_url(f"**/0/{last['deal']}/{last['move']}")
    visit(page.url.partition("#/")[2])
    wait_for(page, ".status", f"Move {last['move']}:")
    assert texts(page, "aside a") == ["Table", "Replay"]

    page.route("**/position", lambda route: route.abort())
    page.keyboard.press("ArrowLeft")
    wait_for(page, "#alert", "no answer")
    press(page, "Try again from here")
    wait_for(page, f'button.legal[data-move="{last["played"]}"]')
    again = client.look(game_on(page))
    assert (again["deal"], len(again["played"])) == (last["deal"], last["move"] - 1)
