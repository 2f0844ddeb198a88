"""What the policy network reads: numbers derived from an observation, and from nothing else.

The network has one *expert* for each kind of play (`tricks`, `sevens`, `runs`). An expert's
module gives three record types, `CONTEXT`, `SUIT` and `MOVE`, and fills them in with `describe`,
`describe_suit` and `describe_move`. No feature names a suit, so all suits share their weights.

A game's module lists its `EXPERTS`, picks one with `expert_for(view)`, and leaves out moves that
are no different from others with `candidates(view, legal)`.

Checkpoints depend on the meaning and order of every field. Changing one takes a new
architecture name in `policies/architecture.py`, with these modules kept for the old.
"""
