"""Stored games in other programs' formats."""
