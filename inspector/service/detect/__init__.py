"""Detectors behind `review`: pure functions from plain records to findings."""
