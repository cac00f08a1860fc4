"""Solo games on a map, with several objectives."""
