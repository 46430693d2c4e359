"""Reads the layers' statistics, and says what is wrong and what to try."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skdnn._estimators.parameters import Settings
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
    layers: Sequence[LayerStatistics], settings: Settings, n_samples: int
) -> Iterator[Finding]:
    if n_samples < MIN_SAMPLES:
        return
    layers = [layer for layer in layers if layer.name != "embedding"]
    hidden = layers[:-1]
    tolerated = PRUNED_SHARE if _prunes(settings) else DEAD_SHARE
    dead = [layer for layer in hidden if layer.dead_units > tolerated]
    if dead:
        yield _dead_units(dead, settings)
    # Nothing passes a layer that is wholly dead, in either direction, and that is the only fault.
    if any(layer.dead_units == 1 for layer in hidden):
        return

    largest = max(layer.gradient_norm for layer in layers)
    starved = [layer for layer in hidden if layer.gradient_norm < VANISHING_RATIO * largest]
    if starved:
        yield _vanishing_gradients(starved, largest, settings)
    if shifted := [layer for layer in hidden if layer.mean_shift > SHIFT_LIMIT]:
        yield _shifted_means(shifted, settings)


def _prunes(settings: Settings) -> bool:
    return settings.l1 > 0 or settings.l2 >= 1e-3


def _dead_units(layers: list[LayerStatistics], settings: Settings) -> Finding:
    share = max(layer.dead_units for layer in layers)
    remedies = {
        f"a learning_rate_init below {settings.learning_rate_init:g}": settings.solver != "lbfgs",
        "activation='leaky_relu'": settings.activation != "leaky_relu",
        "scaling='standard'": settings.scaling is None,
        f"an alpha below {settings.alpha:g}": _prunes(settings),
    }
    evidence = f"up to {share:.0%} of a layer's units are zero for every sample"
    return _finding("dead_units", layers, evidence, remedies)


def _vanishing_gradients(
    layers: list[LayerStatistics], largest: float, settings: Settings
) -> Finding:
    ratio = min(layer.gradient_norm for layer in layers) / largest
    depth = "stages in filters" if settings.is_convolutional else "layers in hidden_layer_sizes"
    remedies = {
        "activation='relu'": settings.activation in ("sigmoid", "tanh"),
        "batch_norm=True": not settings.batch_norm,
        f"fewer {depth}": True,
    }
    evidence = f"the gradient falls to {ratio:.1e} of the largest layer's"
    return _finding("vanishing_gradients", layers, evidence, remedies)


def _shifted_means(layers: list[LayerStatistics], settings: Settings) -> Finding:
    shift = max(layer.mean_shift for layer in layers)
    centred = "tanh" if settings.activation == "sigmoid" else "elu"
    starts_at_input = layers[0].name.endswith("_0")
    remedies = {
        "scaling='standard'": settings.scaling is None and starts_at_input,
        "batch_norm=True": not settings.batch_norm,
        f"activation={centred!r}": settings.activation not in ("tanh", "elu", "selu", "identity"),
        f"a learning_rate_init below {settings.learning_rate_init:g}": settings.solver != "lbfgs",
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
