"""The Markdown page. Its fixed text describes methods only; every finding is computed."""

import textwrap
from collections.abc import Sequence

from benchmarks import hardware
from benchmarks.claims import false_leads, verdicts
from benchmarks.claims.effects import Effect
from benchmarks.claims.false_leads import Hunt
from benchmarks.claims.luck import CONFIDENCE, Meeting
from benchmarks.claims.setting import PLAYERS, Setting
from benchmarks.markdown import table
from kortti.networks.network import NetworkPolicy
from kortti.policies.spec import Spec

HABITS_PLOT = "images/claims-habits.png"
LUCK_PLOT = "images/claims-luck.png"
FALSE_LEADS_PLOT = "images/claims-false-leads.png"


def _prose(text: str) -> str:
    return textwrap.fill(text, 108, break_long_words=False, break_on_hyphens=False)


def _summary(effects: Sequence[Effect], meetings: Sequence[Meeting], hunt: Hunt) -> list[str]:
    claims = [(effect.habit.title, *verdicts.on_habit(effect)) for effect in effects]
    claims.append(("Chance counts most in Newmarket", *verdicts.on_chance(meetings, "newmarket")))
    claims.append(("A false lead can be worth its price", *verdicts.on_false_leads(hunt)))
    return [
        "# What the agents teach",
        f"The rule sheets' claims, measured with {PLAYERS} players. ± is a 95 % interval.",
        table(["Claim", "Verdict", "Grounds"], [(c, f"**{v}**", g) for c, v, g in claims]),
    ]


def _habits(effects: Sequence[Effect]) -> list[str]:
    return [
        "## Habits",
        _prose(
            "The sheet's advice is loose, so each verdict is about the reading below. Gains are "
            "differences between two [scores](evaluation.md#score) on the same deals against "
            "[`tips`](games.md#davoserjazz), in chips a game. The two players differ "
            "only where some legal moves follow the habit and some do not."
        ),
        table(
            ["Habit", "Reading", "Opposite"],
            [(e.habit.title, e.habit.meaning, e.habit.opposite) for e in effects],
        ),
        _prose(
            "`tips` is made to follow the habit, to choose at random, or to do the opposite. A "
            "habit *holds* if it beats the random choice, interval and all, and *fails* if it "
            "loses to it. It holds *weakly* if the unchanged `tips` does better still, which "
            "cannot happen to a habit that `tips` already has. The grounds name any deal that "
            "clearly goes against the verdict."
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
            "The agent plays the deals that the habit is about, and `tips` its other deals. *By "
            "chance* is how often a random distinct move follows the habit. When forced, the "
            "agent plays its favourite of the moves that follow. It is not trained again, so a "
            "loss is to be expected, and counts for no verdict."
        ),
        table(
            ["Habit", "The agent follows it", "By chance", "Gain when forced", "Games"],
            [
                (
                    e.habit.title,
                    verdicts.percent(e.tally.followed, e.tally.decisions),
                    verdicts.percent(e.tally.by_chance, e.tally.decisions),
                    str(e.on_agent),
                    f"{e.agent_games:,}",
                )
                for e in effects
            ],
        ),
        f"![What each habit gains for tips and for the agent]({HABITS_PLOT})",
    ]


def _meeting_row(meeting: Meeting) -> list[str]:
    likely, least, most = (verdicts.episodes_or_more(n, meeting.deals) for n in meeting.shows_after)
    return [
        verdicts.pairing_name(meeting).capitalize(),
        meeting.game.title,
        str(meeting.edge),
        f"{meeting.spread:.1f}",
        f"{100 * meeting.skill.mean:.1f} ± {100 * meeting.skill.margin:.1f} %",
        f"{likely} ({least} to {most})",
    ]


def _luck(meetings: Sequence[Meeting]) -> list[str]:
    games = {meeting.game.title: meeting for meeting in meetings}
    sizes = verdicts.listed(
        f"{len(m.edge.samples):,} {m.deals}-deal episodes of {title}" for title, m in games.items()
    )
    header = ["Pairing", "Game", "Edge", "Spread", "Skill", "Deals to show"]
    return [
        "## Chance and skill",
        _prose(f"One player sits with {PLAYERS - 1} copies of another, for {sizes}."),
        "- *Edge* and *spread* are the mean and standard deviation of its chips above the table's "
        "mean, in an episode.\n"
        "- *Skill* is the share of all seats' variance that is explained by who sits there. It "
        "depends on how unequal\n  the players are, so it gives no verdict.\n"
        "- Skill *shows* once the player's total is above the table's mean with a chance of "
        f"{100 * CONFIDENCE:.0f} %. The range comes from\n  the ends of the edge's interval.",
        _prose(
            "The claim *holds* if Newmarket's range lies above both other games' in every "
            "pairing, and *fails* if it lies below any."
        ),
        table(header, map(_meeting_row, meetings)),
        f"![The chance of being ahead, by deals played]({LUCK_PLOT})",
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
        ("It is ahead", f"{false_leads.CHOICE_SAMPLES:,}", len(hunt.finds)),
        ("That card beats every true lead", f"{fresh:,}", len(hunt.confirmed)),
    ]
    return [
        "## False leads",
        _prose(
            "[Search](evaluation.md#search) rates every lead of "
            f"{hunt.evenings:,} evenings at a table of `tips`, with `fouls=True`. A "
            f"[false lead](games.md#false-leads) picked at random is worth {hunt.typical} "
            "chips against the lead of `tips`."
        ),
        _prose(
            "The best of many noisy ratings looks better than it is, so positions pass three "
            "sieves, each on new samples. The chance that the last wrongly confirms any is at "
            "most 5 %. The claim *holds* if it confirms one, and *rarely* if under "
            f"{100 * verdicts.RARELY:.0f} % of the positions."
        ),
        table(["Step", "Sampled deals", "Positions"], [(a, b, f"{c:,}") for a, b, c in steps]),
        _prose(
            f"On the last samples, those that passed the second sieve add up to {hunt.worth} "
            "chips a player an evening. That is rough: chances in one deal can exclude each "
            "other, the sieves miss small gains, and `tips` learns nothing from a false lead."
        ),
        f"![The ratings of false leads]({FALSE_LEADS_PLOT})",
    ]


def _reproducing(setting: Setting, seconds: float) -> list[str]:
    command = f"python -m benchmarks.claims --effort {setting.effort:g} --seed {setting.seed}"
    agents = []
    for name, spec in setting.agents.items():
        agent, built_in = setting.player(name, "agent"), Spec.parse(spec).is_built_in
        if spec != "pretrained":
            command += f" --{name.replace('_', '-')} {spec if built_in else 'CHECKPOINT'}"
        if isinstance(agent, NetworkPolicy):
            start = agent.checkpoint.training.get("config", {}).get("start_from")
            after = f" on top of `{start}`" if start else ""
            agents.append(f"{agent.decisions_trained:,} decisions of {agent.game.title}{after}")
    return [
        "## Reproducing",
        "This writes the page, verdicts included. `--help` tells how to measure other agents.",
        f"```sh\n{command}\n```",
        _prose(
            (f"The agents were trained on {verdicts.listed(agents)}. " if agents else "")
            + f"The measurements took {seconds:.0f} s of processor time on "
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
