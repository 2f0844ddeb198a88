"""The shared table, on the loopback: how soon a move is seen, and what survives a kill."""
