"""What people do on the page."""

PHONE = {"has_touch": True, "is_mobile": True}
DEVICES = {
    "desktop": {"viewport": {"width": 1280, "height": 760}},
    "phone": {"viewport": {"width": 360, "height": 700}, **PHONE},
    "sideways": {"viewport": {"width": 844, "height": 390}, **PHONE},
}
CORNER = {"x": 12, "y": 20}  # The part of a card that its neighbours leave in view.
IDLE = ".room:not([aria-busy=true])"
LEGAL = f"{IDLE} button.legal"
# It presses from within the page, for speed.
PLAYING_ON = """() => {
    const due = ":is(button.legal, .cover button, .prompt:not(:has(a)) button)";
    const press = () => document.querySelector(`.room:not([aria-busy=true]) ${due}`)?.click();
    const watcher = new MutationObserver(() => {
        if (document.querySelector(".prompt a") || !document.querySelector(".room")) {
            watcher.disconnect();
        } else if (!document.querySelector("dialog")) press();
    });
    const changes = { subtree: true, childList: true, attributeFilter: ["aria-busy"] };
    watcher.observe(document.body, changes);
    press();
}"""


def press(page, name):
    page.locator(f'.button:text-is("{name}"):visible').last.click(force=True)


def wait_for(page, selector, text=""):
    return page.wait_for_selector(f'{selector}:has-text("{text}")' if text else selector)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def set_up(page, title, players):
    page.locator(f'.games label:has-text("{title}") input').check(force=True)
    page.locator(f'.counts label:has-text("{players}") input').check(force=True)


def game_on(page):
    page.wait_for_selector(".felt")
    return page.evaluate("decodeURIComponent(location.hash.split('/')[2])")


def totals_at_the_end(page):
    page.wait_for_selector(".prompt a")
    return tuple(int(total.replace("−", "-")) for total in texts(page, ".prompt b"))
