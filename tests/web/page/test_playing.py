import re

import pytest

from games import bidding
from kortti import PASS
from web.helpers import FRIENDS, THREE, has_choice, legal
from web.page.using import (
    CORNER,
    IDLE,
    LEGAL,
    PLAYING_ON,
    game_on,
    press,
    set_up,
    texts,
    totals_at_the_end,
    wait_for,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def test_the_form_keeps_its_seats_and_says_what_it_prepares_and_a_game_with_bids_is_played(
    client, visit
):
    page, held = visit("new/play"), []
    set_up(page, "Fan-Tan", 4)
    wait_for(page, ".rules", "Fan-Tan")
    page.get_by_label("Player 1").select_option("human")
    set_up(page, "Fan-Tan", 5)
    assert page.get_by_label("Player 1").input_value() == "human"

    page.route("**/api/setting", lambda route: held.append(route))
    set_up(page, bidding.GAME.title, 2)
    assert texts(page, ".rules") == []
    wait_for(page, "#notice", "Preparing")
    page.unroute("**/api/setting")
    page.click("summary", force=True)
    page.get_by_label("Bonus").fill("7")
    press(page, "Deal")
    name = game_on(page)
    page.evaluate(PLAYING_ON)
    totals, record = totals_at_the_end(page), client.record(name)
    assert (record.chips, record.rules.bonus, record.players) == (totals, 7, ("person",) * 2)

    press(page, "Play again")
    wait_for(page, ".cover button")
    page.keyboard.press("s")
    wait_for(page, "dialog", "Game 1")
    assert tuple(int(total.replace("−", "-")) for total in texts(page, "dialog tfoot td")) == totals


@pytest.mark.parametrize(("game", "device"), [("gin_rummy", "phone"), ("leduc_poker", "sideways")])
def test_a_game_with_piles_is_played_to_its_end(client, visit, game, device):
    name = client.start(game, "human", "tips" if game == "gin_rummy" else "random")["id"]
    wait_for(page := visit(f"play/{name}", device), ".piles")
    page.evaluate(PLAYING_ON)
    assert totals_at_the_end(page) == client.record(name).chips


def test_no_repeated_press_shows_a_hand_or_plays_a_card(client, visit):
    table = client.step(client.start("davoserjazz", "human", "human", "human"))
    page = visit(f"play/{table['id']}")

    def is_covered_after(again):
        wait_for(page, f"{IDLE} .cover button")
        again()
        wait_for(page, IDLE)
        return page.locator(".hand .card").count() == 0 and page.is_visible(".cover button")

    wait_for(page, ".cover button")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    wait_for(page, LEGAL)
    page.keyboard.press("Enter")
    wait_for(page, IDLE)
    assert len(client.moves_saved(table)) == 1

    page.locator(".hand button:not(.legal)").first.click(position=CORNER, force=True)
    wait_for(page, ".status", "You must follow suit")
    assert "you hold" in page.text_content("#announcements")
    for key in ("Escape", "ArrowRight"):
        page.locator(".moves").focus()
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    assert is_covered_after(lambda: page.keyboard.press("Enter"))
    assert "you hold" not in page.text_content("body") and len(client.moves_saved(table)) == 2

    box = page.locator(".cover button").bounding_box()
    press_there = lambda: page.mouse.click(box["x"] + 9, box["y"] + 9)  # noqa: E731
    press_there()
    wait_for(page, LEGAL)
    press_there()  # On the felt. Then the next hand-over comes, without another press.
    page.locator(LEGAL).first.dispatch_event("click")
    assert is_covered_after(press_there)


def test_reasons_hints_undo_a_double_click_and_a_second_device(client, visit):
    table = client.until(client.start("fan_tan", *THREE), has_choice)
    page, held = visit(f"play/{table['id']}"), len(table["scene"]["seats"][0]["cards"])
    wait_for(page, ".hand button:not(.legal)").press("Enter")
    wait_for(page, ".status", "you can play")
    assert re.search(r"row of .* of \w+s\.$", page.text_content("#announcements"))
    other = visit(f"play/{table['id']}", "phone")
    wait_for(other, LEGAL)
    assert "you can play" in page.text_content(".status")

    page.keyboard.press("h")
    assert int(wait_for(page, ".place:has(.best)").get_attribute("data-move")) in legal(table)
    assert not re.search("mean|think", wait_for(page, ".bars + small").text_content())

    # What is pressed while a move is on its way does not wait for the next position.
    on_its_way, asked = [], []
    page.route("**/move", lambda route: on_its_way.append(route))
    page.route(re.compile("/(hint|undo)$"), lambda route: asked.append(route))
    page.locator(LEGAL).first.dblclick(position=CORNER, force=True)
    for key in "hu":
        page.keyboard.press(key)
    (move,) = on_its_way
    move.continue_()
    other.locator(".hand button").nth(held - 1).wait_for(state="detached")
    wait_for(page, LEGAL)
    assert asked == [] and page.locator(".hand button").count() == held - 1
    page.unroute_all()

    press(page, "Undo")
    other.locator(".hand button").nth(held - 1).wait_for()
    assert len(client.moves_saved(table)) == len(table["played"])
    press(other, "Redo")
    page.locator(".hand button").nth(held - 1).wait_for(state="detached")


def test_a_forced_pass_is_called_one(client, visit):
    table = client.until(
        client.start("fan_tan", "human", *["random"] * 6), lambda t: legal(t) == [PASS]
    )
    wait_for(visit(f"play/{table['id']}"), ".status", "You cannot play, so you must pass.")


def test_undo_asks_before_it_reopens_a_deal(client, visit):
    table = client.start("oh_hell", "human", "human", "random", hand_sizes="1 1")
    table = client.until(table, lambda table: table["between"])
    wait_for(page := visit(f"play/{table['id']}"), ".prompt button", "Next deal")
    for choice, deals in (("Cancel", 2), ("Reopen it", 1)):
        page.keyboard.press("u")
        wait_for(page, "dialog", "whose cards have been seen")
        press(page, choice)
        wait_for(page, f"{IDLE} {'.prompt' if deals == 2 else '.cover'} button")
        assert len(client.record(table).deals) == deals


def test_the_host_answers_an_undo_and_seats_an_agent(client, visit):
    table = client.start("davoserjazz", *FRIENDS)
    for device, name in zip(devices := client.invite(table), ("Aino", "Bo", "Cai"), strict=True):
        device.post(f"games/{table['id']}/name", name=name)
    table = client.step(client.until(table, lambda table: table["asked"] == 1, devices), devices)
    devices[1].change(table, "undo")
    wait_for(page := visit(f"play/{table['id']}"), ".question", "Bo would like to take back")
    assert not page.is_visible('.button:text-is("Hint")')
    press(page, "Allow")
    wait_for(page, ".question", "Waiting for Cai")
    press(page, "Seat an agent")
    page.select_option("dialog select", "tips")
    press(page, "Seat it")
    wait_for(page, '[data-seat="2"]', "tips plays")
    devices[2].change(table, "answer", agrees=True)
    wait_for(page, ".status", "Waiting for Bo, who is not here.")
    press(page, "Give it back")
    wait_for(page, '[data-seat="2"]', "away")
    press(page, "Invite friends")  # They look at this screen, so it must hide the host's hand.
    behind = "(box) => getComputedStyle(box, '::backdrop').backgroundColor"
    assert wait_for(page, "dialog").evaluate(behind) == "rgb(0, 0, 0)"
