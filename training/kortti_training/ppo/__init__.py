"""Masked PPO self-play."""
