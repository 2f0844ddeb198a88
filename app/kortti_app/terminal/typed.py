"""Where `kortti.moved` looks for what is now in `kortti.core.typed`."""

from kortti.core.typed import typed_move as typed_move
