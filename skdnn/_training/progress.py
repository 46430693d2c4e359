"""What `verbose` shows: a bar in a terminal or a notebook, and plain lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[int, float, float | None], None]  # epochs done, loss, validation score


def can_show_bar() -> bool:
    return getattr(sys.stderr, "isatty", bool)() or "ipykernel" in sys.modules


@contextmanager
def progress_report(verbose: int, n_epochs: int) -> Iterator[Report]:
    if not verbose:
        yield lambda *_: None
    elif can_show_bar():
        from tqdm.auto import tqdm  # slow to import, and seldom needed

        with tqdm(total=n_epochs, desc="Epoch", unit="epoch") as bar:

            def advance(epoch: int, loss: float, score: float | None) -> None:
                bar.set_postfix_str(_describe(loss, score), refresh=False)
                bar.update()

            yield advance
    else:
        yield lambda epoch, loss, score: print(
            f"Epoch {epoch}/{n_epochs}: {_describe(loss, score)}", flush=True
        )


def _describe(loss: float, score: float | None) -> str:
    return f"loss {loss:.6g}" + ("" if score is None else f", validation score {score:.6g}")
