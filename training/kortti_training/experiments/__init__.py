"""Many runs: training settings with several seeds, and comparing what they left."""
