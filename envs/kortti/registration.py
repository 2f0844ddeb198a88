"""Entering the games in PettingZoo's and Gymnasium's registries."""

import gymnasium
import pettingzoo

from kortti.catalogue import ENTRIES


def register_games() -> None:
    for entry in ENTRIES:
        if hasattr(pettingzoo, "register"):  # PettingZoo has a registry from 1.27 on.
            pettingzoo.register(
                "aec", f"kortti/{entry.name}-v{entry.version}", f"{entry.module}:env"
            )
        gymnasium.register(
            f"kortti/{entry.gymnasium_name}-v{entry.version}",
            entry_point="kortti.adapters.single:SingleSeatEnv",
            vector_entry_point="kortti.adapters.vector:SingleSeatVectorEnv",
            kwargs={"game": f"{entry.name}_v{entry.version}"},
        )
