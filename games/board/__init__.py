"""Compiled board games."""
