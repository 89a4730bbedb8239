"""ONNX both ways, with onnxruntime as the judge. The graphs have the shapes of PyTorch's."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper, parser
from sklearn.datasets import load_digits, load_wine
from sklearn.neural_network import MLPClassifier

import gliaflow
from gliaflow import GliaClassifier, GliaRegressor, InputError, from_onnx, to_onnx
from gliaflow.onnx.graph import read_onnx

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 1, (300, 6))
WEIGHTS = {
    "w": RNG.normal(0, 2, (5, 6)),
    "b": RNG.normal(0, 1, 5),
    "v": RNG.normal(0, 2, (3, 5)),
    "c": RNG.normal(0, 1, 3),
    "p": RNG.uniform(1, 2, 5),
    "k": 2,
}
HIDDEN = "d = Gemm<transB=1>(x, w, b) h = Sigmoid(d) "
LOGITS = HIDDEN + "y = Gemm<transB=1>(h, v, c)"
SOFTMAX = HIDDEN + "z = Gemm<transB=1>(h, v, c) y = Softmax<axis=1>(z)"


@pytest.fixture
def graph(tmp_path):
    def graph(nodes, shape="N, 6", external=False, opset=17, **changed):
        model = parser.parse_model(
            f'<ir_version: 8, opset_import: ["" : {opset}]>'
            f"net (float[{shape}] x) => (float[N, M] y) {{ {nodes} }}"
        )
        for name, value in (WEIGHTS | changed).items():
            model.graph.initializer.append(numpy_helper.from_array(np.array(value, "f4"), name))
        onnx.save(model, tmp_path / "net.onnx", save_as_external_data=external, size_threshold=0)
        return tmp_path / "net.onnx"

    return graph


def run(path, X):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, options)
    [given] = session.get_inputs()
    return session.run(None, {given.name: np.float32(X).reshape(-1, *given.shape[1:])})[0]


@pytest.mark.parametrize("with_data", [False, True])
@pytest.mark.parametrize(
    ("nodes", "options"),
    [
        (SOFTMAX, {"external": True}),
        ("f = Flatten(x) " + SOFTMAX.replace("(x,", "(f,"), {"shape": "N, 1, 2, 3"}),
        (
            "s = Shape<end=1>(x) r = Constant<value_ints=[-1]>() t = Concat<axis=0>(s, r) "
            "f = Reshape(x, t) g = Div(f, k) n = Sub(g, k) " + SOFTMAX.replace("(x,", "(n,"),
            {"shape": "N, 2, 3"},
        ),
        (
            "t = Transpose(w) m = MatMul(x, t) a = Add(b, m) q = Identity(p) "
            "d = BatchNormalization(a, q, b, b, p) g = Sigmoid(d) h = Dropout(g) "
            "z = Gemm<transB=1, alpha=0.5>(h, v) y = Softmax(z)",
            {},
        ),
        (
            "u = Unsqueeze<axes=[1]>(x) q = Dropout(u) f = Squeeze<axes=[1]>(q) "
            + SOFTMAX.replace("(x,", "(f,"),
            {"opset": 11},
        ),
        (SOFTMAX, {"w": 6 * WEIGHTS["w"]}),
        (SOFTMAX, {"v": 6 * WEIGHTS["v"], "c": WEIGHTS["c"] + 100}),
    ],
)
def test_import_gives_the_files_probabilities(graph, nodes, options, with_data):
    path = graph(nodes, **options)
    model = from_onnx(path, X if with_data else None)
    assert np.abs(model.predict_proba(X) - run(path, X)).mean() < 0.004
    assert np.mean(model.predict(X) == run(path, X).argmax(axis=1)) >= 0.99


def test_one_sigmoid_output_is_two_classes(graph):
    nodes = HIDDEN + "z = Gemm<transB=1>(h, v) y = Sigmoid(z)"
    path = graph(nodes, v=WEIGHTS["v"][:1])
    assert np.allclose(from_onnx(path).predict_proba(X)[:, 1:], run(path, X), atol=0.02)


def test_raw_units_need_data_and_then_fit(graph):
    units = np.array([1e3, 1, 1e-3, 50, 1, 1])
    raw, w = X * units + [0, 2000, 0, 0, 0, 0], WEIGHTS["w"] / units
    path = graph(LOGITS, w=w, b=WEIGHTS["b"] - 2000 * w[:, 1], v=300 * WEIGHTS["v"][:1], c=[1e4])
    expected = run(path, raw)[:, 0]
    model = from_onnx(path, raw, expected)
    assert model.import_report_["float_r2"] > model.import_report_["r2"] > 0.999
    with pytest.raises(InputError, match="imported without data"):
        from_onnx(path).predict(raw)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (LOGITS.replace("Sigmoid", "Relu"), "operator Relu"),
        (HIDDEN + "t = Tanh(h) y = Clip(t)", "operator Clip, Tanh"),
        (HIDDEN + "y = Add(h, d)", "Add"),
        (HIDDEN + "y = Mul(h, h)", "Mul is on a branch"),
        (HIDDEN + "e = Exp(v) y = Gemm<transB=1>(h, e)", "Exp"),
        (SOFTMAX.replace("axis=1", "axis=0"), "across the batch"),
        ("y = Identity(x)", "no dense layer"),
    ],
)
def test_other_graphs_are_refused_by_name(graph, nodes, message):
    with pytest.raises(InputError, match=message):
        from_onnx(graph(nodes))


def test_weights_that_cannot_fit_and_broken_files_are_refused(graph):
    with pytest.raises(InputError, match="reach ±32"):
        from_onnx(graph(LOGITS, w=100 * WEIGHTS["w"]), X)
    path = graph(LOGITS)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        from_onnx(path)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_imported_network_is_saved_and_goes_on_learning(graph, tmp_path):
    pixels, y = load_digits(return_X_y=True)
    peer = MLPClassifier((16,), "logistic", max_iter=25, learning_rate_init=0.01, random_state=0)
    peer.fit(pixels[:300], y[:300])
    (w, v), (b, c) = peer.coefs_, peer.intercepts_
    model = from_onnx(graph(LOGITS, "N, 64", w=w.T, b=b, v=v.T, c=c), pixels, y)
    report = model.import_report_
    assert report["float_accuracy"] == peer.score(pixels, y)
    assert report["accuracy"] > report["float_accuracy"] - 0.002

    gliaflow.save(model, tmp_path / "m.glia")
    model = gliaflow.load(tmp_path / "m.glia")
    assert model.partial_fit(pixels[:20], y[:20]).score(pixels, y) > report["accuracy"] - 0.02
    assert model.set_params(epochs=10).fit(pixels, y).score(pixels, y) > report["accuracy"] + 0.05


@pytest.mark.parametrize(
    "settings",
    [{}, {"beta": 2, "hidden": (9, 7)}, {"weight_bits": 10, "output": "linear"}],
    ids=str,
)
def test_an_export_agrees_with_onnxruntime_and_comes_back(tmp_path, settings):
    data, y = load_wine(return_X_y=True)
    labels, path = np.array(["red", "white", "rosé"])[y], tmp_path / "out.onnx"
    model = GliaClassifier(epochs=30, random_state=0, **settings).fit(data, labels)
    data[0, 0] = 1e6  # it saturates on the chip, so it must in the export
    to_onnx(model, path)
    onnx.checker.check_model(path, full_check=True)
    assert np.allclose(run(path, data), model.predict_proba(data), atol=0.02)
    assert np.allclose(
        run(path, data), model.set_params(backend="float").predict_proba(data), atol=1e-3
    )
    back = from_onnx(path)
    assert np.allclose(back.predict_proba(data), run(path, data), atol=0.02)
    assert np.array_equal(back.predict(data), model.predict(data))


def test_a_regressor_is_exported_in_its_units(tmp_path):
    data, _ = load_wine(return_X_y=True)
    model = GliaRegressor(epochs=30, random_state=0).fit(data[:, :-2], data[:, -2:])
    to_onnx(model, tmp_path / "out.onnx")
    expected = model.predict(data[:, :-2])
    back = from_onnx(tmp_path / "out.onnx").predict(data[:, :-2])
    for got in run(tmp_path / "out.onnx", data[:, :-2]), back:
        assert (np.abs(got - expected) < 0.03 * expected.std(axis=0)).all()


LAST = HIDDEN + "z = Gemm<transB=1>(h, v) "
SIX = {"v": RNG.normal(0, 2, (6, 5))}
GROUPS = "s = Constant<value_ints=[-1, 2, 3]>() g = Reshape(z, s) "
TRAINING = "t = Constant<value=bool {1}>() r = Constant<value=float {0.01}>() "


@pytest.mark.parametrize("batch", ["N", "1"])
@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (LAST + GROUPS + "y = Softmax(g)", "Softmax .* groups"),
        (LAST + GROUPS + "y = LogSoftmax<axis=1>(g)", "LogSoftmax .* axis"),
        (LAST + "y = Softmax<axis=-2>(z)", "Softmax runs across the batch"),
        (LAST + "s = Constant<value_ints=[2]>() u = Unsqueeze(z, s) y = Softmax(u)", "Softmax"),
        (
            HIDDEN + "n, m, e = BatchNormalization<training_mode=1>(h, p, b, b, p) "
            "y = Gemm<transB=1>(n, v)",
            "BatchNormalization is in training mode",
        ),
        (
            HIDDEN + "n = BatchNormalization<training_mode=1>(h, p, b, b, p) "
            "y = Gemm<transB=1>(n, v)",
            "BatchNormalization is in training mode",
        ),
        (LAST + TRAINING + "y = Dropout(z, r, t)", "Dropout is in training mode"),
        (LAST + "y = Cast<to=6>(z)", "Cast"),
        (LAST + "s = Shape<end=1>(x) n = Cast<to=1>(s) y = Div(z, n)", "Div takes the result"),
        (HIDDEN + "z = MatMul(h, p) y = Softmax(z)", "Softmax has one class"),
        (HIDDEN + "y = Gemm<transB=1>(h, lost)", "damaged.*'lost'"),
    ],
)
def test_what_would_answer_otherwise_is_refused_by_name(graph, nodes, message, batch):
    with pytest.raises(InputError, match=message):
        from_onnx(graph(nodes, f"{batch}, 6", **SIX))


def test_an_older_batch_normalization_uses_its_stored_statistics(graph):
    nodes = "m = Gemm<transB=1>(x, w) d = BatchNormalization<momentum=0.9>(m, p, b, b, p) "
    path = graph(nodes + SOFTMAX.partition(") ")[2], opset=11)
    model = from_onnx(path, X)
    assert np.abs(model.predict_proba(X) - run(path, X)).mean() < 0.004
    assert model.import_report_["agreement"] >= 0.99


def test_independent_sigmoids_keep_their_values_unless_there_are_labels(graph):
    path = graph(LAST + "y = Sigmoid(z)")
    expected = run(path, X)
    for data in (), (X,), (X, expected > 0.5), (X, expected):
        assert np.abs(from_onnx(path, *data).predict(X) - expected).max() < 0.03
    model = from_onnx(path, X, expected.argmax(axis=1))
    assert np.mean(model.predict(X) == expected.argmax(axis=1)) >= 0.98
    assert np.abs(model.outputs(X) - expected).max() < 0.03


@pytest.mark.parametrize(
    ("nodes", "batch"), [(SOFTMAX, "N"), (LOGITS, "1"), (LAST + "y = Sigmoid(z)", "7")]
)
def test_half_precision_images_and_one_hot_labels(graph, tmp_path, nodes, batch):
    labels = run(graph(nodes), X).argmax(axis=1)
    flatten = f"s = Constant<value_ints=[{batch.replace('N', '-1')}, 6]>() f = Reshape(x, s) "
    nodes = flatten + nodes.replace("(x,", "(f,")
    images = X.reshape(-1, 2, 3).astype(np.float16)
    model = from_onnx(graph(nodes, f"{batch}, 1, 2, 3"), images, np.eye(3)[labels])
    assert min(model.import_report_[key] for key in ("agreement", "float_accuracy")) >= 0.98
    gliaflow.save(model, tmp_path / "m.glia")
    model = gliaflow.load(tmp_path / "m.glia")
    assert np.mean(model.predict(images) == labels) == model.import_report_["accuracy"]
    with pytest.raises(InputError, match=r"shape \(3, 2\)"):
        model.predict(images.swapaxes(1, 2))


def test_the_report_is_judged_by_the_file_and_not_by_our_reading(graph):
    """Half precision rounds these inputs to steps of 2, which our reading does not."""
    nodes = "r = Cast<to=10>(x) f = Cast<to=1>(r) n = Sub(f, k) y = MatMul(n, w)"
    path, raw = graph(nodes, w=np.ones((6, 1)), k=3000), 3000 + X
    model = from_onnx(path, raw)
    error = np.abs(model.predict(raw) - run(path, raw)[:, 0]).max()
    assert model.import_report_["output_error"] == pytest.approx(error) and error > 1


def test_without_data_no_output_clips_for_an_input_that_is_taken(graph):
    path, far = graph("y = MatMul(x, w)", w=np.ones((6, 1))), np.full((1, 6), 7.5)
    assert from_onnx(path).predict(far) == pytest.approx(45, abs=0.05)


def test_a_clip_that_we_did_not_write_is_refused(tmp_path):
    path = tmp_path / "out.onnx"
    to_onnx(GliaRegressor(epochs=1, random_state=0).fit(X, X[:, 0]), path)
    proto = onnx.load(path)
    least = next(each for each in proto.graph.initializer if each.name.startswith("Clip"))
    least.CopyFrom(numpy_helper.from_array(np.float32(0), least.name))
    onnx.save(proto, path)
    with pytest.raises(InputError, match="Clip is not one that gliaflow wrote"):
        from_onnx(path)


@pytest.mark.filterwarnings("error")
def test_damage_anywhere_gives_a_network_or_one_message(graph):
    path = graph("f = Flatten(x) " + SOFTMAX.replace("(x,", "(f,"), "N, 2, 3")
    whole, refused = path.read_bytes(), 0
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ (1 << at % 8)]) + whole[at + 1 :])
        try:
            read_onnx(path)
        except InputError as error:
            refused += 1
            assert str(path) in str(error) and len(str(error).splitlines()) == 1
    assert refused > 100


def test_a_small_file_that_claims_gigabytes_or_lacks_its_weights_is_refused(graph, tmp_path):
    proto = onnx.load(path := graph(LOGITS))
    proto.graph.initializer[0].dims[:] = 100_000, 100_000
    onnx.save(proto, path)
    with pytest.raises(InputError, match="damaged"):
        from_onnx(path)
    with pytest.raises(InputError, match="under 16,777,216 values"):
        from_onnx(graph(LOGITS, "1000000000, 6"))
    graph(LOGITS, external=True)
    for file in set(tmp_path.iterdir()) - {path}:
        file.unlink()
    with pytest.raises(InputError, match="not a whole ONNX model"):
        from_onnx(path)
