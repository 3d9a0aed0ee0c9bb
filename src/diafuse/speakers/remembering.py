"""Learning from a meeting: its speakers' voices go into the library, the unknown ones under new labels."""

from diafuse.models.embedder import Embedder
from diafuse.result import Result
from diafuse.speakers import store
from diafuse.speakers.labels import is_anonymous
from diafuse.speakers.matching import match, with_matches
from diafuse.speakers.store import Sample
from diafuse.speakers.voices import Voices, check_library, updated

LEAST_SECONDS = 3.0  # of talk, for a voice to be stored; less is seldom recognised again


def remember(result: Result, voices: Voices, embedder: Embedder) -> Result:
    """Name a result's speakers from the library as it is now, and store their voices in it."""
    with store.editing(voices.folder) as library:
        check_library(library, embedder, voices.folder)
        voices = updated(voices, library)
        matches, labels = match(result, voices), {}
        for speaker, seconds in result.talk_time.items():
            if seconds < LEAST_SECONDS or speaker not in result.embeddings:
                continue
            if speaker not in matches.sure and is_anonymous(result, speaker):
                library.issued += 1
                labels[speaker] = f"VOICE_{library.issued:03}"
            name = labels.get(speaker) or matches.sure.get(speaker, speaker)
            name = name if name in voices.embeddings else library.aliases.get(name, name)
            library.add(Sample.of(name, voices.scale.restored(result.embeddings[speaker]), learnt=True))
        return with_matches(result, voices, matches, labels)
