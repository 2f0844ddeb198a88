"""How soon training gives a strong agent."""
