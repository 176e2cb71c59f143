"""The agents that use us as their memory provider."""
