"""Tests of the rule sheets' claims, and the page that reports them."""
