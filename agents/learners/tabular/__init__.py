"""Learners of a table of values, keyed on what the seat sees."""
