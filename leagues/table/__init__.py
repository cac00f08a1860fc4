"""One game at a time, with people among the players."""
