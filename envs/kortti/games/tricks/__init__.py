"""Deals of tricks without trumps, in which the taker pays."""

from kortti.moved import old_names

__getattr__ = old_names(__name__)
