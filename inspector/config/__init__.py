"""Settings with their origins, identity and routing."""
