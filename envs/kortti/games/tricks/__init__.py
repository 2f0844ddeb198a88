"""Deals of tricks without trumps, in which the taker pays."""
