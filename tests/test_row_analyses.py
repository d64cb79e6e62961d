"""Saved analyses of the rows method, and the background work on them."""

import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.designs import STUDY, simulate
from proci_engine import InputError, Poisson, RowSettings
from proci_engine.analysis.comparing import Comparisons
from proci_engine.analysis.examples import open_example
from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.growth import next_step
from proci_engine.analysis.jobs import Job, Jobs
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import conclude
from proci_engine.analysis.store import Store
from proci_engine.confounders.rows.topics import Topic
from proci_engine.data.table import table_from_frame
from proci_engine.estimators.registry import ESTIMATORS, HEADLINE
from proci_engine.llm.loading import open_model
from proci_engine.runtime.errors import ConsentError
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder
from tests.scripted import NAMES, ScriptedServer

TABLE = table_from_frame(simulate("binary", 200, 0).frame)


class Workplace:
    def __init__(self, server):
        self.store = Store()
        self.fitted = FittedStudies(self.store)
        self.jobs = Jobs(self.store, self.fitted)
        settings = {"method": "rows", "row_settings": RowSettings(budget=40), "shortlist": 2}
        self.id = self.store.create(Analysis(study=STUDY, model=server.spec, started=True, **settings), TABLE).id

    def after(self, change):
        job = self.jobs.ensure(self.store.update(self.id, change))
        assert job is None or (job.finished.wait(60) and job.error is None)
        return self.store.load(self.id)


@pytest.fixture
def work(server):
    return Workplace(server)


def test_each_server_needs_its_own_agreement(work, server):
    analysis = work.after(lambda latest: latest.add(confounder(0, 0)))
    with pytest.raises(ConsentError):
        next_step(analysis, work.fitted.get(analysis, Progress()), open_model, Progress())
    assert not server.requests
    work.after(Analysis.allow_rows)
    with ScriptedServer() as other:
        analysis = work.after(lambda latest: latest.with_row_settings(counterfactual_model=other.spec))
        assert (analysis.unapproved_servers, other.requests) == ([other.url], [])
        work.after(Analysis.allow_rows)
        assert sum(map(len, other.records)) == 2 * 40  # the new model's own check, and its counterfactuals


def test_a_decision_asks_only_what_is_new_and_an_edit_asks_again(work, server):
    analysis = work.after(Analysis.allow_rows)
    assert (len(analysis.row_answers), analysis.revision, analysis.wants_work) == (4, 1, False)
    assert len(work.after(lambda latest: latest.decide(NAMES[0], True)).row_answers) == 5
    calls = len(server.requests)
    work.after(lambda latest: latest.decide(NAMES[1], False).undo(NAMES[0]))
    assert len(server.requests) == calls

    counted = analysis.undecided[0].with_distribution(Poisson())
    with pytest.raises(InputError, match="not yet answered"):
        analysis.edit(counted).decide(NAMES[0], True)
    assert work.after(lambda latest: latest.edit(counted)).decide(NAMES[0], True).accepted == [counted]


def test_a_click_overtakes_a_local_prefetch_but_wastes_no_paid_request(work):
    analysis = work.after(Analysis.allow_rows)
    prefetch = Topic.values(analysis.undecided[1])
    analysis = analysis.but(row_answers={k: v for k, v in analysis.row_answers.items() if k != prefetch.key})
    job = Job(analysis.id, (analysis.model,) * 2, {}, 0, analysis.saved, prefetch)
    undone = analysis.add(confounder(0, 0))  # the analyst's own card goes first
    local = {"model": Analysis().model, "row_settings": RowSettings(counterfactual_model=analysis.model)}
    assert [job.overtaken(each) for each in (undone.but(**local), undone)] == [True, False]
    assert not replace(job, topic=undone.open_topics[0]).overtaken(undone.but(**local))


def test_an_analysis_saved_in_format_two_opens_whole_without_a_model(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "old"))
    [analysis] = map(store.load, store.ids())
    assert (analysis.method, analysis.row_settings.temperature, analysis.wants_work) == ("rows", 0.5, False)
    assert (analysis.judge.name, analysis.unapproved_servers) == ("judge", [])
    families = [card.confounder.belief.distribution.family for card in analysis.cards]
    assert families == ["bernoulli", "normal", "categorical", "ordinal", "lognormal", "poisson", "beta"]
    result = conclude(analysis, FittedStudies(store).get(analysis, Progress()), [], Progress())
    assert (len(result.p_values), None in result.p_values, len(result.confounders)) == (3, False, 2)


def test_the_demo_holds_an_answer_for_every_order_of_decisions():
    store = Store()
    analysis = open_example("jobs-rows", store, FittedStudies(store), Progress())
    for order in itertools.permutations(each.name for each in analysis.undecided):
        decided = analysis
        for name in order:
            decided = decided.decide(name, True)
        assert not decided.wants_work


def test_estimators_arrive_one_by_one_and_a_stopped_comparison_resumes(work):
    analysis, comparisons = work.store.load(work.id), Comparisons()
    imputer = work.fitted.get(analysis, Progress())
    job = comparisons.ensure(analysis, imputer)
    while "matching" not in job.found:
        assert not job.finished.wait(0.01)
    job.progress.cancel()
    assert job.finished.wait(60)
    assert (comparisons.ensure(analysis, imputer) is job, "escfr" in job.found) == (True, False)
    resumed = comparisons.ensure(analysis, imputer, resume=True)
    assert resumed.finished.wait(120)
    assert list(resumed.found) == [HEADLINE, *ESTIMATORS]
    assert resumed.found["matching"] is job.found["matching"]
