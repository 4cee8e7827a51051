"""The search for leaks: play a round again with other secrets, and compare what those who cannot know are shown.

What a viewer knows is taken from the log, never from the game's view: it is the public events, and the secret ones
whose `seat` is theirs. For as long as that is the same in both rounds the viewer is *in the dark*, and so must get the
same view, compact message, last result, moves and refusals. Notices are for anyone, so they must be the same for all.
"""

from collections import Counter

import msgspec

from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.round_events import Moved, Shuffled, Thrown
from bryony_service.reports.notices import notice_of
from bryony_service.web.api.messages import Messages
from bryony_service.writer.feed import TableSnapshot
from tests.domain.games.playthrough import RepeatableChance
from tests.salon import CLIENT

SPECTATOR = None
FOLLOWED_FOR = 12  # commands


class Leak(AssertionError):
    pass


def known(events, viewer):
    return [(event.type, event.data) for event in events if not event.secret or _owns(viewer, event)]


def _owns(viewer, event):
    return viewer is not SPECTATOR and getattr(event.data, "seat", None) == viewer


def search(play, tries):
    """Raises `Leak`. Returns how often each type of secret was changed while another player stayed in the dark."""
    changed = Counter()
    sources = [
        (index, event)
        for index, step in enumerate(play.steps[:-1])
        for event in step.events
        if event.secret
        and (isinstance(event.data, Shuffled | Thrown) or (event is step.events[0] and step.actor == CLIENT))
    ]
    by_type = {
        kind: [source for source in sources if source[1].type == kind] for kind in sorted({e.type for _, e in sources})
    }
    probes = [step.command.move for step in play.steps if isinstance(step.command, Moved)]
    for _ in range(tries if sources else 0):
        index, event = play.random.choice(play.random.choice(list(by_type.values())))
        # Looking from a later command finds what leaks only once play has gone on.
        shuffles = (later for later, other in sources if later > index and isinstance(other.data, Shuffled))
        end = next(shuffles, len(play.steps) - 1) if isinstance(event.data, Shuffled) else index + 1
        watch_from = play.random.choice([index, play.random.randrange(index, min(end, index + 100))])
        command, altered = _disguise(play, index, event, watch_from)
        changed += _follow(play, index, watch_from, command, RepeatableChance(play.seed, altered), probes)
    return changed


def _disguise(play, index, event, watch_from):
    """The command of this step and the draws to alter, with one secret changed."""
    step, data, random = play.steps[index], event.data, play.random
    if isinstance(data, Moved):
        alike = [move for move in play.legal(step.before, data.seat) if type(move) is type(data.move)]
        return play.moved(data.seat, random.choice(alike)), {}
    if isinstance(data, Thrown):
        faces = {face for other in play.events if isinstance(other.data, Thrown) for face in other.data.faces}
        return step.command, {data.draw: tuple(random.choices(sorted(faces), k=len(data.faces)))}
    viewer = random.choice([SPECTATOR, *play.entrants, *play.entrants])
    since = [
        later for seen in play.steps[index : watch_from + 1] for later in seen.events if later.position > event.position
    ]
    named = msgspec.json.encode(known(since, viewer))
    unseen = [place for place, card in enumerate(data.cards) if msgspec.json.encode(card) not in named]
    # Changing every unseen card finds the most, but is likelier than one swap to make a later move illegal.
    places = unseen if random.randrange(2) or len(unseen) < 2 else random.sample(unseen, 2)
    cards = list(data.cards)
    random.shuffle(places)
    for place, source in zip(places, places[1:] + places[:1], strict=True):
        cards[place] = data.cards[source]
    return step.command, {data.draw: tuple(cards)}


def _follow(play, index, watch_from, command, chance, probes):
    changed = Counter()
    in_the_dark, books = [SPECTATOR, *play.players], play.steps[index].before
    for number in range(index, min(watch_from + FOLLOWED_FOR, len(play.steps) - 1)):
        real = play.steps[number]
        other = _again(play, books, real, command if number == index else real.command, chance)
        if other is None or not play.live(other.after):
            break
        books = other.after
        if known(real.events, SPECTATOR) != known(other.events, SPECTATOR):
            break
        if [event.secret for event in real.events] != [event.secret for event in other.events]:
            raise Leak(f"{play}, command {number}: the number of withheld events depends on a secret")
        if list(map(notice_of, real.events)) != list(map(notice_of, other.events)):
            raise Leak(f"{play}, command {number}: a notice depends on a secret")
        for ours, theirs in zip(real.events, other.events, strict=True):
            if ours.data != theirs.data:
                in_the_dark = [viewer for viewer in in_the_dark if not (_owns(viewer, ours) or _owns(viewer, theirs))]
                changed[ours.type] += any(viewer in play.entrants for viewer in in_the_dark)
        if number >= watch_from:
            for viewer in in_the_dark:
                _compare(play, number, viewer, real.after, books, probes)
    return changed


def _again(play, books, real, command, chance):
    """A step of the real round, in the other one. None if its move cannot be made there."""
    try:
        return play.attempt(books, real.actor, command, real.at, chance)
    except Rejection:
        if not (real.events[0].secret and real.actor == CLIENT):
            return None
    seat = real.events[0].data.seat
    alike = [move for move in play.legal(books, seat) if type(move) is type(command.move)]
    return play.attempt(books, CLIENT, play.moved(seat, alike[0]), real.at, chance) if alike else None


def streamed(play, books, seat):
    """Both kinds of message. The full one is the view, with its last result and balance."""
    messages, snapshot = Messages(books, "", with_balances=True, reset=False), TableSnapshot.of(books, play.table)
    return [show(snapshot, [play.players.get(seat)]) for show in (messages.full, messages.compact)]


def _compare(play, number, viewer, real, other, probes):
    shown = [streamed(play, books, viewer) for books in (real, other)]
    if shown[0] != shown[1]:
        raise Leak(
            f"{play}, command {number}: seat {viewer}'s view depends on what it cannot know\n{shown[0]}\n{shown[1]}"
        )
    if viewer in play.round(real).to_move:
        for move in play.random.choices(probes, k=3):
            answers = [_answer(play, books, viewer, move) for books in (real, other)]
            if answers[0] != answers[1]:
                raise Leak(f"{play}, command {number}: seat {viewer}'s answer to {move} depends on a secret: {answers}")


def _answer(play, books, seat, move):
    try:
        play.attempt(books, CLIENT, Moved(play.players[seat], move))
    except Rejection as refusal:
        return refusal.code, refusal.detail, refusal.facts
    return "accepted"
