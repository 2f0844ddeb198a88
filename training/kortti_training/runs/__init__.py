"""The running of the algorithm: folders, states, signals, ranks, scores and logs."""
