"""Measurements of speed and strength. Run each as `python -m benchmarks.<name>`."""

GAME_NAMES = ("davoserjazz", "fan_tan", "newmarket")
