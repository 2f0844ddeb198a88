"""The table in a browser: a JSON API over sessions and analysis, and the page that uses it."""
