"""Widgets that panes, pages and dialogs share."""
