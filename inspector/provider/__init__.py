"""What an agent is told each turn, and what is saved."""
