"""Cards, compiled code, tables, observations, and the registry of games."""
