"""Writes four studies of twelve trials to a database in the current folder."""

import optuna


def loss(trial: optuna.Trial) -> float:
    return float((trial.suggest_float("rate", 0, 1) - 0.3) ** 2 + trial.suggest_int("layers", 1, 4))


for seed, name in enumerate(["baseline", "dropout-sweep", "rate-sweep", "wide-model"]):
    sampler = optuna.samplers.RandomSampler(seed)
    optuna.create_study(storage="sqlite:///db.sqlite3", study_name=name, sampler=sampler).optimize(loss, 12)
