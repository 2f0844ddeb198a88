"""The deal of sevens: the last of Davoserjazz, and all of Fan-Tan."""

from kortti.moved import old_names

__getattr__ = old_names(__name__)
