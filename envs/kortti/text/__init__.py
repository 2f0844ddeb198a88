"""Cards and moves as people type and read them."""
