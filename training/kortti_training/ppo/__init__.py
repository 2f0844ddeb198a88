"""Masked PPO self-play, and nothing about files, signals or logs. Start at `algorithm.py`."""
