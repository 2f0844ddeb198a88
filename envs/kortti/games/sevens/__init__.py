"""The deal of sevens: the last of Davoserjazz, and all of Fan-Tan."""
