"""Rules of games, and what is needed to name, compile, batch and check them."""
