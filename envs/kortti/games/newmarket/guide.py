"""Newmarket in words."""

from collections.abc import Mapping, Sequence

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.cards import ACE, NO_CARD, NUM_CARDS, NUM_RANKS, PASS, SUIT_NAMES, members
from kortti.engine.step import Step
from kortti.games.newmarket.options import NewmarketRules
from kortti.text.typed import parse_card
from kortti.text.words import card_label, counted


def rules_text(rules: NewmarketRules) -> str:
    boodle = " ".join(card_label(parse_card(card)) for card in rules.boodle)
    aside = rules.pack.bit_count() - rules.num_players * rules.hand_size
    passes = "round the table" if rules.lead_passes == "around" else "to the left-hand neighbour"
    false_leads = (
        "You may lead a card that is not your lowest of its suit. Such a false lead costs a chip "
        "to each opponent, and you take no boodle chips for the rest of the deal."
        if rules.fouls
        else "False leads are not allowed."
    )
    return "\n".join(
        [
            "Newmarket: play the boodle cards, and be first out of cards.",
            f"- Before each deal everyone puts a chip on each boodle card: {boodle}. "
            f"Whoever plays the same card takes its chips. {aside} cards are set aside unseen.",
            "- The player on the dealer's left leads their lowest card of any suit. Whoever holds "
            "the next higher card of that suit must play it, and so on.",
            "- A run stops at an ace, or when nobody holds the next card. The player of its last "
            "card leads their lowest card of another suit.",
            f"- If they hold no other suit, the lead passes {passes}. If that finds no other "
            "suit either, they lead the stopped suit again.",
            f"- {false_leads}",
            "- The first player out gets a chip for each card that the others hold.",
            f"- Unclaimed boodle chips stay, to be shared out after deal {rules.deals_total}.",
        ]
    )


def why_not(table: Record, move: int) -> str:
    legal = members(table["legal"])
    if table["run_card"] != NO_CARD:
        return (
            f"The run is at {card_label(table['run_card'])}: you must play {card_label(legal[0])}."
        )
    if move == PASS:
        return "Nobody passes in Newmarket: lead a card."
    suit = move // NUM_RANKS
    for card in legal:
        if card // NUM_RANKS == suit:
            return f"You must lead your lowest card of a suit, and here that is {card_label(card)}."
    return f"The last run stopped in {SUIT_NAMES[suit]}, so you must lead another suit."


def rule_against(table: Record, move: int) -> str:
    if move == PASS:
        return "Nobody passes in Newmarket."
    if (last := table["run_card"]) != NO_CARD:
        return f"The run is at {card_label(last)}, and whoever holds the next card must play it."
    suit = move // NUM_RANKS
    if suit == table["stopped_suit"]:
        return f"After a stop in {SUIT_NAMES[suit]}, the lead is in another suit if there is one."
    return "" if table["fouls"] else "A lead is the player's lowest card of its suit."


def events(step: Step, names: Sequence[str]) -> list[str]:
    before, after = step.before, step.after
    name, card = names[step.seat], card_label(step.move)
    told = []
    if after["false_leads"] != before["false_leads"]:
        told.append(f"{card} was a false lead, and {name} paid each opponent a chip")
    won = int(before["boodle_chips"].sum() - after["boodle_chips"].sum())
    if won:
        told.append(f"{name} took {counted(won, 'chip')} from the boodle {card}")
    elif after["boodle"] >> step.move & 1:
        told.append(f"the chips stayed on {card} because of a false lead")
    if step.ends_deal:
        held = sum(hand.bit_count() for hand in after["hands"].tolist())
        told.append(f"{name} went out and got {counted(held, 'chip')} for the cards left")
        if not step.resumed["legal"] and (unclaimed := int(after["boodle_chips"].sum())):
            told.append(f"the {unclaimed} unclaimed boodle chips were shared equally")
    elif after["run_card"] == NO_CARD:
        told.append(_stop(step))
        if after["turn"] != step.seat:
            told.append(f"{name} held no other suit, so the lead passed to {names[after['turn']]}")
    return told


def _stop(step: Step) -> str:
    if step.move % NUM_RANKS == ACE:
        return "the run stopped at the ace"
    gone = step.after["all_played"] >> step.move + 1 & 1
    return f"the run stopped: {card_label(step.move + 1)} {'was gone' if gone else 'is set aside'}"


def stakes(rules: NewmarketRules, stage: int) -> dict[str, int]:
    """The antes are in them."""
    return dict.fromkeys(rules.boodle, rules.num_players)


def put_stakes(rules: NewmarketRules, table: Record, stakes: Mapping[str, int]) -> None:
    for index, card in enumerate(sorted(rules.boodle, key=parse_card)):
        table["boodle_chips"][index] = stakes[card] - rules.num_players


def outcomes(start: Record, ends: Array) -> dict[str, Array]:
    held = ends["hands"][..., 0]
    found = {"going out first": held == 0}
    for card in members(start["hands"][0] & start["boodle"]):
        found[f"playing the boodle {card_label(card)}"] = held >> card & 1 == 0
    return found | {"cards left": (held[..., None] >> np.arange(NUM_CARDS) & 1).sum(axis=-1)}
