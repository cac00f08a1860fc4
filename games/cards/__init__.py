"""Compiled games of hidden information."""
