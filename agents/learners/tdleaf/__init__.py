"""Learns the evaluation that alpha-beta searches with."""
