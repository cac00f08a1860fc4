"""Formats: each gives a tournament's stages, one schedule after another."""
