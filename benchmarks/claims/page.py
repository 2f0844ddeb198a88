"""The Markdown page. Its fixed text describes methods only; every finding is computed."""

import textwrap
from collections.abc import Sequence

from benchmarks import hardware
from benchmarks.claims import false_leads, verdicts
from benchmarks.claims.effects import Effect
from benchmarks.claims.false_leads import Find, Hunt
from benchmarks.claims.luck import CONFIDENCE, Meeting
from benchmarks.claims.setting import PLAYERS, Setting
from benchmarks.markdown import table
from kortti.core.cards import NO_SUIT, SUIT_NAMES, card_name, members
from kortti.policies.loading import is_built_in
from kortti.policies.network import NetworkPolicy

HABITS_PLOT = "images/claims-habits.png"
LUCK_PLOT = "images/claims-luck.png"
FALSE_LEADS_PLOT = "images/claims-false-leads.png"
_EXAMPLES = 3


def _prose(text: str) -> str:
    return textwrap.fill(text, 108, break_long_words=False, break_on_hyphens=False)


def _summary(effects: Sequence[Effect], meetings: Sequence[Meeting], hunt: Hunt) -> list[str]:
    claims = [(effect.habit.title, *verdicts.on_habit(effect)) for effect in effects]
    claims.append(("Chance decides Newmarket more than skill", *verdicts.on_chance(meetings)))
    claims.append(("A false lead can be worth its price", *verdicts.on_false_leads(hunt)))
    return [
        "# What the agents teach",
        _prose(
            "The rule sheets give advice on play, and say that Newmarket is mostly chance. This "
            "page measures those claims, and asks whether a false lead ever pays. All tables have "
            f"{PLAYERS} players, and ± is a 95 % interval. `python -m benchmarks.claims` writes "
            "the page, verdicts included."
        ),
        table(["Claim", "Verdict", "Grounds"], [(c, f"**{v}**", g) for c, v, g in claims]),
    ]


def _habits(effects: Sequence[Effect]) -> list[str]:
    by_deal = [effect for effect in effects if effect.over_random_by_deal]
    return [
        "## Habits",
        _prose(
            "Each figure is the difference between two [scores](evaluation.md#score) on the same "
            "deals against a table of `tips`, in chips a game. The two players differ in one "
            "habit, and only where some legal moves follow it and some do not. The sheet gives its "
            "advice loosely, so a verdict is about the reading below."
        ),
        table(
            ["Habit", "Reading", "Opposite"],
            [(e.habit.title, e.habit.meaning, e.habit.opposite) for e in effects],
        ),
        f"![What each habit gains for tips and for the agent]({HABITS_PLOT})",
        "### For `tips`",
        _prose(
            "[`tips`](davoserjazz.md#the-tips-player) is made to follow the habit, to choose at "
            "random, or to do the opposite. Ties are drawn at random, and where the habit names a "
            "suit, `tips` picks the card. A habit *holds* if it beats the random choice, interval "
            "and all, *weakly* if the unchanged `tips` does better still, and *fails* if it loses "
            "to the random choice."
        ),
        table(
            ["Habit", "Over a random choice", "Over the opposite", "Over `tips`", "Games"],
            [
                (
                    e.habit.title,
                    *map(str, (e.over_random, e.over_opposite, e.over_tips)),
                    f"{e.tips_games:,}",
                )
                for e in effects
            ],
        ),
        _prose(
            "The gain over a random choice, by deal. The parts leave out the change in the pot "
            "that deal 6 pays. A verdict names a deal only if it stands out after correcting for "
            "the number of deals."
        ),
        table(
            ["Habit", *map(str.capitalize, by_deal[0].over_random_by_deal)],
            [(e.habit.title, *map(str, e.over_random_by_deal.values())) for e in by_deal],
        ),
        "### For the agent",
        _prose(
            "The agent plays the deals that the habit is about, and `tips` plays its other deals. "
            "*By chance* is how often a random pick among the agent's distinct moves would follow "
            "the habit. When forced, the agent plays its favourite among the moves that follow. It "
            "is not trained again, so it cannot plan for the habit."
        ),
        table(
            ["Habit", "Decisions", "Follows it", "By chance", "Gain when forced", "Games"],
            [
                (
                    e.habit.title,
                    f"{e.tally.decisions:,}",
                    verdicts.percent(e.tally.followed, e.tally.decisions),
                    verdicts.percent(e.tally.by_chance, e.tally.decisions),
                    str(e.on_agent),
                    f"{e.agent_games:,}",
                )
                for e in effects
            ],
        ),
    ]


def _meeting_row(meeting: Meeting) -> list[str]:
    likely, least, most = meeting.shows_after
    words = verdicts.episodes_or_more
    return [
        verdicts.pairing_name(meeting).capitalize(),
        meeting.game.title,
        str(meeting.edge),
        f"{meeting.spread:.1f}",
        f"{100 * meeting.skill.mean:.1f} ± {100 * meeting.skill.margin:.1f} %",
        f"{words(likely)} ({words(least)} to {words(most)})",
        words(likely, meeting.deals),
    ]


def _luck(meetings: Sequence[Meeting]) -> list[str]:
    games = {meeting.game.title: meeting for meeting in meetings}
    sizes = verdicts.listed(
        f"{len(m.edge.samples):,} {m.deals}-deal episodes of {title}" for title, m in games.items()
    )
    header = ["Pairing", "Game", "Edge", "Spread", "Skill", "Episodes to show", "Deals to show"]
    return [
        "## Chance and skill",
        _prose(
            f"One player sits with {PLAYERS - 1} copies of another, and no deal is replayed. An "
            f"episode is a game, or an evening of Newmarket. Each pairing plays {sizes}."
        ),
        "- *Edge* and *spread* are the mean and the standard deviation of the single player's "
        "chips above the\n  table's mean, in one episode.\n"
        "- *Skill* is the share of the variance of all the seats' results that is explained by "
        "who sits there. The\n  rest is chance: the cards, and any random moves. It depends on "
        "how unequal the players are.\n"
        "- The player *shows* once its total is above the table's mean with a chance of "
        f"{100 * CONFIDENCE:.0f} %, by the measured\n  distribution of results. The range comes "
        "from the two ends of the edge's interval.",
        table(header, map(_meeting_row, meetings)),
        verdicts.on_games(meetings),
        f"![The chance of being ahead, by deals played]({LUCK_PLOT})",
    ]


def _example(find: Find) -> list[str]:
    view = find.view
    boodle = zip(members(view["boodle"]), view["boodle_chips"], strict=True)
    live = int(view["hand"] | view["unseen"])
    return [
        " ".join(map(card_name, members(view["hand"]))),
        ", ".join(map(str, view["hand_sizes"][1:PLAYERS])),
        " ".join(map(card_name, members(view["unseen"]))),
        ", ".join(f"{card_name(card)} {chips}" for card, chips in boodle if live >> card & 1)
        or "-",
        "-" if view["stopped_suit"] == NO_SUIT else SUIT_NAMES[view["stopped_suit"]],
        card_name(find.false_lead),
        card_name(find.true_lead),
        str(find.gain),
    ]


def _false_leads(hunt: Hunt) -> list[str]:
    fresh = false_leads.BATCHES * false_leads.BATCH_SAMPLES
    steps = [
        ("Leads that could be false", "-", hunt.positions),
        (
            f"The best false lead is at most {false_leads.SCREEN_SLACK} chips behind, or ahead",
            f"{false_leads.SCREEN_SAMPLES:,}",
            hunt.shortlisted,
        ),
        ("It is ahead, on new samples", f"{false_leads.CHOICE_SAMPLES:,}", len(hunt.finds)),
        ("That card beats every true lead, on new samples", f"{fresh:,}", len(hunt.confirmed)),
    ]
    parts = [
        "## False leads",
        _prose(
            f"A [false lead](newmarket.md#false-leads) costs {PLAYERS - 1} chips, and the right to "
            "the deal's boodle chips. [Search](evaluation.md#search) rates every lead of "
            f"{hunt.evenings:,} evenings at a table of `tips`, with `fouls=True`. Against the lead "
            f"of `tips`, a false lead picked at random is worth {hunt.typical} chips."
        ),
        _prose(
            "The best of many noisy ratings looks better than it is, so positions pass three "
            "sieves, each with samples of its own. The last is corrected for the number of "
            "positions that reach it: the chance that any is wrongly confirmed is at most 5 %."
        ),
        table(["Step", "Sampled deals", "Positions"], [(a, b, f"{c:,}") for a, b, c in steps]),
        _prose(
            "On the last samples, the false leads that passed the second sieve gain, added up, "
            f"{hunt.worth} chips a player an evening over the best true leads. That is a rough "
            "guide to their worth: chances in one deal can exclude each other, and the sieves can "
            "miss small gains. All ratings assume that everyone plays on as `tips` does, which "
            "learns nothing from a false lead."
        ),
        f"![The ratings of false leads]({FALSE_LEADS_PLOT})",
    ]
    if hunt.confirmed:
        header = [
            "Hand",
            "Others hold",
            "Unseen",
            "Boodle",
            "Stopped",
            "False lead",
            "Best true lead",
            "Gain",
        ]
        parts.append(
            _prose(
                "These are the confirmed positions that the second sieve rated highest. The other "
                "hands are counted clockwise, and *boodle* gives the chips still to be won."
            )
        )
        parts.append(table(header, map(_example, hunt.confirmed[:_EXAMPLES])))
    return parts


def _reproducing(setting: Setting, seconds: float) -> list[str]:
    command = f"python -m benchmarks.claims --effort {setting.effort:g} --seed {setting.seed}"
    agents = []
    for name, spec in setting.agents.items():
        agent, built_in = setting.player(name, "agent"), is_built_in(spec)
        if spec != "pretrained":
            command += f" --{name.replace('_', '-')} {spec if built_in else 'CHECKPOINT'}"
        trained = f"{agent.decisions_trained:,}" if isinstance(agent, NetworkPolicy) else "-"
        agents.append((agent.game.title, f"`{spec}`" if built_in else "A checkpoint", trained))
    return [
        "## Reproducing",
        _prose(
            "Run this in a checkout, with matplotlib installed. `--effort` multiplies the numbers "
            "of games. `--davoserjazz`, `--fan-tan` and `--newmarket` each take the "
            "[spec](evaluation.md#policies) of another agent, and `--out` another folder than "
            "`docs`."
        ),
        f"```sh\n{command}\n```",
        table(["Game", "Agent", "Decisions trained on"], agents),
        _prose(
            f"The measurements took {seconds:.0f} s of processor time on "
            + hardware.describe(["numpy", "numba"])
        ),
    ]


def page(
    setting: Setting,
    effects: Sequence[Effect],
    meetings: Sequence[Meeting],
    hunt: Hunt,
    seconds: float,
) -> str:
    parts = [
        *_summary(effects, meetings, hunt),
        *_habits(effects),
        *_luck(meetings),
        *_false_leads(hunt),
        *_reproducing(setting, seconds),
    ]
    return "\n\n".join(parts) + "\n"
