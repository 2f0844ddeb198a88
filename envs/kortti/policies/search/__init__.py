"""A player that samples the unseen cards and plays each move out.

Each game's module has a compiled `restore(view, table)`, which sets up all but the hidden hands
and tells whether the view is a possible one; a compiled `follow_tips(table, stream)`, the player
of the playouts; and `unexplained_leads(views)`, by seat.
"""
