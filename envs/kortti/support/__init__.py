"""Errors, files, memory and users' code: what any program needs."""
