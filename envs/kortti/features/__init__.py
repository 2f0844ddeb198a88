"""What the policy network reads: numbers derived from an observation."""
