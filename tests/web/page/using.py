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


# WCAG 2.2 AA, for the size of targets and for contrast.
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
