"""The docs print the layouts as they are."""

import re
from pathlib import Path

from engine.helpers import MODULES, every_game

PAGE = Path(__file__).parents[2] / "docs" / "games.md"


def rows(layout):
    for field in layout.fields:
        span = layout.slices[field.name]
        size = f"{field.repeats} × {field.width}" if field.repeats > 1 else field.width
        cells = f"{span.start}:{span.stop}", f"`{field.name}`", size, field.encoding, field.meaning
        yield f"| {' | '.join(map(str, cells))} |"


def documented_rows(page, title):
    """A field that several games share stands once, under a heading that names them."""
    for section in page.split("\n### Fields of ")[1:]:
        owners = section.partition("\n")[0]
        if owners == "all games" or title in owners.split(" and "):
            yield from re.findall(r"^\| \d+:\d+ .*", section, re.MULTILINE)


@every_game
def test_the_games_page_has_the_observation_table_and_sizes(game):
    env = MODULES[game].env()
    page = PAGE.read_text(encoding="utf-8")
    assert list(documented_rows(page, env.game.title)) == list(rows(env.game.layout))
    spaces = [f"`Box(0, 1, {s}, int8)`" for s in ((env.game.layout.size,), env.state_space.shape)]
    assert f"| `kortti.{env.game.id}` | {' | '.join(spaces)} |" in page
