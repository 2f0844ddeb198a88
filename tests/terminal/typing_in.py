"""Command lines with known hands, and a player who reads the screen."""

import re

from kortti import records

CARD = r"(?:10|[2-9JQKA])[♣♦♥♠]"

# The person holds 2♣ 5♣ J♣ 9♦ J♦ Q♦ 3♥ 9♥ K♥ A♥ 5♠ J♠ A♠, and 2♥ and 7♥ are in the trick.
TRICKS = ("play", "davoserjazz", "--against", "tips", "--seed", 3)
# The person holds 3♣ 4♣ 5♣ 6♦ 8♥ 9♥ A♥ 8♠ 9♠; 6♣ to 8♣ and 7♦ are on the table.
SEVENS = ("play", "Fan-Tan", "--against", "tips", "--seed", 5, "--players", 5)
# The person is to lead after a stop in diamonds, with 2♣ 6♣ and others.
RUNS = (
    "play",
    "boodle",
    "--against=tips",
    "--against=random",
    "--players=3",
    "--seat=1",
    "--seed=5",
)


def first_legal(output):
    offer = output.rpartition("Your move")[2]
    if "any card" in offer:
        offer = output.rpartition("\n> ")[2]
    return re.search(f"{CARD}|pass", offer)[0]


def moves_in(path):
    return [move for deal in records.load_record(path).deals for move in deal.moves]


def kept_in(output):
    return output.rpartition("The record is in ")[2].strip()
