"""Recordings as people bring them, from the files to who spoke when."""

import os
from functools import cache

import numpy as np
import pytest
import soundfile
from recordings import RATE, cut, drifted, load, meeting, noise, solo, tone, without, write, write_each

import diafuse
from diafuse import Turn
from diafuse.dsp.frames import runs

MICS = meeting()
A, B, C, D = MICS
N = len(A)
NAMES = "Linda", "John", "Cori"
SAME, DEGRADED = 2, 5  # DER in percent against the clean result: with the audio intact, and of lower quality
GOOD = 10  # against the reference
long = pytest.mark.skipif(not os.environ.get("DIAFUSE_LONG_TESTS"), reason="slow; set DIAFUSE_LONG_TESTS=1")


def diarize(audio, **options):
    if isinstance(audio, np.ndarray):
        options["sample_rate"] = RATE
    return diafuse.diarize(audio, threads=1, **options)


@cache
def clean(channels=4):
    return diarize(MICS[:channels])


def der(reference, system):
    return diafuse.score(reference, system).der


def assert_same(result, expected, within=SAME, **options):
    assert diafuse.score(expected, result, **options).der < within
    assert len(speakers(result)) == len(speakers(expected))


def speakers(result):
    return {turn.speaker for turn in getattr(result, "turns", result)}


def shifted(result, seconds):
    return [Turn(turn.start + seconds, turn.end + seconds, turn.speaker) for turn in result.turns]


def overlap(result):
    """Seconds in which two people are said to talk."""
    return sum(result.talk_time.values()) - sum(result.exclusive().talk_time.values())


@cache
def voices():
    """Each person's speech without overlap, as (3, samples), and the reference for any sum of them."""
    tracks = np.stack([solo(name) for name in NAMES])
    on = np.abs(tracks[:, : N // 160 * 160]).reshape(3, -1, 160).any(axis=2)
    return tracks, [
        Turn(a / 100, b / 100, name)
        for name, row in zip(NAMES, on, strict=True)
        for a, b in runs(row).tolist()
    ]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_u8", 16_000),
        ("a.wav", "pcm_mulaw", 8_000),
        ("a.mp3", "libmp3lame", 22_050),
        ("a.webm", "libopus", 16_000),
        ("a.m4a", "aac", 16_000),
        ("a.wma", "wmav2", 44_100),
    ],
)
def test_lossy_formats(tmp_path, name, codec, rate):
    assert_same(diarize(write(tmp_path / name, MICS[:2], codec=codec, rate=rate)), clean(2), DEGRADED)


def test_a_file_for_each_channel_at_mixed_rates(tmp_path, command):
    paths = [
        write(tmp_path / f"{rate}.WAV", x, codec="pcm_s24le", rate=rate)
        for x, rate in [(C, 96_000), (A, 16_000), (D, 44_100), (B, 32_000)]
    ]
    assert command("run", *paths, "-o", tmp_path / "out.rttm")[0] == 0
    assert_same(diafuse.load(tmp_path / "out.rttm"), clean())


def test_someone_only_on_the_second_stream(tmp_path):
    (linda, john, cori), reference = voices()
    assert_same(diarize(write(tmp_path / "a.mkv", linda + john, cori, codec="flac")), reference, GOOD)


def test_audio_that_starts_after_the_picture_and_has_a_gap(tmp_path):
    result = diarize(write(tmp_path / "a.mkv", MICS, codec="flac", delay=4.9, gap=(60.4, 0.8), video=True))
    assert_same(result, shifted(clean(), 4.9))
    assert "missing at 60." in result.notes[0]


def test_a_file_cut_off_half_way(tmp_path, example, command):
    (tmp_path / "a.flac").write_bytes(example.read_bytes()[: example.stat().st_size // 2])
    status, _, warnings = command("run", tmp_path / "a.flac", "-o", tmp_path / "out.json")
    result = diafuse.load(tmp_path / "out.json")
    assert status == 0
    assert f"{result.end:.1f} s" in warnings
    assert_same(result, clean(), DEGRADED, uem=[(0, result.end)])


def test_mono_on_both_sides(tmp_path):
    assert diarize(np.stack([A, -A])).turns == clean(1).turns
    assert_same(diarize(write(tmp_path / "a.mp3", np.stack([A, A]))), clean(1), DEGRADED)


def test_unused_tracks_and_the_stereo_mix():
    pan = np.linspace(0.1, 0.4, 4)
    result = diarize(
        np.vstack([pan @ MICS, pan[::-1] @ MICS, MICS, np.zeros(N), noise(N, 0.01), tone(440, N, 0.1)])
    )
    assert result.turns == clean().turns
    assert [bool(channel.dropped) for channel in result.channels] == [True] * 2 + [False] * 4 + [True] * 3


FAULTS = {
    "quiet": (lambda: np.rint(MICS * 0.01 * 32768).astype(np.int16), DEGRADED),
    "dc": (lambda: MICS + np.array([[0.2], [-0.1], [0.01], [0]]), SAME),
    "clipping": (lambda: MICS.clip(-0.1, 0.1), DEGRADED),
    "hum": (lambda: MICS + sum(tone(50 * n, N, 0.1 / n) for n in (1, 2, 3, 5)), DEGRADED),
    "dies": (lambda: np.stack([A * (np.arange(N) < N // 2), B, C, D]), DEGRADED),
    "muted": (lambda: np.stack([A, B, np.where(np.arange(N) < N // 2, C, noise(N, 1e-4)), D]), DEGRADED),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults(fault):
    make, within = FAULTS[fault]
    assert_same(diarize(make()), clean(), within)


@pytest.mark.parametrize("seed", range(3))
def test_order_gain_and_polarity_change_nothing(seed):
    rng = np.random.default_rng(seed)
    gains = rng.choice([-1, 1], (4, 1)) * 10 ** rng.uniform(-2, 0, (4, 1))
    assert_same(diarize(rng.permutation(MICS) * gains), clean())


@pytest.mark.parametrize("seconds", [0.37, 13.1])
def test_leading_silence_only_shifts_the_times(seconds):
    assert_same(diarize(np.pad(MICS, ((0, 0), (round(seconds * RATE), 0)))), shifted(clean(), seconds))


def test_a_time_range_keeps_the_clock(example):
    result = diarize(example, start=10, end=60)
    assert_same(result, clean(), DEGRADED, uem=[(10, 60)])
    assert all(10 <= turn.start < turn.end <= 60 for turn in result.turns)


def test_an_isolated_track_for_each_guest(tmp_path):
    tracks, reference = voices()
    assert_same(diarize(write_each(tmp_path, *tracks)), reference, GOOD)


def test_a_microphone_each_with_bleed():
    tracks, reference = voices()
    audio = tracks + 0.316 * (np.roll(tracks, (1, 60), (0, 1)) + np.roll(tracks, (2, 85), (0, 1)))
    audio += noise(audio.shape, 3e-4)
    result = diarize(audio)
    assert_same(result, reference, GOOD)
    assert der(reference, result) <= der(reference, diarize(audio.mean(axis=0)))
    assert overlap(result) < 0.5


def test_a_microphone_and_system_audio_with_an_echo():
    (linda, john, cori), reference = voices()
    result = diarize(np.stack([linda + 0.4 * np.roll(john + cori, 1280) + noise(N, 3e-4), john + cori]))
    assert_same(result, reference, GOOD)
    assert overlap(result) < 0.5


def test_recorders_that_start_apart_drift_and_lose_audio(tmp_path):
    takes = without(drifted(cut(B, 3), 100), 30, 0.2), drifted(cut(C, 37), -100), A, cut(D, 0.5, 60)
    assert_same(diarize(write_each(tmp_path, *takes)), clean(), DEGRADED)


def test_the_clock_of_a_chosen_file(tmp_path):
    paths = write_each(tmp_path, MICS[:2], drifted(cut(MICS[2:], 6.5), 100))
    assert_same(diarize(paths, clock=paths[1]), shifted(clean(), -6.5)[1:], DEGRADED)


def test_consecutive_parts(tmp_path, command):
    paths = (
        write(tmp_path / "ZOOM0001.wav", cut(MICS, 0, 30)),
        write(tmp_path / "ZOOM0002.wav", cut(MICS, 30)),
    )
    status, _, error = command("run", *paths)
    assert status != 0
    assert all(word in error for word in ("batch", "--offsets", "--join"))
    assert command("run", *paths, "--join", "-o", tmp_path / "out.rttm")[0] == 0
    assert_same(diafuse.load(tmp_path / "out.rttm"), clean())


@pytest.mark.parametrize("kind", ["8 cm", "32 channels", "ambisonic"])
def test_arrays_need_no_geometry(kind):
    tracks, reference = voices()
    bearings = np.array([0.3, 2.2, 4.4])
    if kind == "ambisonic":
        audio = np.array([[0.707] * 3, np.cos(bearings), np.sin(bearings), [0.2, 0.3, 0.1]]) @ tracks
    else:
        count, radius = (4, 0.04) if kind == "8 cm" else (32, 0.2)
        delays = radius / 343 * np.cos(np.arange(count)[:, None] * 2 * np.pi / count - bearings)
        spectra, hz = np.fft.rfft(tracks, 1_125_000), np.fft.rfftfreq(1_125_000, 1 / RATE).astype(np.float32)
        phases = (np.outer(2 * np.pi * row, hz).astype(np.float32) for row in delays)
        audio = np.stack(
            [np.fft.irfft((spectra * (np.cos(p) + 1j * np.sin(p))).sum(axis=0))[:N] for p in phases]
        )
    assert_same(diarize(audio + noise(audio.shape, 1e-3)), reference, GOOD)


@pytest.mark.parametrize("method", ["fused", "icsi", "mvbic"])
@pytest.mark.parametrize("seconds", [0, 0.1, 1, 5])
def test_next_to_no_audio(tmp_path, command, method, seconds):
    soundfile.write(tmp_path / "a.wav", cut(MICS, 1, 1 + seconds).T, RATE)
    assert command("run", tmp_path / "a.wav", "--method", method, "-o", tmp_path / "out.json")[0] == 0
    result = diafuse.load(tmp_path / "out.json")
    assert result.end == seconds
    assert all(0 <= turn.start < turn.end <= seconds for turn in result.turns)


@pytest.mark.parametrize("level", [0, 0.05])
def test_silence_and_noise_have_no_speakers(level):
    assert diarize(noise((2, 12 * RATE), level)).turns == ()


def test_one_speaker_walking_about(shared):
    assert len(diarize(shared / "data" / "one_walking_talker_8ch.flac").speakers) == 1


def test_a_short_reply_is_in_the_full_result_only():
    def talking(result):
        return {turn.speaker for turn in result.turns if turn.start < 26.65 < turn.end}

    assert (len(talking(clean())), len(talking(clean().exclusive()))) == (2, 1)


def test_the_count_that_would_have_been_found_changes_nothing():
    assert diarize(MICS, speakers=3).turns == clean().turns


def test_a_count_of_five():
    assert len(diarize(MICS, speakers=5).speakers) == 5


def talk(name, seconds, seed):
    """That long a stretch of someone's turns, in random order and with fresh room noise."""
    rng, reference = np.random.default_rng(seed), voices()[1]
    own = [cut(A, t.start, t.end) for t in reference if t.speaker == name and t.duration > 1]
    parts, length = [], 0
    while length < seconds * RATE:
        parts += [
            own[rng.integers(len(own))] * np.float32(rng.uniform(0.7, 1.3)),
            np.zeros(rng.integers(2000, 12000), np.float32),
        ]
        length += len(parts[-1]) + len(parts[-2])
    audio = np.concatenate(parts)[: round(seconds * RATE)]
    return audio + noise(len(audio), 2e-3, seed)


@long
def test_one_speaker_for_an_hour():
    assert len(diarize(talk("John", 3600, 0)).speakers) == 1


def test_two_people_for_twenty_minutes_with_knocks_and_short_replies(shared):
    rng, parts = np.random.default_rng(0), []
    people = [load(path)[1][0] for path in sorted((shared / "data" / "voices").iterdir())[:2]]
    for turn in range(120):
        start = rng.uniform(0, 230)
        parts += [cut(people[turn % 2], start, start + rng.choice([0.5, 1, 8, 30])), np.zeros(RATE // 3)]
    audio = np.concatenate(parts)
    audio += noise(len(audio), 1e-3)
    knock = noise(2000, 0.3) * np.exp(-np.arange(2000) / 300)
    for at in rng.integers(len(audio) - len(knock), size=40):
        audio[at : at + len(knock)] += knock
    assert len(diarize(audio).speakers) == 2


@long
def test_someone_heard_only_in_the_first_and_last_minute_of_four_hours(voice_model):
    middle = [talk(NAMES[n % 2], 30, n) for n in range(476)]
    audio = np.concatenate([talk("Cori", 60, 0), *middle, talk("Cori", 60, 1)])
    result = diarize(audio, voice_model=voice_model)  # one microphone alone cannot tell Cori from Linda
    assert len(result.speakers) == 3
    assert result.turns[0].speaker == result.turns[-1].speaker
