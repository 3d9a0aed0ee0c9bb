"""Changing a result so that its turns and its words stay in step.

A word belongs to the nearest turn of its own speaker. Each edit is a method of `Result`, and has a JSON form,
`{"op": name, **arguments}`. The page makes the same edits; `tests/data/edits.json` holds both to one answer.
"""

import math
from annotationlib import Format
from collections.abc import Iterable, Mapping, Sequence
from copy import replace
from inspect import signature
from itertools import groupby
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from diafuse.errors import InputError
from diafuse.result import document
from diafuse.result.text import split_words
from diafuse.result.turns import LATEST_TIME, Lanes, Turn, as_one, joined, thousandths
from diafuse.result.words import Span, Word, span

if TYPE_CHECKING:
    from diafuse.result import Result

CHECKED = 1.0  # the confidence of a turn whose speaker a person chose


def rename(result: Result, names: Mapping[str, str]) -> Result:
    """This result under other names, as in `{"SPEAKER_00": "Ann Lee"}`. All change at once, so two can swap.

    Speakers who end up with one name become one: their turns are joined, and their embeddings averaged by
    talk time.
    """
    if not isinstance(names, Mapping):
        raise InputError(f"{result.name}: expected new names by old name, not {names!r}")
    if not names:
        return result
    for old, new in names.items():
        _check_speaker(result, old)
        _check_name(result, new)
    seconds = result.talk_time
    becoming: dict[str, list[str]] = {}
    for old in dict.fromkeys([*result.speakers, *result.embeddings]):
        becoming.setdefault(names.get(old, old), []).append(old)
    voices = {
        new: [(seconds.get(old, 0.0), result.embeddings[old]) for old in olds if old in result.embeddings]
        for new, olds in becoming.items()
    }
    turns = (Turn(t.start, t.end, names.get(t.speaker, t.speaker), t.confidence) for t in result.turns)
    return replace(
        result,
        turns=tuple(joined(turns, lambda a, b: a.end == b.start and len(becoming[a.speaker]) > 1)),
        embeddings={name: _mean_direction(weighted) for name, weighted in voices.items() if weighted},
        suggestions={old: name for old, name in result.suggestions.items() if names.get(old, old) == old},
        transcript=result.transcript and document.renamed(result.transcript, names),
    )


def merge(result: Result, speaker: str, into: str) -> Result:
    """Give everything that `speaker` says to the speaker `into`."""
    _check_speaker(result, speaker)
    _check_speaker(result, into)
    return rename(result, {speaker: into})


def assign(result: Result, turn: Turn | int, speaker: str) -> Result:
    """Give a turn and its words to a speaker, who may be new. To its own speaker, this confirms the turn."""
    old = _turn(result, turn)
    _check_name(result, speaker)
    new = Turn(old.start, old.end, speaker, CHECKED)
    turns = _joined([*_without(result, old), new], [] if speaker == old.speaker else [new])
    return _edited(result, turns, _given(result, _owned(result, old), speaker))


def assign_words(result: Result, words: Iterable[int], speaker: str) -> Result:
    """Give words, by index into `words`, to a speaker, who may be new. Their time in the turns goes along."""
    _check_name(result, speaker)
    moved = {index for index in _indices(result, words) if result.words[index].speaker != speaker}
    owners = _owners(result)
    touched: dict[Turn | None, list[int]] = {owners[index]: [] for index in moved}
    for index, owner in enumerate(owners):
        if owner in touched:
            touched[owner].append(index)

    kept, made = [turn for turn in result.turns if turn not in touched], []
    for owner, own in touched.items():
        if owner is None:
            loose = (result.words[index] for index in own if index in moved)
            made += [
                Turn(*span(list(run)), speaker, CHECKED) for _, run in groupby(loose, lambda w: w.segment)
            ]
        else:
            runs = [
                (go, span([result.words[i] for i in run])) for go, run in groupby(own, moved.__contains__)
            ]
            for goes, times in _divided(owner, runs):
                if goes:
                    made.append(Turn(*times, speaker, CHECKED))
                else:
                    kept.append(Turn(*times, owner.speaker, owner.confidence))
    return _edited(result, _joined([*kept, *made], made), _given(result, moved, speaker))


def split(
    result: Result, turn: Turn | int | None = None, time: float | None = None, *, word: int | None = None
) -> Result:
    """Cut a turn in two at a time, or before a word."""
    if word is not None:
        [index] = _indices(result, [word])
        turn, time = _owners(result)[index], result.words[index].start
    old, cut = _turn(result, turn), _time(result, time)
    if not old.start < cut < old.end:
        raise InputError(f"{result.name}: {cut} s is not inside the turn from {old.start} to {old.end} s")
    return _edited(result, [*_without(result, old), replace(old, end=cut), replace(old, start=cut)])


def join(result: Result, turn: Turn | int) -> Result:
    """Make one turn of this one, its speaker's next, and the time between them."""
    first = _turn(result, turn)
    second = next((t for t in result.turns if t.speaker == first.speaker and t > first), None)
    if second is None:
        raise InputError(f"{result.name}: {first.speaker} has no turn after the one at {first.start} s")
    return _edited(result, [*_without(result, first, second), as_one([first, second])])


def move(result: Result, turn: Turn | int, start: float | None = None, end: float | None = None) -> Result:
    """Move a turn's edges. A word in the time gained or lost that is now in only another's turn is theirs."""
    old = _turn(result, turn)
    new = Turn(
        *_span(result, old.start if start is None else start, old.end if end is None else end),
        old.speaker,
        old.confidence,
    )
    changed = (i for i, word in enumerate(result.words) if old.holds(word.middle) != new.holds(word.middle))
    return _followed(result, joined([*_without(result, old), new]), changed)


def add(result: Result, start: float, end: float, speaker: str) -> Result:
    """Add a turn. It takes the words in it that lie outside their own speakers' turns."""
    _check_name(result, speaker)
    new = Turn(*_span(result, start, end), speaker, CHECKED)
    inside = (index for index, word in enumerate(result.words) if new.holds(word.middle))
    return _followed(result, joined([*result.turns, new]), inside)


def delete(result: Result, turn: Turn | int) -> Result:
    """Remove a turn and its words."""
    old = _turn(result, turn)
    gone = set(_owned(result, old))
    return _edited(result, _without(result, old), [w for i, w in enumerate(result.words) if i not in gone])


def retype(
    result: Result, text: str, *, words: Iterable[int] | None = None, turn: Turn | int | None = None
) -> Result:
    """Type `text` over some words, or over a turn's. Unchanged words at either end keep their times."""
    if not isinstance(text, str) or (words is None) == (turn is None):
        raise InputError(f"{result.name}: retype takes some text, and either words or a turn")
    chosen = _owned(result, _turn(result, turn)) if words is None else _indices(result, words)
    if not chosen:
        return _with_new_segment(result, _turn(result, turn), text)

    chosen, typed = _difference(result.words, chosen, split_words(text))
    old = [result.words[index] for index in chosen]
    if len(old) == len(typed):
        new = [[_respelled(word, spelling)] for word, spelling in zip(old, typed, strict=True)]
    elif typed and len({word.speaker for word in old}) > 1:
        raise InputError(f"{result.name}: type over one speaker's words at a time")
    else:
        spread = document.typed_words("".join(typed).rstrip() + _space_after(old[-1]), old[0], span(old))
        new = [spread, *([] for _ in old[1:])]
    places = dict(zip(chosen, new, strict=True))
    return _edited(
        result, result.turns, [w for i, word in enumerate(result.words) for w in places.get(i, [word])]
    )


_EDITS: dict[str, Any] = {
    edit.__name__: edit
    for edit in (rename, merge, assign, assign_words, split, join, move, add, delete, retype)
}


def apply(result: Result, edit: Mapping[str, Any]) -> Result:
    """Make an edit that is given as JSON values, as in `{"op": "assign", "turn": 3, "speaker": "Ann"}`."""
    arguments = dict(edit)
    if (name := str(arguments.pop("op", None))) not in _EDITS:
        raise InputError(f"{result.name}: unknown edit {name!r}; the edits are {', '.join(_EDITS)}")
    try:
        call = signature(_EDITS[name], annotation_format=Format.STRING).bind(result, **arguments)
    except TypeError as error:
        raise InputError(f"{result.name}: {name}: {error}") from None
    return _EDITS[name](*call.args, **call.kwargs)


def with_turns(result: Result, turns: Iterable[Turn]) -> Result:
    """The result with other turns. Those who had a turn and now have none lose what was kept about them."""
    turns = tuple(turns)
    gone = set(result.speakers) - {turn.speaker for turn in turns}
    return replace(
        result,
        turns=turns,
        embeddings={who: vector for who, vector in result.embeddings.items() if who not in gone},
        suggestions={who: name for who, name in result.suggestions.items() if who not in gone},
    )


def _edited(result: Result, turns: Iterable[Turn], words: Sequence[Word] | None = None) -> Result:
    """The result after an edit. Estimated times are written down, or they would shift with the turns."""
    turns, words = joined(turns), result.words if words is None else words
    return replace(
        with_turns(result, turns),
        start=min([result.start, *(turn.start for turn in turns)]),
        end=max([result.end, *(turn.end for turn in turns)]),
        transcript=result.transcript and document.with_words(result.transcript, result.words, words),
    )


def _joined(turns: Iterable[Turn], made: Iterable[Turn]) -> list[Turn]:
    """Join the turns just `made` to their speaker's turns that they touch. Other splits stay."""
    new = set(made)
    return joined(turns, lambda a, b: a.end == b.start and (a in new or b in new))


def _divided(turn: Turn, runs: Sequence[tuple[bool, Span]]) -> list[tuple[bool, Span]]:
    """Share a turn among the runs of its words, which go and stay by turns. Pauses stay with the turn."""
    if len(runs) == 1:
        return [(True, (turn.start, turn.end))]
    parts = []
    for index, (goes, (start, end)) in enumerate(runs):
        is_first, is_last = index == 0, index == len(runs) - 1
        if goes:
            times = min(turn.start, start) if is_first else start, max(turn.end, end) if is_last else end
        else:
            low = turn.start if is_first else max(turn.start, runs[index - 1][1][1])
            high = turn.end if is_last else min(turn.end, runs[index + 1][1][0])
            times = (low, high) if low < high else (start, end)
        parts.append((goes, times))
    return parts


def _followed(result: Result, turns: Sequence[Turn], affected: Iterable[int]) -> Result:
    """With `turns`, and each affected word that they leave in only others' turns given to the last such."""
    words = list(result.words)
    for index in affected:
        speakers = [turn.speaker for turn in turns if turn.holds(words[index].middle)]
        if speakers and words[index].speaker not in speakers:
            words[index] = replace(words[index], speaker=speakers[-1])
    return _edited(result, turns, words)


def _difference(words: Sequence[Word], chosen: list[int], typed: list[str]) -> tuple[list[int], list[str]]:
    """The chosen words and the typed ones, without what they share at either end."""
    old, new = [words[index].text.strip() for index in chosen], [text.strip() for text in typed]
    shared = min(len(old), len(new))
    head = next((i for i in range(shared) if old[i] != new[i]), shared)
    tail = next((i for i in range(shared - head) if old[-1 - i] != new[-1 - i]), shared - head)
    if head + tail == len(old) < len(new):  # an insertion shares the time of a neighbour
        head, tail = (head - 1, tail) if head else (head, tail - 1)
    return chosen[head : len(old) - tail], typed[head : len(new) - tail]


def _respelled(word: Word, text: str) -> Word:
    if text.strip() == word.text.strip():
        return word
    return replace(word, text=text.strip() + _space_after(word), confidence=None, record=None)


def _space_after(word: Word) -> str:
    return word.text[len(word.text.rstrip()) :]


def _with_new_segment(result: Result, turn: Turn, text: str) -> Result:
    times = turn.start, turn.end
    if not (words := document.typed_words(text, Word("", *times, turn.speaker), times)):
        return result
    transcript = result.explicit().transcript or {"segments": []}
    segments = list(transcript["segments"])
    place = next((i for i, segment in enumerate(segments) if segment["start"] > turn.start), len(segments))
    segments.insert(place, document.segment_of(words, "".join(word.text for word in words).rstrip(), times))
    return replace(result, transcript=document.with_segments(transcript, segments))


def _owners(result: Result) -> list[Turn | None]:
    lanes = Lanes(result.turns)
    return [lanes.nearest(word.speaker, word.middle) for word in result.words]


def _owned(result: Result, turn: Turn) -> list[int]:
    return [index for index, owner in enumerate(_owners(result)) if owner is turn]


def _given(result: Result, indices: Iterable[int], speaker: str) -> list[Word]:
    words = list(result.words)
    for index in indices:
        words[index] = replace(words[index], speaker=speaker)
    return words


def _without(result: Result, *gone: Turn) -> list[Turn]:
    return [turn for turn in result.turns if turn not in gone]


def _mean_direction(weighted: Sequence[tuple[float, tuple[float, ...]]]) -> tuple[float, ...]:
    """The unit vector along a weighted sum of unit vectors."""
    first = weighted[0][1]
    total = [sum(weight * vector[i] for weight, vector in weighted) for i in range(len(first))]
    length = math.hypot(*total)
    return tuple(value / length for value in total) if length and len(weighted) > 1 else first


def _turn(result: Result, turn: Turn | int | None) -> Turn:
    if isinstance(turn, Turn) and turn in result.turns:
        return result.turns[result.turns.index(turn)]
    if isinstance(turn, Integral) and 0 <= int(turn) < len(result.turns):
        return result.turns[int(turn)]
    raise InputError(f"{result.name}: {turn!r} is not one of its {len(result.turns)} turns")


def _indices(result: Result, words: Iterable[int]) -> list[int]:
    indices = list(words) if isinstance(words, Iterable) else []
    if not indices or not all(isinstance(i, Integral) and 0 <= i < len(result.words) for i in indices):
        raise InputError(f"{result.name}: expected some indices into its {len(result.words)} words")
    return sorted(set(indices))


def _time(result: Result, time: float | None) -> float:
    if not isinstance(time, Real) or not 0 <= time < LATEST_TIME:
        raise InputError(f"{result.name}: expected seconds from 0 up, not {time!r}")
    return thousandths(time)


def _span(result: Result, start: float, end: float) -> Span:
    start, end = _time(result, start), _time(result, end)
    if start >= end:
        raise InputError(f"{result.name}: a turn cannot run from {start} to {end} s")
    return start, end


def _check_speaker(result: Result, speaker: str) -> None:
    if speaker not in result.speakers and all(word.speaker != speaker for word in result.words):
        known = ", ".join(map(repr, result.speakers)) or "none"
        raise InputError(f"{result.name}: no speaker is called {speaker!r}; the speakers are {known}")


def _check_name(result: Result, name: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"{result.name}: a speaker's name must be some text, not {name!r}")
