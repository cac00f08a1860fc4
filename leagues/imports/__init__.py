"""Results from other programs' files."""
