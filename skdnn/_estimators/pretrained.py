"""Turns the `pretrained` parameter into a body, and holds the other parameters to it."""

from dataclasses import fields, replace
from os import PathLike
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from skdnn._backbones import resnet
from skdnn._backbones.families import load_trainable
from skdnn._defaults.constraints import NEW_HEAD
from skdnn._rules import brief
from skdnn._training.body import Body
from skdnn._training.columns import narrowed_again
from skdnn._training.job import Job
from skdnn._training.state import Fitted

# The structural parameters that say nothing about the body.
FREE = frozenset(
    (
        *NEW_HEAD,
        "input_shape",
        "data_format",
        "conv_dims",
        "image_size",
        "average_flips",
        "n_networks",
        "linear_trend",
        "monotonic_cst",
    )
)
# Those of them for which "auto" means the value in the model that lends the body.
INHERITED = frozenset(("data_format", "conv_dims", "image_size", "n_networks"))


def with_body(estimator: Any, job: Job, earlier: Fitted | None) -> Job:
    """The job with its body, if it starts from one, and with the parameters that that settles."""
    kind, params = type(estimator), dict(job.params)
    if earlier and earlier.is_pretrained:
        params |= {name: earlier.params[name] for name in _defaults_of(kind)}
    elif not earlier and params["pretrained"] is not None:
        body = _load_body(estimator, params["pretrained"], job.training.X)
        params, job = _settle_by_body(kind, params, body), replace(job, body=body)
    elif not earlier and params["freeze"] not in ("auto", 0):
        raise ValueError(
            f"freeze={params['freeze']!r} would leave layers at their random first weights. It "
            f"needs pretrained, or a fitted network to carry on from."
        )
    else:
        return job
    return replace(job, params=params, reading=kind._reading(params))


def _load_body(estimator: Any, pretrained: Any, X: Any) -> Body:
    kind = type(estimator)
    if isinstance(pretrained, str | PathLike):
        if not kind._takes_maps:
            raise ValueError(
                f"pretrained={brief(pretrained)} would be a network for images, which a DNN cannot "
                f"use. Pass a FrozenEstimator around a fitted DNN, or use a CNN."
            )
        return Body(load_trainable(pretrained).build_model(), _defaults_of(kind) | resnet.PARAMS)
    source = pretrained.estimator if isinstance(pretrained, FrozenEstimator) else None
    if source is None or getattr(source, "_takes_maps", None) != kind._takes_maps:
        raise ValueError(
            f"pretrained must be a FrozenEstimator, which survives clone, around a fitted "
            f"{'CNN' if kind._takes_maps else 'DNN'} of skdnn's, such as a pipeline's last step; "
            f"got {brief(pretrained)}."
        )
    check_is_fitted(source)
    if not kind._takes_maps:
        source._check_feature_names(X)
    fitted = narrowed_again(source._fitted_state())
    fitted.model.check_finite()
    shared = _defaults_of(kind).keys() | INHERITED & fitted.params.keys()
    return Body(fitted.model, {name: fitted.params[name] for name in shared}, fitted)


def _settle_by_body(kind: type, params: dict[str, Any], body: Body) -> dict[str, Any]:
    defaults, settled = _defaults_of(kind), dict(params)
    for name, value in body.params.items():
        if name in FREE:
            settled[name] = value if params[name] == "auto" else params[name]
            continue
        if params[name] not in (defaults[name], value):
            raise ValueError(
                f"{name}={brief(params[name])} conflicts with pretrained, whose body has "
                f"{name}={brief(value)}. Leave it at its default."
            )
        settled[name] = value
    return settled


def _defaults_of(kind: type) -> dict[str, Any]:
    """Of the parameters that shape a body."""
    return {
        x.name: x.default
        for x in fields(kind)
        if x.metadata.get("structural") and x.name not in FREE
    }
