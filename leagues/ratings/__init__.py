"""From stored games to standings."""
