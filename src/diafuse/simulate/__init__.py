"""Simulated meetings with a reference, from nothing but a folder of speech.

    meeting = simulate("LibriSpeech/dev-clean", "array", seed=7, minutes=3, hardships=["fan"])
    meeting.recorders  # a float32 (channels, samples) array at 16 kHz for each recorder
    meeting.turns  # the reference
    meeting.save("meetings/array-1")  # recorder1.flac, ... and reference.rttm

`SETUPS` and `HARDSHIPS` hold the names to choose from. The "usc_2_4" and "usc_2_6" set-ups are USCDiarLibri
with random distances, and "usc_2_4_8L" and the like have their interferers at 2, 4, 8 or 16 L.
"""

from diafuse.simulate.hardships import HARDSHIPS, NEED_MUSIC
from diafuse.simulate.meeting import SETUPS, Meeting, simulate

__all__ = ["HARDSHIPS", "NEED_MUSIC", "SETUPS", "Meeting", "simulate"]
