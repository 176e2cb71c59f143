"""A workspace out to a file, in from one, and compared with one."""
