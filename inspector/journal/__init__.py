"""Our own records."""
