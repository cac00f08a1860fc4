"""Tree searches, each written once for compiled and interpreted games."""
