"""DER and JER against answers worked by hand, NIST's md-eval, dscore and pyannote.metrics."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from diafuse import formats
from diafuse.errors import InputError
from diafuse.formats import rttm
from diafuse.result import Result
from diafuse.result.turns import Turn, merged
from diafuse.scoring import Score, score
from diafuse.scoring.table import read_tables

REFERENCE = [Turn(0, 6, "Ann"), Turn(4, 10, "Bo")]
SYSTEM = [Turn(0, 7, "x"), Turn(7, 11, "y")]


def parts(result):
    return result.speech, result.miss, result.false_alarm, result.confusion


def write(path, name, turns):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(rttm.dumps(name, turns))
    return path


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (12, 2, 1, 1)),
        ({"skip_overlap": True}, (8, 0, 1, 1)),
        ({"collar": 0.5}, (8, 1, 0.5, 0.5)),
        ({"uem": [(0, 3), (2, 5), (9, 10)]}, (7, 1, 0, 0)),
    ],
)
def test_parts_worked_by_hand(options, expected):
    assert parts(score(REFERENCE, SYSTEM, **options)) == pytest.approx(expected)


def test_jer_is_the_mean_over_speakers_and_has_no_collar():
    assert score(REFERENCE, SYSTEM, collar=1).jer == pytest.approx(100 * (1 / 7 + 4 / 7) / 2)
    assert score(REFERENCE, SYSTEM[:1]).jer == pytest.approx(100 * (1 / 7 + 1) / 2)


def test_speakers_are_paired_before_collars_are_removed():
    reference = [Turn(2 * i, 2 * i + 1, "Ann") for i in range(4)] + [Turn(10, 13, "Bo")]
    assert parts(score(reference, [Turn(0, 13, "x")], collar=0.5))[::3] == (2, 2)


def test_touching_turns_have_collars_and_self_overlap_counts_once():
    assert score([Turn(0, 5, "Ann"), Turn(5, 10, "Ann")], [], collar=0.5).speech == 8
    assert score([Turn(0, 6, "Ann"), Turn(4, 10, "Ann")], [], skip_overlap=True).speech == 10


@pytest.mark.parametrize(
    ("reference", "system", "rate"), [([], [], 0), ([], SYSTEM, 100), (REFERENCE, [], 100)]
)
def test_empty_sides(reference, system, rate):
    assert (score(reference, system).der, score(reference, system).jer) == (rate, rate)


def test_scores_add_seconds_not_rates():
    total = sum([score(REFERENCE, SYSTEM), score([Turn(0, 28, "Cy")], [Turn(0, 28, "z")])], Score())
    assert (total.der, total.jer) == pytest.approx((10, 100 * 5 / 7 / 3))


@pytest.mark.parametrize(
    ("collar", "skip_overlap", "seconds", "der"),
    [
        (0, False, (31.046, 3.726, 1.043, 3.425), 26.39),
        (0.125, False, (26.494, 2.765, 0.654, 3.151), 24.80),
        (0.25, False, (22.531, 2.230, 0.404, 2.776), 24.01),
        (0, True, (24.268, 1.200, 1.043, 3.425), 23.36),
        (0.25, True, (18.423, 0.787, 0.404, 2.776), 21.53),
    ],
)
def test_md_eval_and_dscore_figures(shared, collar, skip_overlap, seconds, der):
    data = shared / "data" / "scoring"
    result = score(data / "ref.rttm", data / "sys.rttm", uem=data, collar=collar, skip_overlap=skip_overlap)
    assert parts(result) == pytest.approx(seconds, abs=5e-4)
    assert result.der == pytest.approx(der, abs=5e-3)
    assert result.jer == pytest.approx(33.24631, abs=1e-5)


spans = st.tuples(st.integers(0, 300), st.integers(1, 80)).map(lambda s: (s[0] / 10, (s[0] + s[1]) / 10))
turn_lists = st.lists(
    st.builds(lambda span, who: Turn(*span, who), spans, st.sampled_from("abcd")), max_size=12
)


def annotation(turns):
    labels = Annotation()
    for track, turn in enumerate(turns):
        labels[Segment(turn.start, turn.end), track] = turn.speaker
    return labels


@settings(max_examples=150, derandomize=True, deadline=None)
@given(turn_lists, turn_lists, st.lists(spans, min_size=1), st.sampled_from([0, 0, 0.25]), st.booleans())
def test_agrees_with_pyannote_metrics(reference, system, regions, collar, skip_overlap):
    reference, system = merged(reference), merged(system)
    theirs = DiarizationErrorRate(collar=2 * collar, skip_overlap=skip_overlap).compute_components(
        annotation(reference), annotation(system), uem=Timeline(Segment(*span) for span in regions).support()
    )
    ours = score(reference, system, uem=regions, collar=collar, skip_overlap=skip_overlap)
    expected = theirs["total"], theirs["missed detection"], theirs["false alarm"]
    assert parts(ours)[:3] == pytest.approx(expected, abs=1e-6)
    if collar or skip_overlap:  # pyannote pairs speakers afterwards, which can only lower confusion
        assert ours.confusion >= theirs["confusion"] - 1e-6
    else:
        assert ours.confusion == pytest.approx(theirs["confusion"], abs=1e-6)


def test_folders_report_each_recording_and_those_without_a_partner(tmp_path):
    for name in ("a.1", "b", "lost"):
        write(tmp_path / "ref" / name / "reference.rttm", name, REFERENCE)
    for name, turns in {"a.1": SYSTEM, "b": [], "extra": SYSTEM}.items():
        write(tmp_path / "sys" / f"{name}.rttm", name, turns)
    total = score(tmp_path / "ref", tmp_path / "sys")
    assert {name: round(own.der) for name, own in total.files.items()} == {"a.1": 33, "b": 100, "lost": 100}
    assert total.as_dict()["der"] == pytest.approx(100 * 28 / 36)
    assert [note.split(":")[0] for note in total.notes] == ["lost", "extra"]

    (tmp_path / "part.uem").write_bytes(b"\xef\xbb\xbf;; two regions\r\na.1\t1\t0\t5\r\n\r\na.1 1 9 10\r\n")
    within = score(tmp_path / "ref", tmp_path / "sys", uem=tmp_path / "part.uem")
    assert parts(within) == (7, 1, 0, 0)
    assert "b: not in the UEM, so not scored" in within.notes


@pytest.mark.parametrize(("file_name", "file_id"), [("{}", "recorder1"), ("{}", "{}.wav"), ("out-{}", "{}")])
def test_recordings_pair_by_id_or_by_file_name(tmp_path, file_name, file_id):
    (tmp_path / "all.rttm").write_text(rttm.dumps("a", REFERENCE) + rttm.dumps("b", SYSTEM))
    for name, turns in {"a": REFERENCE, "b": SYSTEM}.items():
        write(tmp_path / "sys" / f"{file_name.format(name)}.rttm", file_id.format(name), turns)
    total = score(tmp_path / "all.rttm", tmp_path / "sys")
    assert (total.der, list(total.files), total.notes) == (0, ["a", "b"], ())


def test_single_recordings_pair_whatever_their_names_and_forms(tmp_path):
    result = Result(tuple(SYSTEM), "recorder1", end=11)
    formats.save(result, tmp_path / "out.json")
    reference = write(tmp_path / "truth.rttm", "monday", REFERENCE)
    for system in (result, tmp_path / "out.json", str(write(tmp_path / "out.rttm", "other", SYSTEM))):
        assert parts(score(reference, system).files["monday"]) == (12, 2, 1, 1)


@pytest.mark.parametrize("line", ["a 1 5 2", "a 1 0", "a 1 0,5 2", "a 1 0 nan", "a 1 -1 2"])
def test_a_bad_uem_line_is_named(tmp_path, line):
    (tmp_path / "x.uem").write_text(f"a 1 0 1\n{line}\n")
    with pytest.raises(InputError, match=r"x\.uem: line 2"):
        score(REFERENCE, SYSTEM, uem=tmp_path / "x.uem")


def test_nothing_is_scored_by_accident(tmp_path):
    reference, system = write(tmp_path / "ref" / "a.rttm", "a", REFERENCE).parent, tmp_path / "sys"
    with pytest.raises(InputError, match="No such file"):
        score(reference, system)
    write(system / "b.rttm", "b", SYSTEM)
    with pytest.raises(InputError, match="no recording is in both"):
        score(reference, system)
    (tmp_path / "x.uem").write_text("c 1 0 9")
    with pytest.raises(InputError, match="has no region for a"):
        score(reference, reference, uem=tmp_path / "x.uem")
    write(reference / "a" / "reference.rttm", "a", REFERENCE)
    with pytest.raises(InputError, match="is also in"):
        score(reference, system)
    with pytest.raises(InputError, match="collar"):
        score(REFERENCE, SYSTEM, collar=-1)


@pytest.mark.parametrize(("in_rttm", "in_uem"), [("m.1", "m.1.wav"), ("m", "audio/m.FLAC"), ("m.sph", "m")])
def test_a_uem_matches_with_or_without_the_audios_extension(tmp_path, in_rttm, in_uem):
    (tmp_path / "a.rttm").write_text(rttm.dumps(in_rttm, [Turn(0, 10, "A")]))
    (tmp_path / "a.uem").write_text(f"{in_uem} 1 2 5\nother.wav 1 0 9\n")
    assert score(tmp_path / "a.rttm", tmp_path / "a.rttm", uem=tmp_path / "a.uem").speech == 3


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(
        st.tuples(st.sampled_from("mn"), *[st.integers(0, 3000)] * 2, st.sampled_from("ABC")), min_size=1
    )
)
def test_reading_by_columns_finds_what_reading_by_lines_does(tmp_path_factory, records):
    path, found = tmp_path_factory.getbasetemp() / "columns.rttm", []
    text = "".join(f"SPEAKER {m} 1 {a / 1000} {b / 1000} <NA> <NA> {s} <NA> <NA>\n" for m, a, b, s in records)
    for comment in ("", ";; which only the reader of lines takes\n"):
        path.write_text(comment + text)
        tables = read_tables(path).items()
        found.append([(m, sorted(zip(t.spans.tolist(), t.speakers, strict=True))) for m, t in tables])
    assert found[0] == found[1]
