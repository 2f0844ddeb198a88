"""Players: bots, search and trained networks."""
