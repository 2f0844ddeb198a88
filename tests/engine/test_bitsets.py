"""The kit's sets of cards, where processors' own instructions would give different answers."""

import pytest
from numba.core.codegen import JITCPUCodegen

from kortti import kit
from kortti.compiling.compiled import kernel


@pytest.mark.parametrize("generic", [False, True])
def test_nth_is_64_past_the_last_member_on_any_processor(monkeypatch, generic):
    if generic:
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda self: ("", "generic", ""))
    nth = kernel()(lambda cards, index: kit.nth(cards, index))
    for cards in (0, 5, kit.FULL_PACK, -1, -(2**63)):
        ids = dict(enumerate(kit.members(cards)))
        assert [nth(cards, i) for i in range(-2, 130)] == [ids.get(i, 64) for i in range(-2, 130)]


def test_no_suit_has_no_cards_and_no_card_is_not_held():
    def ask(cards, suit, card):
        return kit.whole_suit(suit), kit.ranks_in(cards, suit), kit.holds(cards, card)

    question = kit.FULL_PACK, kit.NO_SUIT, kit.NO_CARD
    assert ask(*question) == kernel()(ask)(*question) == (0, 0, False)
