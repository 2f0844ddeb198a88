"""A folder for each game, and for each kind of deal that games share."""
