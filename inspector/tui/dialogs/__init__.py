"""Dialogs that make a change."""
