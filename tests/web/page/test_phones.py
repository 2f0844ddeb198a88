"""What must be legible, large enough to tap, and within the screen."""

import functools

import pytest

from web.helpers import THREE, is_finished
from web.page.using import FLAWS, wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")

COVERED = """() => [...document.querySelectorAll(".hand button")].filter((card) => {
    const { x, y } = card.getBoundingClientRect();
    const isOwn = ([dx, dy]) => card.contains(document.elementFromPoint(x + dx, y + dy));
    return ![[3, 5], [27, 5], [3, 48], [27, 48]].every(isOwn);
}).length"""


@functools.cache
def six_deals(client):
    return client.until(client.start("oh_hell", *THREE, hand_sizes="2 3 2 3 2 3"), is_finished)


@pytest.mark.parametrize("device", ["phone", "sideways"])
def test_every_screen_can_be_read_and_tapped(client, visit, device):
    for game, seats in (("davoserjazz", 3), ("newmarket", 7), ("spades", 4)):
        table = client.start(game, "human", *["random"] * (seats - 1))
        wait_for(page := visit(f"play/{table['id']}", device), "button.legal")
        assert (page.evaluate(FLAWS), page.evaluate(COVERED)) == ([], 0), game
    screens = {
        "new/play": ".rules",
        "saved": ".saved li",
        f"watch/{six_deals(client)['id']}": ".beliefs",
        f"review/{six_deals(client)['id']}": "main:not(:has(progress)) .verdict p",
    }
    for screen, part in screens.items():
        wait_for(page := visit(screen, device), part)
        assert page.evaluate(FLAWS) == [], screen
