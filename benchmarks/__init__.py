"""Measurements of speed and strength. Run each as `python -m benchmarks.<name>`."""
