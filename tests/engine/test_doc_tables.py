"""The docs print the layouts as they are."""

from pathlib import Path

from engine.helpers import MODULES, every_game

DOCS = Path(__file__).parents[2] / "docs"


@every_game
def test_a_games_page_has_its_observation_table_and_sizes(game):
    env = MODULES[game].env()
    page = (DOCS / f"{game}.md").read_text(encoding="utf-8")
    assert f"\n\n{env.game.layout.markdown()}\n\n" in page
    assert f"`Box(0, 1, ({env.game.layout.size},), int8)`" in page
    assert f"`Box(0, 1, {env.state_space.shape}, int8)`" in page
