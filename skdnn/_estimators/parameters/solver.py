"""The parameters of the penalty and the solver."""

from dataclasses import dataclass

from skdnn._estimators.parameters import parameter
from skdnn._rules import AUTO, BOOLEAN, integer, one_of, real


@dataclass(repr=False, eq=False)
class SolverParameters:
    penalty: str | None = parameter(
        "l2",
        one_of("l2", "l1", "elasticnet", None),
        """
        {"l2", "l1", "elasticnet"} or None
        The penalty on dense, convolution and embedding weights. An L1 term makes some exactly zero.
        """,
    )
    alpha: float | str = parameter(
        "auto",
        AUTO | real("[0, inf)"),
        """
        float or "auto"
        The penalty's strength beside the *mean* loss, as in ``SGDClassifier``. ``MLPClassifier``'s
        ``alpha=a`` is ``a / batch_size`` here.
        """,
    )
    l1_ratio: float = parameter(
        0.15,
        real("[0, 1]"),
        """
        float
        The L1 term's share of ``"elasticnet"``, from 0 to 1.
        """,
    )
    weight_decay: float | str = parameter(
        "auto",
        AUTO | real("[0, inf)"),
        """
        float or "auto"
        Decoupled decay: each step multiplies the penalised weights by ``1 - rate * weight_decay``.
        With Adam this is AdamW.
        """,
    )
    solver: str = parameter(
        "auto",
        one_of("auto", "adam", "muon", "sgd", "rmsprop", "adagrad", "lbfgs"),
        """
        {"adam", "muon", "sgd", "rmsprop", "adagrad", "lbfgs", "auto"}
        The optimiser. ``"muon"`` whitens the steps of the hidden layers' matrices, leaves the rest
        to Adam, and refuses an L1 term. ``"lbfgs"`` takes all the rows at once, and refuses an L1
        term, `weight_decay`, `average_weights`, dropout, RReLU and augmentation.
        """,
    )
    learning_rate: str = parameter(
        "auto",
        one_of("auto", "constant", "invscaling", "adaptive", "linear", "cosine", "one_cycle"),
        """
        {"constant", "invscaling", "adaptive", "linear", "cosine", "one_cycle", "auto"}
        The schedule of step sizes, for every solver but ``"lbfgs"``. ``"linear"``, ``"cosine"`` and
        ``"one_cycle"`` span the `max_iter` epochs of one call of `fit`. A `partial_fit` that
        follows takes small steps unless its rows have drifted; one that comes first keeps the peak.
        """,
    )
    learning_rate_init: float | str = parameter(
        "auto",
        AUTO | real("(0, inf)"),
        """
        float or "auto"
        The step size, or the schedule's peak.
        """,
    )
    momentum: float = parameter(
        0.9,
        real("[0, 1]"),
        """
        float
        The momentum of ``"sgd"`` and ``"muon"``, from 0 to 1.
        """,
    )
    nesterovs_momentum: bool = parameter(
        True,
        BOOLEAN,
        """
        bool
        Whether ``"sgd"`` and ``"muon"`` use Nesterov's form of momentum.
        """,
    )
    power_t: float = parameter(
        0.5,
        real("[0, inf)"),
        """
        float
        ``"invscaling"`` divides the step size by ``(t_ + 1) ** power_t``, epoch by epoch.
        """,
    )
    beta_1: float = parameter(
        0.9,
        real("[0, 1)"),
        """
        float
        The decay of the mean gradient in ``"adam"``.
        """,
    )
    beta_2: float = parameter(
        0.999,
        real("[0, 1)"),
        """
        float
        The decay of the mean squared gradient in ``"adam"`` and ``"rmsprop"``.
        """,
    )
    epsilon: float = parameter(
        1e-8,
        real("[1e-30, inf)"),
        """
        float
        Added to the divisor in ``"adam"``, ``"rmsprop"`` and ``"adagrad"``.
        """,
    )
    max_fun: int = parameter(
        15000,
        integer(1),
        """
        int
        The most evaluations of the objective that ``"lbfgs"`` may ask for.
        """,
    )
    shuffle: bool = parameter(
        True,
        BOOLEAN,
        """
        bool
        Whether each epoch takes the rows in a new order.
        """,
    )
    batch_size: int | str = parameter(
        "auto",
        AUTO | integer(1),
        """
        int or "auto"
        The rows in each step. ``"lbfgs"`` ignores it.
        """,
    )
    average_weights: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether to validate and keep a running average of the weights, over about the last twentieth
        of a call's steps, in place of the last step's.
        """,
    )
