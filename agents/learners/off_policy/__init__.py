"""Actor-critic learners of continuous actions, which learn from replayed play."""
