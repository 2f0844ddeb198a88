"""Training configs: their keys, and reading them from files and flags."""
