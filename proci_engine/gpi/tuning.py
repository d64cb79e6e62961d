"""Choosing the deconfounder's shape with Optuna, by how well it predicts held-out outcomes."""

from collections.abc import Callable
from importlib.util import find_spec

from proci_engine.gpi.deconfounder import Deconfounder, Shape
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress
from proci_engine.runtime.seeds import derive_seed


def require_optuna() -> None:
    if find_spec("optuna") is None:
        raise InputError("Tuning needs Optuna. Run `pip install optuna` in ProCI's environment, or leave tuning off.")


def tuned_shape(fit: Callable[[Shape], Deconfounder], trials: int, seed: int, progress: Progress) -> Shape:
    """The default goes first, so the choice never predicts worse. No trial sees an estimate of the effect."""
    require_optuna()
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=derive_seed(seed, "tuning"))
    search = optuna.create_study(direction="maximize", sampler=sampler)
    search.enqueue_trial(Shape().model_dump())
    for done in range(trials):
        progress.report("Tuning the deconfounder", done / trials)
        trial = search.ask()
        shape = Shape(
            components=trial.suggest_int("components", 16, 768, log=True),
            network_components=trial.suggest_int("network_components", 4, 128, log=True),
            learning_rate=trial.suggest_float("learning_rate", 0.003, 0.1, log=True),
        )
        search.tell(trial, fit(shape).explained)
    return Shape(**search.best_params)
