"""The quicker forms of the pretrained networks, against the files that they are made from."""

import numpy as np
import onnx
import pytest
import soxr
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession
from recordings import RATE, meeting

from diafuse.dsp.features import fbank
from diafuse.errors import ModelError
from diafuse.models.catalogue import VOICE
from diafuse.models.embedder import BANDS, Embedder
from diafuse.models.loading import segmenter_path
from diafuse.models.segmenter import load_segmenter, segment
from diafuse.models.session import quick_session
from diafuse.models.speedups import quick_campplus, quick_segmenter
from diafuse.models.speedups.pyannet import FEATURES, without_top_band


def exact_embedding(session, signal):
    features = fbank(signal, BANDS)
    vector = session.run(None, {session.get_inputs()[0].name: (features - features.mean(axis=0))[None]})[0][0]
    return vector / np.linalg.norm(vector)


@pytest.fixture
def small_model(tmp_path, monkeypatch):
    """A voice model of another make: a narrow layer, a wide one, a wide one with a stride, and a ReLU."""
    monkeypatch.setenv("DIAFUSE_MODELS", str(tmp_path / "models"))
    rng = np.random.default_rng(0)
    shapes = {"a": (128, BANDS, 3), "b": (160, 128, 1), "bias": (160,), "c": (128, 160, 1)}
    graph = helper.make_graph(
        [
            helper.make_node("Transpose", ["features"], ["bands"], perm=[0, 2, 1]),
            helper.make_node("Conv", ["bands", "a"], ["narrow"]),
            helper.make_node("Abs", ["narrow"], ["positive"]),
            helper.make_node("Conv", ["positive", "b", "bias"], ["wide"]),
            helper.make_node("Conv", ["wide", "c"], ["strided"], strides=[2]),
            helper.make_node("ReduceMax", ["strided"], ["pooled"], axes=[2], keepdims=0),
            helper.make_node("Relu", ["pooled"], ["embedding"]),
        ],
        "small",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", "frames", BANDS])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["batch", 128])],
        [numpy_helper.from_array(rng.normal(size=size).astype("f"), name) for name, size in shapes.items()],
    )
    path = tmp_path / "small.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def exact_segmenter():
    """The pinned network with only its top filters changed."""
    model = onnx.load(segmenter_path())
    (filters,) = (each for each in model.graph.initializer if each.dims == [80, 1, 251])
    filters.CopyFrom(numpy_helper.from_array(without_top_band(numpy_helper.to_array(filters)), filters.name))
    return model


def test_resampling_changes_few_of_the_segmenters_decisions():
    windows = meeting()[0, : 4 * 160_000].reshape(4, -1)
    windows = windows + np.random.default_rng(0).normal(0, windows.std() / 5, windows.shape).astype("f")
    resampled = soxr.resample(soxr.resample(windows.T, RATE, 48_000), 48_000, RATE).T
    plain, changed = (segment(load_segmenter(segmenter_path()), own) for own in (windows, resampled))
    assert np.abs(plain - changed).mean() < 0.002


@pytest.mark.parametrize(("coarse", "changed"), [(False, 0.01), (True, 0.04)])
def test_the_quicker_forms_change_few_of_the_segmenters_decisions(coarse, changed):
    windows = meeting()[0, : 4 * 160_000].reshape(4, -1)
    steps = segment(InferenceSession(exact_segmenter().SerializeToString()), windows)
    exact, quick = (
        steps[:, :-1:2] + steps[:, 1::2],
        segment(load_segmenter(segmenter_path(), coarse), windows),
    )
    assert (exact.argmax(axis=-1) != quick.argmax(axis=-1)).mean() < changed


def test_the_convolutions_give_what_the_segmenters_own_do():
    model, windows = exact_segmenter(), meeting()[0, : 2 * 160_000].reshape(2, 1, -1)
    name = next(node.input[0] for node in model.graph.node if node.op_type == "Transpose")

    def features(model, name):
        model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return InferenceSession(model.SerializeToString()).run([name], {"input_values": windows})[0]

    quick = onnx.load_from_string(quick_segmenter(segmenter_path(), 160_000, 294, (1, 1, 1, 1)))
    np.testing.assert_allclose(features(quick, FEATURES), features(model, name), atol=0.01)


def test_another_model_runs_as_it_is(small_model, tmp_path):
    embedder, signal = Embedder(small_model), meeting()[0, 2 * RATE : 4 * RATE]
    exact = exact_embedding(InferenceSession(small_model), signal)
    np.testing.assert_allclose(embedder.embed(signal), exact, atol=1e-6)
    assert not embedder.is_campplus and not (tmp_path / "models").exists()
    assert embedder.made(embedder.fingerprint) and not embedder.made(VOICE.sha256[:16])


def test_campplus_is_signed_and_close_to_its_own_output(voice_model):
    embedder, session = Embedder(voice_model), InferenceSession(voice_model)
    assert embedder.is_campplus and embedder.made(VOICE.sha256[:16])
    for seconds in (0.5, 1.5, 2):
        signal = meeting()[0, 2 * RATE :][: int(seconds * RATE)]
        quick = embedder.embed(signal)
        assert quick.min() < 0
        assert quick.clip(0) @ exact_embedding(session, signal) > 0.985 * np.linalg.norm(quick.clip(0))


def test_a_file_that_is_no_voice_model_is_refused(example):
    for path, cause in ((example, "not an ONNX model"), (segmenter_path(), "not a voice model")):
        with pytest.raises(ModelError, match=cause):
            Embedder(path)


def test_a_damaged_quick_copy_is_made_again(small_model, tmp_path):
    def load():
        return quick_session(small_model, quick_campplus).run(None, {"features": features})[0]

    features = fbank(meeting()[0, 2 * RATE : 3 * RATE])[None]
    first = load()
    (copy,) = (tmp_path / "models").iterdir()
    whole = copy.read_bytes()
    copy.write_bytes(whole[:1000])
    assert np.array_equal(load(), first) and first.min() < 0
    assert copy.read_bytes() == whole
