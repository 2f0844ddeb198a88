"""The networks that play, their inputs and their files."""
