"""The PettingZoo, batch and Gymnasium faces of the engine."""
