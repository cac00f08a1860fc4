"""Our agents as engines in other people's programs."""
