"""The docs print the layouts as they are."""

from pathlib import Path

from engine.helpers import MODULES, every_game

DOCS = Path(__file__).parents[2] / "docs"


def markdown(layout):
    rows = ["| Index | Field | Size | Encoding | Meaning |", "| --- | --- | --- | --- | --- |"]
    for field in layout.fields:
        span = layout.slices[field.name]
        size = f"{field.repeats} × {field.width}" if field.repeats > 1 else field.width
        cells = f"{span.start}:{span.stop}", f"`{field.name}`", size, field.encoding, field.meaning
        rows.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(rows)


@every_game
def test_a_games_page_has_its_observation_table_and_sizes(game):
    env = MODULES[game].env()
    page = (DOCS / f"{game}.md").read_text(encoding="utf-8")
    assert f"\n\n{markdown(env.game.layout)}\n\n" in page
    assert f"`Box(0, 1, ({env.game.layout.size},), int8)`" in page
    assert f"`Box(0, 1, {env.state_space.shape}, int8)`" in page
