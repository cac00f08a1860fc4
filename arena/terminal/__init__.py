"""Draws results in a terminal."""
