"""Learners, and the agents that they freeze into."""
