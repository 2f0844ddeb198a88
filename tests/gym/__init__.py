# Stable-Baselines3 takes this package for OpenAI's Gym, whose version it saves with a model.
__version__ = "none"
