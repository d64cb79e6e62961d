"""A topic as questions, one for each different record among the rows that may be shown.

The recorded demo of the rows method holds answers to this wording: after a change, record it again.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from proci_engine.confounders import prompts
from proci_engine.confounders.families.discrete import one_of, yes_or_no
from proci_engine.confounders.rows.records import Codes, Field, Records, groups, imputed_field, record
from proci_engine.confounders.rows.topics import RowSettings, Topic
from proci_engine.llm.interface import RowQuestion, Scale
from proci_engine.llm.providers import ModelSpec


def fields_of(
    records: Records, topic: Topic, columns: Sequence[str], imputed: Mapping[str, torch.Tensor]
) -> list[Field]:
    """Fields with few values come first, so that a local model computes a shared beginning once for many rows."""
    facts = {"blind values": [], "check": [records.treatment]}.get(topic.kind, [records.treatment, records.outcome])
    given = [imputed_field(each, imputed[each.name]) for each in topic.confounders if topic.kind == "counterfactuals"]
    return sorted([*facts, *given, *map(records.covariate, columns)], key=lambda field: len(np.unique(field.codes)))


def scale_of(records: Records, topic: Topic, treated: bool) -> Scale:
    if topic.kind in ("values", "blind values"):
        [confounder] = topic.confounders
        return confounder.belief.distribution.scale(confounder.name.lower(), confounder.trait)
    subject = records.outcome_label
    if topic.kind == "counterfactuals":
        arms = records.sample.arms
        other = f"with {arms[not treated]}" if arms else f"{'without' if treated else 'with'} the treatment"
        subject = f"{other} instead, {subject}"
    return yes_or_no(subject) if records.sample.binary else one_of(subject, records.grade_names)


def context_of(records: Records, topic: Topic, columns: Sequence[str]) -> str:
    sample, study = records.sample, records.sample.study
    lines = prompts.study_context(sample).splitlines()[:-1]  # the records name the covariates themselves
    lines += [
        f"'{records.label(column)}' means {meaning}."
        for column in columns
        if records.label(column) != (meaning := study.meaning(column) + study.variable(column).key)
    ]
    if not sample.binary and topic.kind != "blind values":
        tops = (f"{name} is up to {cut:.6g}" for name, cut in zip(records.grade_names, records.cuts, strict=False))
        lines.append(f"For the outcome, {', '.join(tops)}, and {records.grade_names[-1]} is above that.")
    if topic.kind == "counterfactuals":
        lines += [
            f"{each.name}: {each.belief.distribution.describe(each.trait)}"
            for each in topic.confounders
            if each.belief.distribution.scale(each.name, each.trait).amounts
        ]
        lines.append("A record tells what really happened. Imagine the same person in the other arm of the study.")
    return "\n".join(lines)


def questions(
    records: Records,
    topic: Topic,
    model: ModelSpec,
    settings: RowSettings,
    imputed: Mapping[str, torch.Tensor],
    seed: int,
    hidden: str | None = None,
) -> tuple[tuple[str, ...], Codes, list[RowQuestion]]:
    """The columns shown, the positions of the rows asked, and their questions.

    No other row or column takes the place of a `hidden` one, so hiding sends nothing that the plan did not list.
    """
    columns, budget = records.columns(settings.columns_for(model)), settings.budget_for(model)
    chosen, columns = records.chosen(columns, budget), tuple(column for column in columns if column != hidden)
    fields = fields_of(records, topic, columns, imputed)
    asked = chosen[np.sort(np.unique(groups(fields)[chosen], return_index=True)[1])][:budget]
    context, scales = context_of(records, topic, columns), [scale_of(records, topic, arm) for arm in (False, True)]
    sample = 0 if model.base_url is None else seed  # a local model's probabilities involve no sampling
    asking = [
        RowQuestion(context, record(fields, row), scales[records.treatment.codes[row]], settings.temperature, sample)
        for row in asked
    ]
    return columns, asked, asking
