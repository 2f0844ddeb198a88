"""WCAG 2.2 AA for the size of targets and for contrast, and what must be within the screen."""

import functools

import pytest

from web.helpers import THREE, is_finished
from web.page.using import wait_for

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")

FLAWS = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const lightness = (colours) => {
        for (const colour of colours) {
            canvas.fillStyle = colour;
            canvas.fillRect(0, 0, 1, 1);
        }
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const grounds = (each) =>
        each ? [...grounds(each.parentElement), getComputedStyle(each).backgroundColor] : [];
    const flaws = document.documentElement.scrollWidth > innerWidth ? ["too wide"] : [];
    for (const each of document.querySelectorAll("body *:not(svg *, option, .unseen, .unseen *)")) {
        if (!each.checkVisibility() || each.closest("[aria-disabled=true], :disabled")) continue;
        const [{ width, height }, style] = [each.getBoundingClientRect(), getComputedStyle(each)];
        const name = each.outerHTML.slice(0, 90);
        if (each.matches("a, button, input, select") && Math.min(width, height) < 24) {
            flaws.push(`small: ${name}`);
        }
        if (![...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim())) continue;
        if (parseFloat(style.fontSize) < 12) flaws.push(`tiny: ${name}`);
        const ratio = lightness([...grounds(each), style.color]) / lightness(grounds(each));
        if (Math.max(ratio, 1 / ratio) < 4.5) flaws.push(`faint: ${name}`);
    }
    return flaws;
}"""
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
