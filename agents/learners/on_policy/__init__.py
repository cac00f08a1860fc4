"""One on-policy core, and the update rules from REINFORCE to HATRPO that stand on it."""
