"""Answers about turns and set-up."""
