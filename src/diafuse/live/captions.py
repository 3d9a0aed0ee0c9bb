"""Words for finished turns, recognised on a thread of their own so that live turns do not wait for them."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

from diafuse.dsp.units import Floats
from diafuse.live.changes import Change
from diafuse.recognition.transcriber import Transcriber
from diafuse.result.turns import Turn
from diafuse.result.words import Word

LIVE_MODEL = "base"  # the offline default takes longer over a turn than most turns last
MARGIN_SECONDS = 0.2  # of audio on each side of a turn, so that no word is cut
ALLOWED_SECONDS = 2.0  # of audio go by before a turn's words are waited for; fixed, so that runs agree
LANGUAGE_SECONDS = 5.0  # the first turn this long settles the language


class Captions:
    """Holds back each turn's last change until it has its words. `segments` keeps them all."""

    def __init__(self, transcriber: Transcriber, signal: Callable[[Turn], Floats]) -> None:
        self.segments: list[tuple[Word, ...]] = []
        self._transcriber, self._signal, self._worker = transcriber, signal, ThreadPoolExecutor(1)
        self._waiting: deque[tuple[Change, Future[tuple[Word, ...]]]] = deque()

    def __call__(self, changes: list[Change], at: float, last: bool) -> list[Change]:
        """A step's changes with none made final, and then the earlier turns whose words are due."""
        passed = []
        for change in changes:
            if change.final and change.speaker:
                turn = Turn(
                    max(change.start - MARGIN_SECONDS, 0), change.end + MARGIN_SECONDS, change.speaker
                )
                self._waiting.append((change, self._worker.submit(self._recognise, turn, self._signal(turn))))
            passed.append(replace(change, final=change.speaker is None))
        while self._waiting and (last or self._waiting[0][0].at + ALLOWED_SECONDS <= at):
            change, words = self._waiting.popleft()
            self.segments += (tuple(own) for _, own in groupby(words.result(), lambda word: word.segment))
            passed.append(replace(change, at=at, words=words.result()))
        return passed

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _recognise(self, turn: Turn, samples: Floats) -> tuple[Word, ...]:
        done = self._transcriber.turn(turn, samples)
        if done.transcript and done.words and turn.duration >= LANGUAGE_SECONDS:
            self._transcriber = replace(self._transcriber, language=done.transcript.get("language"))
        return tuple(done.words)
