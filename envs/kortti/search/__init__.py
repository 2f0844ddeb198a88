"""Sampling the unseen cards, and a player that plays each move out on them."""
