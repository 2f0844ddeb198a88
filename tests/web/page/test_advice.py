import pytest

from kortti import parse_card
from web.page.using import FLAWS, press, set_up, texts, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")

TOLD = ".real:not([aria-busy=true])"
ADVICE = {"options": [{"move": 0, "chips": 1, "close": True, "outcomes": {}}]}


def tap(page, *cards):
    for card in cards:
        page.tap(f'.pack [data-move="{parse_card(card)}"]', force=True)


def type_in(page, *lines):
    for line in lines:
        page.fill(".typing input", line)
        page.keyboard.press("Enter")


def story_on(page):
    wait_for(page, TOLD)
    return [" ".join(text.split()) for text in texts(page, ".story button")]


def begin(visit, title, players):
    set_up(page := visit("new/advice", "phone"), title, players)
    press(page, "Enter my hand")
    wait_for(page, ".pack")
    return page


def test_a_hand_is_entered_corrected_and_advised_on_and_nothing_is_lost(client, visit):
    page = begin(visit, "Fan-Tan", 7)
    cards = [parse_card(card) for card in ("7H", "8H", "7S", "6C", "KD", "AD", "3S")]
    story = {"game": "fan_tan", "players": 7, "hand": cards, "dealer": 5, "moves": ["7C"]}
    advice = client.post("advice", **story)  # Which also compiles, with no time limit.
    tap(page, "7H", "8H", "7S")
    page.reload()
    wait_for(page, ".chosen", "3 of 7")
    page.route("**/advice", lambda route: route.fulfill(json=advice))
    tap(page, "6C", "KD", "AD", "3S")
    page.get_by_label("Dealer").select_option("5")
    press(page, "Start the deal")
    wait_for(page, ".due", "Seat 6 to play")
    keys = page.locator(".keys").last.bounding_box(), page.locator(".pack").bounding_box()

    tap(page, "9C")
    wait_for(page, ".readout", "Move 1")
    visit("advice", "phone")  # An impossible story is opened again.
    wait_for(page, ".readout", "cannot be")
    tap(page, "7C")
    wait_for(page, ".bars")
    rated = [tag.get_attribute("aria-label") for tag in page.locator(".bars .tag").all()]
    assert sorted(rated) == ["6 of clubs", "7 of hearts", "7 of spades"]
    assert keys == (page.locator(".keys").last.bounding_box(), page.locator(".pack").bounding_box())
    assert keys[0]["y"] + keys[0]["height"] <= 700 and page.evaluate(FLAWS) == []

    tap(page, "7H")
    page.evaluate("[1, 2].forEach(() => document.querySelector('.others button').click())")
    assert story_on(page) == ["1.Seat 6 7", "2.You 7", "3.Seat 1 pass"]
    page.route("**/story", lambda route: None)
    type_in(page, "8c", "9c tc")
    page.unroute("**/story")
    type_in(page, "6h 5h")
    press(page, "Undo")
    wait_for(page, ".due", "Seat 6 to play")
    assert len(story_on(page)) == 7

    page.locator(".story button").nth(6).dispatch_event("click")
    wait_for(page, ".due", "Correct move 7")
    tap(page, "7D")
    assert story_on(page)[6] == "7.Seat 5 7"
    page.evaluate(  # Another tab adds a move, and this one does not hear of it.
        """() => {
            const real = JSON.parse(localStorage["kortti.real hand"]);
            real.moves.push("8D");
            localStorage["kortti.real hand"] = JSON.stringify(real);
        }"""
    )
    tap(page, "8H")
    assert story_on(page)[7:] == ["8.Seat 6 8", "9.You 8"]

    press(page, "Edit my hand")
    tap(page, "3S", "9C")
    press(page, "Back to the moves")
    wait_for(page, ".due", "Correct move 5")
    press(page, "Edit my hand")
    tap(page, "4S", "9C")
    press(page, "Back to the moves")
    wait_for(page, ".due", "Seat 1 to play")
    assert len(story_on(page)) == 9


def test_newmarket_asks_who_played_and_goes_on_to_the_next_deal(visit):
    page = begin(visit, "Newmarket", 4)
    page.route("**/advice", lambda route: None)
    page.evaluate(
        """() => {
            const wait = setTimeout;
            window.setTimeout = (call, ms) => wait(call, ms > 30_000 && window.hurry ? 300 : ms);
        }"""
    )
    type_in(page, "2C 5C AC 3D 9D TD KD 4H 5H QH 7S QS")
    wait_for(page, ".chosen", "12 of 12")
    press(page, "Start the deal")
    wait_for(page, ".readout", "Thinking")
    page.evaluate("window.hurry = true")
    press(page, "Undo")
    wait_for(page, ".readout", "No answer came")
    page.evaluate("window.hurry = false")
    page.route("**/advice", lambda route: route.fulfill(json=ADVICE))
    press(page, "Try again")
    wait_for(page, ".bars")

    type_in(page, "7S 8S")
    wait_for(page, ".due", "Who played")
    assert texts(page, ".others button") == ["Seat 1", "Seat 2", "Seat 3"]
    press(page, "Seat 2")
    type_in(page, "1:9S 1:TS 3:JS QS")
    assert story_on(page)[1] == "2.Seat 2 8"
    press(page, "Next deal")
    wait_for(page, "dialog")
    press(page, "Next deal")
    wait_for(page, ".chosen", "0 of 12")
    chips = [each.input_value() for each in page.locator(".fields :is(select, input)").all()]
    assert chips == ["0", "8", "8", "4", "8"]


def test_the_next_deal_of_davoserjazz_has_its_kind_and_its_pot(visit):
    page = begin(visit, "Davoserjazz", 7)
    page.route("**/advice", lambda route: route.fulfill(json=ADVICE))
    page.get_by_label("Deal", exact=False).first.select_option("3")
    page.get_by_label("Pot").fill("21")
    type_in(page, "AKQ.J.T.76")
    wait_for(page, ".chosen", "7 of 7")
    press(page, "Start the deal")
    press(page, "Next deal")
    wait_for(page, "dialog")
    press(page, "Next deal")
    wait_for(page, ".chosen", "0 of 7")
    assert [each.input_value() for each in page.locator(".fields :is(select, input)").all()] == [
        "4",
        "0",
        "41",
    ]
