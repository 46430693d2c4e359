"""Jobs that time `predict_proba`, in an estimator or exported to ONNX Runtime."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from timeit import repeat
from typing import Any

import numpy as np

from benchmarks.data import load
from benchmarks.harness.environments import usable_cores
from benchmarks.systems.estimators import build
from benchmarks.workloads import Workload

Predictor = Callable[[np.ndarray], np.ndarray]

TRAINING_ROWS = 5_120
ONNX_BATCHES = (4, 16, 64, 256, 1_024, 4_096, 16_384)


def predict(workload: Workload, system: str, rows: int, calls: int) -> Callable[[], dict]:
    X, y = load(replace(workload, rows=max(rows, TRAINING_ROWS)))
    model = build("mlp" if system == "mlp" else "skdnn", replace(workload, epochs=1))
    model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    X = X[:rows]
    predictor, settings = model.predict_proba, None
    if system == "onnxruntime":
        predictor, settings = fastest_onnx_predictor(model, X[: max(1, rows // 8)], calls)

    def run() -> dict:
        for _ in range(calls):
            probabilities = predictor(X)
        return {
            "confidence": float(probabilities[-100:].max(axis=1).mean()),
            "result_mb": probabilities.nbytes / 1e6,
            "settings": settings,
        }

    return run


def fastest_onnx_predictor(model: Any, trial: np.ndarray, calls: int) -> tuple[Predictor, str]:
    from skdnn import to_onnx

    graph = to_onnx(model).SerializeToString()
    batches = [batch for batch in ONNX_BATCHES if batch <= len(trial)] or [len(trial)]

    def seconds(setting: tuple[int, int]) -> float:
        return min(repeat(partial(_onnx_predictor(graph, *setting), trial), number=calls, repeat=3))

    settings = [(threads, batch) for threads in {1, len(usable_cores())} for batch in batches]
    threads, batch = min(settings, key=seconds)
    return _onnx_predictor(graph, threads, batch), f"threads {threads}, batch {batch}"


def _onnx_predictor(graph: bytes, threads: int, batch: int) -> Predictor:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    name, outputs = session.get_inputs()[0].name, [session.get_outputs()[1].name]

    def predictor(X: np.ndarray) -> np.ndarray:
        if len(X) <= batch:
            return session.run(outputs, {name: X})[0]
        return np.concatenate([predictor(X[i : i + batch]) for i in range(0, len(X), batch)])

    return predictor
