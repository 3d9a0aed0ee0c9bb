"""Whisper as a `Recogniser`, through faster-whisper: eight-bit weights, greedy search, clips in a batch.

`WhisperModel.transcribe` is made for long audio: it finds its own windows, encodes some twice, and samples
at random when it is unsure. Here a clip is one window, and the same audio always gives the same words.
"""

from collections import Counter
from collections.abc import Sequence
from copy import replace
from pathlib import Path

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens, merge_punctuations
from faster_whisper.vad import get_vad_model

from diafuse.dsp.units import Bools, Floats, to_samples
from diafuse.errors import InputError, ModelError
from diafuse.recognition import Hypothesis, TimedWord

MOST_HINT_TOKENS = 220  # the half of the decoder's context that is for a prompt
SPARE_TOKENS = 5  # of the other half, which the start of a transcript takes
PHRASE_TOKENS = 8  # several characters even in scripts that take a token for each byte
LOOPING = 0.3  # the share of such phrases that are repeats, in a clip where the decoder went round in circles
LONGEST_REPEAT = 4  # tokens, when a clip that looped is decoded again
GUESSED = 0.2  # a confidence; where no word of a clip reaches it, the decoder only had to say something
VAD_FRAME = 512  # samples
VOICED = 0.3  # a chance of speech; low, since the diarization has found speech here already
REACH = 0.3  # seconds by which a word's times may be out
OPENING, CLOSING = "\"'“¿¡([{-", "\"'.。,，!！?？:：”)]}、"  # noqa: RUF001


class Whisper:
    """A converted model in a folder."""

    def __init__(self, folder: Path, threads: int) -> None:
        try:
            self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
        except Exception as error:  # CTranslate2's and the tokenizer's errors share no base class
            raise ModelError(f"{folder}: not a Whisper model that can be loaded") from error

    def check(self, language: str | None, hints: Sequence[str]) -> None:
        """Refuse a language that the model lacks, or more hints than its prompt holds."""
        known = self._model.supported_languages
        if language is not None and language not in known:
            raise InputError(
                f"the recogniser has no language {language!r}; choose from {', '.join(sorted(known))}"
            )
        if (tokens := len(self._model.hf_tokenizer.encode(", ".join(hints)).ids)) > MOST_HINT_TOKENS:
            raise InputError(
                f"the hints are too long for the recogniser: {tokens} tokens, and it takes {MOST_HINT_TOKENS}"
            )

    def recognise(
        self, clips: Sequence[Floats], language: str | None, hints: Sequence[str]
    ) -> list[Hypothesis]:
        """A clip without a voice is not decoded, and a word far from any voice is dropped."""
        voiced = [_voiced(clip) for clip in clips]
        spoken = [clip for clip, frames in zip(clips, voiced, strict=True) if frames.any()]
        language, found = self._transcribe(spoken, language, hints) if spoken else (language, [])
        return [
            Hypothesis(
                [word for word in found.pop(0) if _near(word, frames)] if frames.any() else [], language
            )
            for frames in voiced
        ]

    def _transcribe(
        self, clips: Sequence[Floats], language: str | None, hints: Sequence[str]
    ) -> tuple[str, list[list[TimedWord]]]:
        model = self._model
        spectra = [model.feature_extractor(clip)[:, :-1] for clip in clips]
        # One at a time: a batch is no quicker here, and its attention takes gigabytes.
        encoded = [np.array(model.encode(pad_or_trim(spectrum))) for spectrum in spectra]
        language = language or self._language(encoded, [len(clip) for clip in clips])
        tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", language)
        terms = f"{', '.join(hints)}." if hints else None  # without the stop, Whisper leaves out its own
        prompt = model.get_prompt(tokenizer, [], without_timestamps=True, hotwords=terms)
        found = []
        decoded = self._decode(encoded, tokenizer, prompt)
        for clip, one, spectrum, tokens in zip(clips, encoded, spectra, decoded, strict=True):
            if _loops(tokens):
                (tokens,) = self._decode([one], tokenizer, prompt, LONGEST_REPEAT)
            words = self._align(one, spectrum.shape[1], tokenizer, tokens)
            # Some scripts need more tokens than the decoder has room for: go on from where it stopped.
            if (
                len(tokens) + SPARE_TOKENS >= model.max_length // 2
                and len(words) > 2
                and (cut := words[-2].start) > 1
            ):
                (rest,) = self.recognise([clip[to_samples(cut) :]], language, hints)
                words[-2:] = (
                    replace(word, start=word.start + cut, end=word.end + cut) for word in rest.words
                )
            found.append(words)
        return language, found

    def _language(self, encoded: Sequence[Floats], lengths: Sequence[int]) -> str:
        """The likeliest language of all the clips, each counting by its length."""
        if not self._model.model.is_multilingual:
            return "en"
        votes: Counter[str] = Counter()
        for chances, length in zip(self._model.model.detect_language(_batch(encoded)), lengths, strict=True):
            votes.update({token.strip("<|>"): chance * length for token, chance in chances})
        return votes.most_common(1)[0][0]

    def _decode(
        self, encoded: Sequence[Floats], tokenizer: Tokenizer, prompt: list[int], longest_repeat: int = 0
    ) -> list[list[int]]:
        results = self._model.model.generate(
            _batch(encoded),
            [prompt] * len(encoded),
            beam_size=1,
            max_length=self._model.max_length,
            no_repeat_ngram_size=longest_repeat,
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        return [[t for t in result.sequences_ids[0] if t < tokenizer.eot] for result in results]

    def _align(
        self, encoded: Floats, frames: int, tokenizer: Tokenizer, tokens: list[int]
    ) -> list[TimedWord]:
        """Times from the cross-attention. A pause falls to the punctuation before it, and so to no word."""
        if not tokens:
            return []
        (words,) = self._model.find_alignment(tokenizer, [tokens], _batch([encoded]), frames)
        merge_punctuations(words, OPENING, CLOSING)
        if max((word["probability"] for word in words if word["word"]), default=0) < GUESSED:
            return []
        return [
            TimedWord(word["word"], float(word["start"]), float(word["end"]), float(word["probability"]))
            for word in words
            if word["word"].strip()
        ]


def _loops(tokens: Sequence[int]) -> bool:
    phrases = [tuple(tokens[start : start + PHRASE_TOKENS]) for start in range(len(tokens) - PHRASE_TOKENS)]
    return len(set(phrases)) < (1 - LOOPING) * len(phrases)


def _voiced(clip: Floats) -> Bools:
    """Where Silero's detector, which comes with faster-whisper, finds a voice: (samples,) -> (frames,)."""
    chances = get_vad_model()(np.pad(clip, (0, -len(clip) % VAD_FRAME)))  # a copy, as it writes to its input
    return np.asarray(chances).ravel() > VOICED


def _near(word: TimedWord, voiced: Bools) -> bool:
    first, last = (max(to_samples(time), 0) // VAD_FRAME for time in (word.start - REACH, word.end + REACH))
    return bool(voiced[first : last + 1].any())


def _batch(encoded: Sequence[Floats]) -> StorageView:
    return StorageView.from_array(np.concatenate(encoded))
