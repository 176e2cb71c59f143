"""Turns that a stock Honcho plugin served, read from its host's own records."""
