"""Training the general network to play like a policy, or like the players in records."""
