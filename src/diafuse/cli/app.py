"""The sub-commands."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import diafuse
from diafuse.cli import arguments as arg
from diafuse.cli.terminal import progress_bars, say, say_notes, table, write
from diafuse.errors import InputError, ModelError

app = Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)


def _print_version(wanted: bool) -> None:
    if wanted:
        write(f"diafuse {diafuse.__version__}\n")
        raise Exit


@app.callback()
def root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Who spoke when in a meeting, from whatever microphones recorded it."""


@app.command()
@arg.with_choices(arg.method_choices, arg.audio_choices, arg.clock_choices)
def run(
    files: arg.Files,
    outputs: arg.Outputs = None,
    format: arg.Format = None,
    transcript: arg.Transcript = None,
    rename: arg.Rename = None,
    exclusive: arg.Exclusive = False,
    no_audio: arg.NoAudio = False,
    tracks: arg.Tracks = None,
    threads: arg.Threads = None,
    **choices: Any,
) -> None:
    """Diarize one meeting, from one file or several."""
    from diafuse.cli import delivery

    inputs = [*files, transcript, choices["voice_model"], *delivery.voice_inputs(choices["voices"])]
    plan = delivery.plan(outputs or [], format, inputs, words=transcript is not None)
    names, words = delivery.read_names(rename or []), delivery.read_words(transcript)
    delivery.check_tracks(tracks, files)
    with progress_bars() as progress:
        found = diafuse.diarize(files, threads=threads, progress=progress, **choices)
    found, names = delivery.without_absent(found, names)
    result = delivery.finish(found, names, exclusive, words)
    say_notes(result.notes)
    delivery.deliver(result, plan, audio=not no_audio)
    delivery.deliver_tracks(found, names, tracks, None, [*inputs, *plan.files], threads)


@app.command()
@arg.with_choices(arg.method_choices, arg.audio_choices)
def batch(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Each sub-folder or media file is a meeting.")],
    output: arg.OutputFolder,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="NAME", help="What to write. Repeatable.  [default: rttm]"),
    ] = None,
    exclusive: arg.Exclusive = False,
    no_audio: arg.NoAudio = False,
    tracks: Annotated[
        bool, Option("--tracks", help="Write a WAV file for each speaker into <name>.tracks.")
    ] = False,
    threads: arg.Threads = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    **choices: Any,
) -> None:
    """Diarize a folder of meetings, skipping those already done."""
    with progress_bars() as progress:
        summary = diafuse.diarize_folder(
            folder,
            output,
            formats=arg.items(*formats or ["rttm"]),
            exclusive=exclusive,
            audio=not no_audio,
            tracks=tracks,
            scheduler=scheduler,
            threads=threads,
            progress=progress,
            **choices,
        )
    say_notes(summary.notes)
    for name, cause in summary.failed.items():
        say(f"error: {name}: {cause}")
    say(f"{len(summary.done)} done, {len(summary.skipped)} already done, {len(summary.failed)} failed")
    if summary.failed:
        raise Exit(1)


@app.command()
def convert(
    file: Annotated[Path, Argument(metavar="RESULT", help="A result's JSON, or an RTTM file.")],
    outputs: arg.Outputs = None,
    format: arg.Format = None,
    transcript: arg.Transcript = None,
    rename: arg.Rename = None,
    exclusive: arg.Exclusive = False,
    no_audio: arg.NoAudio = False,
    audio: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The recording, if it has moved. Repeatable.")
    ] = None,
    voices: arg.Voices = None,
    name_by_file: arg.NameByFile = False,
    voice_model: arg.VoiceModel = None,
    tracks: arg.Tracks = None,
    threads: arg.Threads = None,
) -> None:
    """Write a saved result in other formats, without diarizing again."""
    from diafuse.cli import delivery

    saved = diafuse.load(file)
    inputs = [file, transcript, *(audio or []), voice_model, *delivery.voice_inputs(voices)]
    plan = delivery.plan(outputs or [], format, inputs, words=bool(transcript or saved.transcript))
    names, words = delivery.read_names(rename or [], saved.speakers), delivery.read_words(transcript)
    delivery.check_tracks(tracks, audio or saved)
    named = saved
    if voices or name_by_file:
        with progress_bars() as progress:
            named = diafuse.name_speakers(
                saved,
                voices,
                name_by_file=name_by_file,
                voice_model=voice_model,
                audio=audio or None,
                threads=threads,
                progress=progress,
            )
    result = delivery.finish(named, names, exclusive, words)
    say_notes(note for note in result.notes if note not in saved.notes)
    delivery.deliver(result, plan, audio=not no_audio and (audio or True))
    delivery.deliver_tracks(named, names, tracks, audio or None, [*inputs, *plan.files], threads)


@app.command()
def score(
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="An RTTM file, or a folder of them.")],
    system: Annotated[Path, Argument(metavar="SYSTEM", help="The same, to be judged.")],
    uem: Annotated[Path | None, Option(metavar="FILE", help="Score only these regions.")] = None,
    collar: Annotated[float, Option(metavar="SECONDS", help="Ignore this on each side of a boundary.")] = 0.0,
    skip_overlap: Annotated[bool, Option("--skip-overlap", help="Ignore overlapped speech.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with the total under `der`.")] = False,
) -> None:
    """Give DER with its three parts, and JER, in percent."""
    import json

    total = diafuse.score(reference, system, uem=uem, collar=collar, skip_overlap=skip_overlap)
    say_notes(total.notes)
    if as_json:
        return write(json.dumps(total.as_dict(), indent=2) + "\n")
    rows = [["recording", "DER", "miss", "false alarm", "confusion", "JER", "speech (s)"]]
    for name, own in [*total.files.items(), ("total", total)]:
        parts = map(own.percent, (own.miss, own.false_alarm, own.confusion))
        rows.append([name, *(f"{figure:.2f}" for figure in (own.der, *parts, own.jer, own.speech))])
    write(table(rows, "<>>>>>>"))


@app.command()
@arg.with_choices(arg.audio_choices, arg.clock_choices)
def beamform(
    files: arg.Files,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The WAV file to write.")],
    delays: Annotated[Path | None, Option(metavar="FILE", help="Also write BeamformIt's .del file.")] = None,
    threads: arg.Threads = None,
    **choices: Any,
) -> None:
    """Sum the microphones into one clearer channel."""
    if output.suffix.lower() != ".wav":
        raise InputError(f"{output}: beamform writes WAV, so the name must end in .wav")
    with progress_bars() as progress:
        notes = diafuse.beamform(files, output, delays=delays, threads=threads, progress=progress, **choices)
    say_notes(notes)


@app.command()
def simulate(
    speech: Annotated[Path, Argument(metavar="SPEECH", help="LibriSpeech's layout, or a file a speaker.")],
    output: arg.OutputFolder,
    setup: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="Such as array, lapel, phones, call or usc_2_4.  [default: array]"),
    ] = None,
    count: Annotated[int, Option(metavar="N", min=1, help="Meetings for each set-up.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Of the first meeting; the others count on.")] = 0,
    minutes: Annotated[float, Option(metavar="N", help="The length of each.")] = 5.0,
    speakers: Annotated[int | None, Option(metavar="N", help="How many people speak.")] = None,
    hardship: Annotated[
        list[str] | None, Option(metavar="LIST", help="Such as reverb, noise or fan.")
    ] = None,
    responses: Annotated[
        Path | None, Option(metavar="FOLDER", help="Measured room responses, for the measured set-up.")
    ] = None,
) -> None:
    """Render meetings with a reference, from a folder of speech."""
    from diafuse.files import make_folder
    from diafuse.simulate import SETUPS, simulate

    setups, hardships = arg.items(*setup or ["array"]), arg.items(*hardship or [])
    if unknown := [name for name in setups if name not in SETUPS]:
        raise InputError(f"unknown set-up {unknown[0]!r}; choose from {', '.join(SETUPS)}")
    make_folder(output)
    with progress_bars() as progress:
        for done, (name, number) in enumerate(product(setups, range(seed, seed + count))):
            progress("meetings", done / (len(setups) * count))
            simulate(
                speech,
                name,
                seed=number,
                minutes=minutes,
                speakers=speakers,
                hardships=hardships,
                responses=responses,
            ).save(output / f"{name}-{number}")


@app.command()
def models(
    folder: Annotated[
        Path | None,
        Argument(metavar="FOLDER", help="Instead of the cache; use it by setting DIAFUSE_MODELS."),
    ] = None,
) -> None:
    """Download the models now, for use with no network."""
    from diafuse.models import hub

    failures = []
    for model in (hub.SEGMENTER, hub.VOICE):
        try:
            with progress_bars() as progress:
                path = hub.download(model, folder or hub.model_folder(), progress)
            write(f"{path}\n")
        except ModelError as error:
            failures.append(str(error))
    if failures:
        raise ModelError("; ".join(failures))
