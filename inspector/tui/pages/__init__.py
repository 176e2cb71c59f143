"""Screens that open over the panes; esc goes back."""
