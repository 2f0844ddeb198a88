"""A table as one party's devices may see it. Nothing else about a running game is sent."""

from kortti_app.room import ONLOOKER, Played
from kortti_app.web.evening import HOST
from kortti_app.web.scenes import Json, played_json, scene_json
from kortti_app.web.table import Table


def view_for(table: Table, party: int) -> Json:
    room, evening = table.room, table.evening
    own, viewer = evening.seats_of(party), table.viewer_for(party)
    names, is_between = evening.names(own), party in table.unread
    asked = None if is_between else room.asked
    # Leftover cards are shown, but nobody who plays with friends has to show theirs.
    is_open = (is_between or room.finished) and not evening.friends
    scene = room.scene(
        None if is_open else viewer, room.closings[-1] if is_between else None, names
    )
    has_say = party in evening.parties() and not (room.finished and evening.friends)
    proposal, readers, deal = table.proposal, table.readers(), room.position.deal - is_between
    return {
        "number": table.number,
        "version": table.version,
        "id": table.name,
        "record": evening.game,
        "game": room.game.id,
        "actions": room.game.actions,
        "rules": room.guide.rules_text(room.rules),
        "is_host": party == HOST,
        "own": own,
        "viewer": None if viewer == ONLOOKER else viewer,
        "asked": asked,
        "deal": deal,
        "between": is_between,
        "finished": room.finished,
        "scene": scene_json(scene, hide_turn=asked is None and not room.finished),
        "played": _played(table, viewer, deal, names),
        "scores": [row._asdict() for row in room.score_sheet()],
        "earlier": list(evening.earlier.values()),
        "company": [_presence(table, seat, readers) for seat in range(len(names))],
        "can_undo": bool(has_say and room.last_turn(own)),
        "reopens": reopens_a_deal(table, party),
        "can_redo": has_say and room.can_redo,
        "proposal": proposal
        and {
            "verb": proposal.verb,
            "by": evening.seats_of(proposal.party),
            "reopens": proposal.verb == "undo" and reopens_a_deal(table, proposal.party),
            "awaited": [
                n for p in evening.parties() - proposal.agreed for n in evening.seats_of(p)
            ],
        },
        "customs": evening.model_dump(include={"hints", "pace", "plays_forced"}),
        "trouble": table.trouble,
    }


def reopens_a_deal(table: Table, party: int) -> bool:
    turn = table.room.last_turn(table.evening.seats_of(party))
    return bool(turn and turn.position.deal <= len(table.room.closings))


def _played(table: Table, viewer: int, deal: int, names: list[str]) -> list[Json]:
    room, told = table.room, table.told.setdefault((viewer, deal, *names), [])
    if len(told) < len(room.moves[deal - 1]):
        news = (Played.of(room.game, s, viewer, names) for s in room.steps(deal)[len(told) :])
        told += [played_json(room.game, played, names) for played in news]
    return told.copy()


def _presence(table: Table, seat: int, readers: set[int]) -> Json:
    chair, policy = table.evening.chairs[seat], table.room.policies.get(seat)
    party = seat if seat in table.evening.friends else HOST
    return {
        "player": chair.player,
        "name": chair.name,
        "agent": policy and policy.name,
        "devices": sum(device.party == party for device in table.devices) * chair.is_person,
        "is_reading": chair.is_person and party in readers,
    }
