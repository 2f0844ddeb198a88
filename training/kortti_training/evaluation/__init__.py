"""Scoring policies against each other."""
