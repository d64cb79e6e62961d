"""A study applied to a table for GPI: the rows in use, and the texts or images that they need."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from proci_engine.data.coding import is_dose
from proci_engine.data.columns import (
    as_declared,
    as_levels,
    as_numbers,
    as_yes_no,
    distinct_levels,
    guess_kind,
    listing,
)
from proci_engine.data.images import Images
from proci_engine.data.limits import refuse_past
from proci_engine.data.sample import MIN_CLUSTERS, Sample, columns_in_use, encode
from proci_engine.data.study import Study
from proci_engine.data.table import Table
from proci_engine.gpi.contests import Contests, read_contests
from proci_engine.gpi.representations.column import Item, Representation, State, cells, of_images, of_texts
from proci_engine.gpi.settings import Settings
from proci_engine.gpi.tuning import require_optuna
from proci_engine.runtime.device import to_tensor
from proci_engine.runtime.errors import InputError
from proci_engine.runtime.progress import Progress

Data = Sample | Contests
MIN_ROWS, MAX_ROWS = 100, 200_000
MIN_KNOWN = 20
LEFT_OUT = {State.NO_FILE: "since no file has the image's name", State.UNREADABLE: "since the image cannot be read"}


def wants_curve(table: Table, study: Study, settings: Settings) -> bool:
    """A treatment of amounts gives a curve, unless it is cut into arms."""
    if settings.pairing or study.treated or study.control or study.treatment not in table.frame:
        return False
    return is_dose(table.frame[study.treatment], study)


def prepare_gpi(table: Table, study: Study, settings: Settings, known: Representation | None = None) -> Data:
    """Whatever can be refused without a model is refused here. Once the vectors are `known`, rows without one go."""
    content, curve = study.text or study.image, wants_curve(table, study, settings)
    _refuse_mixed(study, settings, curve)
    further = [name for name in settings.columns if name not in dict(study.roles()) or not settings.pairing]
    frame = columns_in_use(table.frame, study.model_copy(update={"covariates": (*study.covariates, *further)}))
    if content:
        refuse_past(len(frame), MAX_ROWS, "rows with a text or image")
        table = _with_content(table, frame, study, settings, known)
    data = read_contests(table, study, settings.pairing) if settings.pairing else encode(table, study, curve)
    if len(data) < MIN_ROWS:
        raise InputError(
            f"There are {len(data)} usable rows, and a deconfounder needs at least {MIN_ROWS}. Bring more."
        )
    if content and settings.role == "treatment" and isinstance(data, Sample) and data.clusters is None:
        data = _clustered_by_content(data, content, curve)
    if not content and not data.x.shape[1]:
        raise InputError("There is nothing to adjust for. Choose a text, images, or a covariate that varies.")
    for name in settings.candidates:
        candidate_values(table, study, name, data.row_ids)
    return data


def _clustered_by_content(sample: Sample, content: str, curve: bool) -> Sample:
    """Many readers of a few texts show the effect of those texts, and far less about the feature that they share."""
    codes, count = to_tensor(pd.factorize(sample.frame[content], sort=True)[0]).long(), sample.frame[content].nunique()
    if count > len(sample) / 2:
        return sample
    clustered = replace(sample, clusters=codes)
    if count < MIN_CLUSTERS or not (curve or clustered.can_compare(torch.ones_like(codes, dtype=torch.bool))):
        raise InputError(
            f"'{content}' has only {count} different values, too few to tell the treatment from whatever else "
            f"sets them apart. Bring at least {MIN_CLUSTERS}, with {MIN_CLUSTERS // 2} in each arm."
        )
    note = f"The interval counts the {count:,} different values of '{content}' as its units."
    return replace(clustered, warnings=(*sample.warnings, note))


def _refuse_mixed(study: Study, settings: Settings, curve: bool) -> None:
    if study.text and study.image:
        raise InputError("The study has both a text and an image column. Choose one.")
    if not (study.text or study.image or curve):
        raise InputError("Choose a text or an image column. Without one, GPI serves only a treatment of amounts.")
    if study.estimand and (curve or settings.pairing):
        raise InputError(
            "A curve or a ranking is always for all rows. Set 'whose effect' (the estimand) back to its default."
        )
    if settings.prompts and (settings.pairing or not study.text):
        raise InputError("Prompts belong to a single text column. Leave them out here.")
    if settings.pairing and (study.treated or study.control or study.event):
        raise InputError("Paired comparisons have no treated value or event. Say which values mean a win instead.")
    if settings.trials:
        if settings.pairing or not (study.text or study.image):
            raise InputError("Tuning is for the deconfounder of a single text or image column. Leave it off here.")
        require_optuna()


def _with_content(
    table: Table, frame: pd.DataFrame, study: Study, settings: Settings, known: Representation | None
) -> Table:
    sides = [name for name in (study.text or study.image, settings.pairing and settings.pairing.content) if name]
    for name in sides if study.text else ():
        if frame[name].notna().any() and guess_kind(frame[name]) == "number":
            raise InputError(f"'{name}' holds numbers, not text. Choose another column, or use it as a covariate.")
    empty = frame[[*sides, *filter(None, [settings.prompts])]].isna().any(axis=1)
    if empty.all():
        raise InputError(f"'{sides[0]}' is empty in every row in use. Choose another column.")
    gone, kind = list(frame.index[empty]), "text" if study.text else "image name"
    notes = [f"Left out for an empty {kind}: {_named(gone)}."] if gone else []
    frame = frame[~empty]
    if frame[sides[0]].nunique() < 2:
        raise InputError(f"'{sides[0]}' is the same in every row. Choose another column.")
    for name in sides if known else ():
        assert known is not None
        places = known.places(items_in(frame, name, settings.prompts))
        states = np.where(places < 0, State.WHOLE, known.states[places])
        if cut := list(frame.index[states == State.CUT]):
            notes.append(f"Only the start of an overlong text in '{name}' was read: {_named(cut)}.")
        for state, why in LEFT_OUT.items():
            if rows := list(frame.index[states == state]):
                names = listing(list(dict.fromkeys(cell[:60] for cell in cells(frame[name][states == state]))), 5)
                notes.append(f"Left out {why}: {_named(rows)}. Files: {names}.")
                gone += rows
    return replace(table, frame=table.frame.drop(gone), notes=(*table.notes, *notes))


def _named(rows: list[int]) -> str:
    numbers = listing([str(row) for row in rows], 10)
    return f"row {numbers}" if len(rows) == 1 else f"{len(rows):,} rows ({numbers})"


def items_in(frame: pd.DataFrame, column: str, prompts: str | None) -> list[Item]:
    return list(zip(cells(frame[column]), cells(frame[prompts]) if prompts else [""] * len(frame), strict=True))


def items_of(data: Data, settings: Settings) -> list[Item]:
    """One for each row of a sample, or for each item of the comparisons."""
    frame = data.items if isinstance(data, Contests) else data.table.frame.loc[data.row_ids]
    return items_in(frame, str(data.study.text or data.study.image), settings.prompts)


def represent(data: Data, settings: Settings, images: Images | None, progress: Progress) -> Representation | None:
    study = data.study
    if not (study.text or study.image):
        return None
    items, model = list(dict.fromkeys(items_of(data, settings))), settings.model_for(study)
    if study.text:
        return of_texts(items, model, settings.pooling, settings.max_tokens, progress)
    if not images:
        raise InputError("The images themselves are missing. Give a zip of them, or the files.")
    return of_images(items, images, model, settings.image_size, progress)


def candidate_values(table: Table, study: Study, name: str, row_ids: np.ndarray) -> torch.Tensor:
    column = as_declared(table.frame[name], study.variable(name)).loc[row_ids]
    if (study.variable(name).kind or guess_kind(column)) == "number":
        values = as_numbers(column)
    elif (values := as_yes_no(levels := as_levels(column))) is None:
        if levels.nunique() > 2:
            raise InputError(f"The candidate '{name}' has many categories, and so no ranks. Choose numbers or yes/no.")
        values = levels.map({level: float(code) for code, level in enumerate(distinct_levels(levels))})
    if values.count() < MIN_KNOWN or values.nunique() < 2:
        raise InputError(f"The candidate '{name}' needs to vary, and to be known in {MIN_KNOWN} rows. Choose another.")
    return to_tensor(values.astype("float64"))
