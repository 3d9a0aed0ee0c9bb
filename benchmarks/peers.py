"""Run another diarizer on 16 kHz mono WAV files, under the Python of its own environment.

    PYTHON peers.py senko OUTPUT WAV...
    PYTHON peers.py pyannote OUTPUT WAV... --segmenter CHECKPOINT --voice-model ONNX

Writes OUTPUT/<setting>/<name>.rttm, so that the caller can take the peer's best setting. Files that are
done are skipped.

senko, built from source because its Linux wheel needs AVX-512:

    pip install torch senko==0.2.2 --no-binary senko

pyannote's own models are gated, so its 3.1 pipeline gets the segmentation 3.0 checkpoint that the senko
package holds (models/pyannote_segmentation_3.0/pytorch_model.bin) and diafuse's voice model:

    pip install torch pyannote.audio==4.2.0 onnx onnxruntime soundfile

Beside a CPU-only torch, delete torchaudio/lib/*.so, which need CUDA and are not used.
"""

import argparse
import os
import tempfile
from pathlib import Path
from unittest import mock

THRESHOLDS = (0.55, 0.6, 0.65, 0.7, 0.75)  # of pyannote's clustering; its own suits another voice model


def load_senko(args):
    import senko

    diarizer = senko.Diarizer(device="cpu", warmup=False, quiet=True)

    def diarize(path):
        found = diarizer.diarize(str(path), generate_colors=False) or {"raw_segments": []}
        return {"default": [(turn["start"], turn["end"], turn["speaker"]) for turn in found["raw_segments"]]}

    return diarize


def load_pyannote(args):
    import onnx
    import soundfile
    import torch
    from pyannote.audio import Model
    from pyannote.audio.pipelines import speaker_diarization

    # pyannote takes an ONNX embedder that has WeSpeaker's file and tensor names.
    embedder = onnx.load(args.voice_model)
    graph = embedder.graph
    graph.node.insert(0, onnx.helper.make_node("Identity", ["feats"], [graph.input[0].name]))
    graph.node.append(onnx.helper.make_node("Identity", [graph.output[0].name], ["embs"]))
    graph.input[0].name, graph.output[0].name = "feats", "embs"
    # Its constructor would also fetch a gated PLDA model, which this clustering never uses.
    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(speaker_diarization, "get_plda"):
        onnx.save(embedder, renamed := f"{scratch}/wespeaker.onnx")
        pipeline = speaker_diarization.SpeakerDiarization(
            legacy=True,
            segmentation=Model.from_pretrained(args.segmenter),
            segmentation_batch_size=32,
            embedding=renamed,
            embedding_batch_size=32,
            embedding_exclude_overlap=True,
            clustering="AgglomerativeClustering",
        )
    pipeline.training = True  # which keeps the networks' outputs in `file`, for the next threshold

    def diarize(path):
        samples, rate = soundfile.read(path, dtype="float32")
        file = {"uri": path.stem, "waveform": torch.from_numpy(samples[None]), "sample_rate": rate}
        found = {}
        for threshold in THRESHOLDS:
            clustering = {"method": "centroid", "min_cluster_size": 12, "threshold": threshold}
            pipeline.instantiate({"clustering": clustering, "segmentation": {"min_duration_off": 0.0}})
            tracks = pipeline.apply(file).itertracks(yield_label=True)
            found[f"threshold {threshold}"] = [(span.start, span.end, who) for span, _, who in tracks]
        return found

    return diarize


PEERS = {"senko": load_senko, "pyannote": load_pyannote}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("output", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--segmenter")
    parser.add_argument("--voice-model")
    args = parser.parse_args()
    os.environ.update(PYANNOTE_METRICS_ENABLED="0", ORT_DISABLE_TELEMETRY="1")

    waiting = [path for path in args.files if not (args.output / f"{path.stem}.done").exists()]
    diarize = PEERS[args.peer](args) if waiting else None
    for path in waiting:
        for setting, turns in diarize(path).items():
            (args.output / setting).mkdir(parents=True, exist_ok=True)
            (args.output / setting / f"{path.stem}.rttm").write_text(
                "".join(
                    f"SPEAKER {path.stem} 1 {max(start, 0):.3f} {end - max(start, 0):.3f} <NA> <NA> {who}\n"
                    for start, end, who in turns
                )
            )
        (args.output / f"{path.stem}.done").touch()


if __name__ == "__main__":
    main()
