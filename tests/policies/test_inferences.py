"""What the features conclude about other hands, against the tables that they came from."""

import numpy as np
import pytest

from kortti import davoserjazz_v0
from kortti.engine.cards import ACE, SEVEN
from kortti.engine.tables import Tables
from kortti.games.sevens import features as sevens
from kortti.games.tricks import features as tricks
from kortti.networks.encoding import by_features
from kortti.policies.bots import RandomPolicy

GAME = davoserjazz_v0.GAME


def positions(expert, deal, players, **rules):
    """From random play: each view with a card to play, its suits' features, and the true hands."""
    tables = Tables(GAME, GAME.options(num_players=players, deals=(deal,), **rules), 6)
    tables.reset(seed=0)
    (encoder,) = (e for e in by_features(GAME).encoders if e.name == expert.NAME)
    policy = RandomPolicy(GAME, seed=0)
    while len(rows := np.flatnonzero(tables.array["legal"])):
        views, legal = tables.look(rows)
        playing = np.flatnonzero(legal < 1 << 52)
        suits = encoder(views, legal, playing).suits.view(expert.SUIT).reshape(-1, 4)
        for index, features in zip(playing, suits, strict=True):
            table = tables.array[rows[index]]
            yield views[index], features, np.roll(table["hands"][:players], -table["turn"])
        tables.move(rows, policy.choose(views, legal))


def in_suit(cards, suit):
    return (int(cards) >> 13 * suit & 0x1FFF).bit_count()


def rivals(view):
    seats = [seat for seat in range(1, view["players"]) if view["hand_sizes"][seat]]
    return sorted(seats, key=lambda seat: view["hand_sizes"][seat])[:3]


def test_the_expected_lengths_share_out_a_suit_and_are_exact_once_one_holder_is_left():
    exact = 0
    for view, suits, hands in positions(tricks, deal=1, players=4):
        for suit, features in enumerate(suits):
            lengths = features["expected_length"] / 0.4
            assert lengths.sum() == pytest.approx(in_suit(view["unseen"], suit), abs=1e-3)
            if features["void"].sum() == 2:
                exact += 1
                assert lengths == pytest.approx([in_suit(h, suit) for h in hands[1:]], abs=1e-3)
    assert exact > 20


def chances(view, card):
    """Each rival's chance to hold a card, padded to three."""
    claims = {}
    for seat in range(1, view["players"]):
        possible = int(view["unseen"] & ~view["lacks"][seat])
        claims[seat] = (
            (possible >> card & 1) * view["hand_sizes"][seat] / (possible.bit_count() or 1)
        )
    return padded([claims[seat] / (sum(claims.values()) or 1) for seat in rivals(view)])


def padded(values):
    return values + [0] * (3 - len(values))


def row_end(view, suit, ranks):
    """An arm's unplayed cards, then who laid the others and who may hold the next."""
    played, in_play = view["played"].tolist(), int(view["hand"] | view["unseen"])
    arm = [13 * suit + rank for rank in ranks]
    laid = [13 * suit + SEVEN] + [card for card in arm if sum(played) >> card & 1]
    rest = [card for card in arm if in_play >> card & 1]
    if not rest:
        return [0] * 17
    return [
        *[int(view["hand"]) >> card & 1 for card in rest],
        *[0] * (7 - len(rest)),
        played[0] >> laid[-1] & 1,
        *padded([played[seat] >> laid[-1] & 1 for seat in rivals(view)]),
        *padded([sum(played[seat] >> card & 1 for card in laid) / 2 for seat in rivals(view)]),
        *chances(view, rest[0]),
    ]


def as_encoded(end):
    layers = end["layers"]
    laid = [layers["i_laid_end"], *layers["rival_laid_end"], *layers["rival_laid"]]
    return [*end["arm"]["held"], *laid, *end["next_card"]["rival"]]


@pytest.mark.parametrize("ace_low", [False, True])
@pytest.mark.parametrize("players", [3, 4, 7])
def test_the_rows_of_sevens_are_read_as_a_plain_reading_does(players, ace_low):
    up, down = [*range(SEVEN + 1, ACE)], [*range(SEVEN - 1, -1, -1)]
    (down if ace_low else up).append(ACE)
    credited = 0
    for view, suits, _ in positions(sevens, 6, players, ace_low=ace_low):
        for suit, features in enumerate(suits):
            expected = np.array([row_end(view, suit, up), row_end(view, suit, down)])
            found = np.array([as_encoded(features[end]) for end in ("needier", "other")])
            assert min(abs(found - expected).max(), abs(found - expected[::-1]).max()) < 1e-3
            seven = features["seven_holders"]["rival"]
            assert seven == pytest.approx(chances(view, 13 * suit + SEVEN), abs=1e-3)
            credited += features["needier"]["layers"]["rival_laid_end"].any()
    assert credited > 50
