"""The quicker forms of the pretrained networks, against the files that they are made from."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession
from recordings import RATE, meeting

from diafuse.dsp.features import fbank
from diafuse.models import rewrite
from diafuse.models.embedder import BANDS, Embedder, centroid
from diafuse.models.hub import segmenter_path
from diafuse.models.segmenter import load_segmenter, segment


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


def test_eight_bits_change_few_of_the_segmenters_decisions():
    windows, path = meeting()[0, : 4 * 160_000].reshape(4, -1), segmenter_path()
    exact, quick = (segment(session, windows) for session in (InferenceSession(path), load_segmenter(path)))
    assert (exact.argmax(axis=-1) != quick.argmax(axis=-1)).mean() < 0.01


def test_the_convolutions_give_what_the_segmenters_own_do():
    model, windows = onnx.load(segmenter_path()), meeting()[0, : 2 * 160_000].reshape(2, 1, -1)
    name = next(node.input[0] for node in model.graph.node if node.op_type == "Transpose")

    def features(model):
        model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return InferenceSession(model.SerializeToString()).run([name], {"input_values": windows})[0]

    quick = onnx.load_from_string(rewrite.segmenter(segmenter_path()))
    np.testing.assert_allclose(features(quick), features(model), atol=0.01)


@pytest.mark.parametrize("model", ["small_model", "voice_model"])
def test_embeddings_are_signed_and_centroids_match_the_models_own_output(model, request):
    path = request.getfixturevalue(model)
    embedder, session = Embedder(path), InferenceSession(path)
    for seconds in (0.5, 1.5, 2):
        signal = meeting()[0, 2 * RATE :][: int(seconds * RATE)]
        quick = embedder.embed(signal)
        assert quick.min() < 0
        assert centroid(quick[None], np.ones(1)) @ exact_embedding(session, signal) > 0.985


def test_a_damaged_quick_copy_is_made_again(small_model, tmp_path):
    signal = meeting()[0, 2 * RATE : 3 * RATE]
    first = Embedder(small_model).embed(signal)
    (copy,) = (tmp_path / "models").iterdir()
    whole = copy.read_bytes()
    copy.write_bytes(whole[:1000])
    assert np.array_equal(Embedder(small_model).embed(signal), first)
    assert copy.read_bytes() == whole
