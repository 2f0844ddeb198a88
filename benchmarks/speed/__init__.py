"""The speed of the environments beside their peers: `python -m benchmarks.speed`."""
