"""Naming each speaker after the file that is their own microphone."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from diafuse.audio import solo
from diafuse.audio.recording import Recording
from diafuse.dsp.units import FRAME
from diafuse.result import Result
from diafuse.speakers.labels import is_anonymous

LEAST_LEAD_DB = 4.0  # by which a file's owner must be nearer to it than anyone else who is clearest there
LEAST_SHARE = 0.15  # of the talk in a file; whoever has less is a passer-by, not a second owner


def with_file_names(result: Result, recording: Recording) -> Result:
    """Give each file's stem to the one anonymous speaker whose microphone it clearly is."""
    if not result.turns:
        return result
    active = solo.activity(result, recording.start, recording.samples, FRAME)
    merit = solo.levels([recording], active)[1]
    sources = np.array([channel.source for channel in recording.channels if not channel.dropped])
    homes, talk = sources[merit.argmax(axis=1)], active.sum(axis=1)

    stems = [Path(source.path or "").stem.strip() for source in recording.sources]
    names, notes = {}, []
    for source in np.unique(homes).tolist():
        rows = np.flatnonzero((homes == source) & (talk >= LEAST_SHARE * talk[homes == source].sum()))
        nearness = merit[rows].max(axis=1, initial=-np.inf)
        owners = rows[nearness > nearness.max(initial=-np.inf) - LEAST_LEAD_DB]
        path, stem = recording.sources[source].path, stems[source]
        if path is None:
            notes.append(f"{recording.decoded[source].label}: has no file name, so nobody was named after it")
        elif len(owners) != 1:
            notes.append(f"{path}: holds several speakers, so none was named after it")
        elif stems.count(stem) > 1:
            notes.append(f"{path}: another input has the same name, so nobody was named after it")
        elif stem and stem not in result.speakers and is_anonymous(result, result.speakers[owners[0]]):
            names[result.speakers[owners[0]]] = stem
    return replace(result.rename(names), notes=(*result.notes, *notes))
