"""The example of release 0.2, unchanged, under a name that leaves `hearts` to the built-in game."""

import dataclasses

import kortti_hearts

import kortti

GAME = kortti.register(dataclasses.replace(kortti_hearts.GAME, name="old_hearts"))
