"""Players: searchers, baselines and users' bots."""
