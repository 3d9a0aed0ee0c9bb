"""The training scripts, end to end on a corpus far too small to learn from."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from recordings import RATE, solo, turns
from tiny_model import save_tiny_model

from diafuse.methods.fused.classifiers import load_network

TRAINING = Path(__file__).resolve().parent.parent / "training"


def test_training_makes_networks_of_the_shipped_shape(tmp_path):
    pytest.importorskip("torch", reason="needs the training extra")
    (tmp_path / "speech").mkdir()
    for number, name in enumerate(sorted({name for *_, name in turns()}) * 3):
        speech = solo(name)
        soundfile.write(
            tmp_path / "speech" / f"{number}.wav", speech[speech != 0], RATE + 500 * (number // 3)
        )
    save_tiny_model(tmp_path / "voice.onnx")
    options = [
        "--voice-model",
        "voice.onnx",
        "--output",
        ".",
        "--meetings=4",
        "--minutes=0.5",
        "--effort=0.01",
    ]
    subprocess.run(
        [sys.executable, TRAINING / "train.py", "speech", "work", *options], cwd=tmp_path, check=True
    )
    basis = np.load(tmp_path / "nuisance.npy")
    assert basis @ basis.T == pytest.approx(np.eye(3), abs=1e-5)
    for name in ("merging", "counting", "activity"):
        made, shipped = dict(np.load(tmp_path / f"{name}.npz")), load_network(name)
        assert tuple(made.pop("inputs")) == shipped.inputs
        assert {k: v.shape for k, v in made.items()} == {k: v.shape for k, v in shipped.weights.items()}
        assert all(np.isfinite(weights).all() for weights in made.values())
