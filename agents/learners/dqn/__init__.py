"""Deep Q-learning, with each of its well-known parts as an option."""
