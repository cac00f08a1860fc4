"""Runs one Python source either compiled or interpreted."""
