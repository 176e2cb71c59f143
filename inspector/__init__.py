"""See what an agent's memory told it on each turn, and fix it."""
