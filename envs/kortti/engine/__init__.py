"""Tables, their events and their views, and the contract that a game keeps."""
