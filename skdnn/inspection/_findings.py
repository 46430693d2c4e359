"""Reads the layers' statistics, and says what is wrong and what to try."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skdnn._graph.nodes import Activation, BatchNorm, Embedding, Gains, Sum
from skdnn._rules import configure
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted
from skdnn.inspection._statistics import LayerStatistics

VANISHING_RATIO = 1e-3
DEAD_SHARE = 0.5
PRUNED_SHARE = 0.9  # a strong penalty switches off spare units, which does no harm
SHIFT_LIMIT = 10.0  # healthy sigmoid layers reach 6
MIN_SAMPLES = 20  # over fewer, live units look dead or constant by chance


@dataclass(frozen=True)
class Finding:
    """A fault that :func:`layer_report` saw.

    Attributes
    ----------
    kind : {"vanishing_gradients", "dead_units", "shifted_means"}
        Which fault.
    layers : tuple of str
        The names of the layers that show it.
    message : str
        What was measured, and the parameters to try.
    """

    kind: str
    layers: tuple[str, ...]
    message: str

    def __str__(self) -> str:
        return self.message


def diagnose(
    layers: Sequence[LayerStatistics], fitted: Fitted, n_samples: int
) -> Iterator[Finding]:
    if n_samples < MIN_SAMPLES:
        return
    # These pass the columns on, so their means and zeros are the data's and show no fault.
    skipped = {x.name for x in fitted.model.graph.nodes if isinstance(x, Embedding | Gains)}
    layers = [layer for layer in layers if layer.name not in skipped]
    hidden = layers[:-1]
    tolerated = PRUNED_SHARE if _prunes(fitted) else DEAD_SHARE
    dead = [layer for layer in hidden if layer.dead_units > tolerated]
    if dead:
        yield _dead_units(dead, fitted)
    # Nothing passes a layer that is wholly dead, in either direction, and that is the only fault.
    if any(layer.dead_units == 1 for layer in hidden):
        return

    largest = max(layer.gradient_norm for layer in layers)
    starved = [layer for layer in hidden if layer.gradient_norm < VANISHING_RATIO * largest]
    if starved:
        yield _vanishing_gradients(starved, largest, fitted)
    if shifted := [layer for layer in hidden if layer.mean_shift > SHIFT_LIMIT]:
        yield _shifted_means(shifted, fitted)


def _prunes(fitted: Fitted) -> bool:
    settings = configure(Settings, fitted.params)
    return settings.l1 > 0 or settings.l2 >= 1e-3


def _functions(fitted: Fitted) -> set[str]:
    return {node.function for node in fitted.model.graph.of_kind(Activation)}


def _smaller_steps(fitted: Fitted) -> dict[str, bool]:
    rate, solver = fitted.params["learning_rate_init"], fitted.params["solver"]
    return {f"a learning_rate_init below {rate:g}": solver != "lbfgs"}


def _normalisation(fitted: Fitted) -> dict[str, bool]:
    remedy = "batch_norm=True" if fitted.params["layers"] is None else "BatchNorm() in layers"
    return {remedy: not fitted.model.graph.of_kind(BatchNorm)}


def _dead_units(layers: list[LayerStatistics], fitted: Fitted) -> Finding:
    share = max(layer.dead_units for layer in layers)
    remedies = {
        **_smaller_steps(fitted),
        "activation='leaky_relu'": "leaky_relu" not in _functions(fitted),
        "scaling='standard'": fitted.params["scaling"] is None,
        f"an alpha below {fitted.params['alpha']:g}": _prunes(fitted),
    }
    evidence = f"up to {share:.0%} of a layer's units are zero for every sample"
    return _finding("dead_units", layers, evidence, remedies)


def _vanishing_gradients(layers: list[LayerStatistics], largest: float, fitted: Fitted) -> Finding:
    ratio = min(layer.gradient_norm for layer in layers) / largest
    depth = "stages in filters" if fitted.reading.takes_maps else "layers in hidden_layer_sizes"
    skips = "residual=True"
    if fitted.params["layers"] is not None:
        depth, skips = "layers", "Residual() in layers"
    remedies = {
        "activation='relu'": bool(_functions(fitted) & {"sigmoid", "tanh"}),
        **_normalisation(fitted),
        skips: not fitted.model.graph.of_kind(Sum),
        f"fewer {depth}": True,
    }
    evidence = f"the gradient falls to {ratio:.1e} of the largest layer's"
    return _finding("vanishing_gradients", layers, evidence, remedies)


def _shifted_means(layers: list[LayerStatistics], fitted: Fitted) -> Finding:
    shift = max(layer.mean_shift for layer in layers)
    centred = "tanh" if "sigmoid" in _functions(fitted) else "elu"
    starts_at_input = layers[0].name.endswith("_0")
    remedies = {
        "scaling='standard'": fitted.params["scaling"] is None and starts_at_input,
        **_normalisation(fitted),
        f"activation={centred!r}": not _functions(fitted) & {"tanh", "elu", "selu", "identity"},
        **_smaller_steps(fitted),
    }
    evidence = f"the units' means are up to {shift:.3g} times their variation between samples"
    return _finding("shifted_means", layers, evidence, remedies)


def _finding(
    kind: str, layers: list[LayerStatistics], evidence: str, remedies: dict[str, bool]
) -> Finding:
    names = tuple(layer.name for layer in layers)
    advice = ", or ".join(remedy for remedy, applies in remedies.items() if applies)
    title = kind.replace("_", " ").capitalize()
    message = f"{title} in {', '.join(names)}: {evidence}. Try {advice or 'another solver'}."
    return Finding(kind, names, message)
