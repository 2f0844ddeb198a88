"""The rules of each game, compiled, and their options."""
