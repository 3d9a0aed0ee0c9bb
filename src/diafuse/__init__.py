"""Who spoke when in a meeting, from whatever microphones recorded it.

result = diafuse.diarize(["table.wav", "phone.m4a"])
for turn in result.turns:
    print(turn.start, turn.end, turn.speaker)
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# ONNX Runtime reports to Microsoft from the moment that it loads, before its own switch can be reached.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.2.1"

# Each name is imported on first use, so that the command starts without NumPy.
_HOMES = {
    "diarize": "api.diarization",
    "name_speakers": "api.labelling",
    "save_tracks": "api.tracks",
    "best_channels": "api.tracks",
    "transcribe": "api.labelling",
    "beamform": "api.beamforming",
    "diarize_folder": "batch",
    "load": "formats",
    "VoiceLibrary": "speakers.library",
    "score": "scoring",
    "Live": "live",
    "Change": "live.changes",
    "Result": "result",
    "Turn": "result.turns",
    "Word": "result.words",
    "Channel": "result",
    "Recogniser": "recognition",
    "Score": "scoring",
    "Stream": "streams",
    "Block": "streams",
    "DiafuseError": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "Cancelled": "errors",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from diafuse.api.beamforming import beamform as beamform
    from diafuse.api.diarization import diarize as diarize
    from diafuse.api.labelling import name_speakers as name_speakers
    from diafuse.api.labelling import transcribe as transcribe
    from diafuse.api.tracks import best_channels as best_channels
    from diafuse.api.tracks import save_tracks as save_tracks
    from diafuse.batch import diarize_folder as diarize_folder
    from diafuse.errors import Cancelled as Cancelled
    from diafuse.errors import DiafuseError as DiafuseError
    from diafuse.errors import InputError as InputError
    from diafuse.errors import ModelError as ModelError
    from diafuse.formats import load as load
    from diafuse.live import Live as Live
    from diafuse.live.changes import Change as Change
    from diafuse.recognition import Recogniser as Recogniser
    from diafuse.result import Channel as Channel
    from diafuse.result import Result as Result
    from diafuse.result.turns import Turn as Turn
    from diafuse.result.words import Word as Word
    from diafuse.scoring import Score as Score
    from diafuse.scoring import score as score
    from diafuse.speakers.library import VoiceLibrary as VoiceLibrary
    from diafuse.streams import Block as Block
    from diafuse.streams import Stream as Stream
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'diafuse' has no attribute {name!r}")
        return getattr(import_module(f"diafuse.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
