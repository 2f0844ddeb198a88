"""What a seat sees in each game."""
