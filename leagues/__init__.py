"""Refereeing, scheduling, storing and rating games."""
