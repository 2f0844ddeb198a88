"""A player that samples the unseen cards and plays each move out."""
