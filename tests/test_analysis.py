import json
import os
import shutil
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.designs import STUDY, simulate
from proci_engine import InputError, Normal
from proci_engine.analysis.catalogue import EXAMPLES
from proci_engine.analysis.examples import open_example
from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.jobs import Jobs
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.result import conclude
from proci_engine.analysis.store import Store
from proci_engine.data.table import table_from_frame
from proci_engine.llm.providers import LOCAL_MODEL
from proci_engine.runtime.errors import StaleWriteError, StorageError
from proci_engine.runtime.progress import Progress, holding, urgent
from tests.beliefs import confounder
from tests.scripted import NAMES, failure

TABLE = table_from_frame(simulate("linear", 200, 0).frame)


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def saved(store):
    return store.create(Analysis(study=STUDY, started=True).add(confounder(1, 1), "a model"), TABLE)


def test_an_analysis_reopens_whole(store, saved):
    edited = confounder(1, 1).with_distribution(Normal(mean=5))
    changed = store.update(saved.id, lambda latest: latest.edit(edited).decide("u", True, "seems right"), seen=0)
    assert Store().load(saved.id) == changed
    assert (changed.accepted, changed.cards[0].original, changed.revision) == ([edited], confounder(1, 1), 1)
    pd.testing.assert_frame_equal(Store().table(saved.id).frame, TABLE.frame)
    assert changed.undo("u").undecided == [edited]


def test_an_analysis_saved_in_format_one_opens_whole(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "old"))
    [analysis] = map(store.load, store.ids())
    assert [(each.name, accepted) for each, accepted in analysis.decided] == [("Trait", True), ("Amount", False)]
    assert (analysis.accepted[0].belief.strengths[0].outcome.high, analysis.decisions[1].reason) == (2, "not relevant")
    assert analysis.undecided[0].belief.distribution.levels == ("x", "y", "z")
    assert (analysis.study.variable("a").missing_codes, len(analysis.replies), analysis.seed) == (("-99",), 2, 3)
    result = conclude(analysis, FittedStudies(store).get(analysis, Progress()), [], Progress())
    assert (len(result.baseline.sample), result.measured.estimand) == (80, "att")
    assert result.adjusted.value < result.measured.value


def test_a_stale_write_is_refused_but_a_new_card_voids_no_click(store, saved):
    store.update(saved.id, lambda latest: latest.add(confounder(1, 1, name="v"), "a model"))
    store.update(saved.id, lambda latest: latest.decide("u", True), seen=0)
    with pytest.raises(StaleWriteError):
        store.update(saved.id, lambda latest: latest.decide("v", False), seen=0)
    assert len(store.load(saved.id).decisions) == 1


def test_simultaneous_writers_lose_nothing(store, saved):
    changes = [lambda latest, i=i: latest.add(confounder(1, 1, name=f"v{i}")) for i in range(8)]
    writers = [threading.Thread(target=store.update, args=(saved.id, change)) for change in changes]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, writers))
    assert len(store.load(saved.id).cards) == 9


def test_a_failed_write_leaves_the_last_version(store, saved, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(StorageError, match="No space left"):
        store.update(saved.id, lambda latest: latest.decide("u", True))
    assert store.load(saved.id) == saved


@pytest.mark.parametrize(
    ("content", "message"), [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 99}), "newer ProCI")]
)
def test_an_unreadable_analysis_says_why_and_hides_no_other(store, saved, content, message):
    broken = store.create(Analysis(), TABLE)
    (store.root / broken.id / "analysis.json").write_text(content)
    with pytest.raises(StorageError, match=message):
        store.load(broken.id)
    assert (store.load(saved.id), len(store.ids())) == (saved, 2)


def test_an_address_names_an_analysis_and_nothing_else(store, saved):
    with pytest.raises(StorageError, match="no analysis at this address"):
        store.load(f"../analyses/{saved.id}")


def test_a_name_is_listed_once_and_decided_once(saved):
    for step in (lambda: saved.add(confounder(0, 0, name="U")), lambda: saved.decide("u", True).decide("u", False)):
        with pytest.raises(InputError, match="already"):
            step()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_opens_whole_from_its_recording(store, name):
    analysis = open_example(name, store, FittedStudies(store), Progress())
    assert analysis.recorded_cards == analysis.shortlist >= 3, (
        "the prompts changed: run python -m proci_engine.analysis.examples"
    )
    assert {card.model for card in analysis.cards} == {LOCAL_MODEL}
    assert not analysis.wants_work
    assert analysis.ask_for_more().wants_proposals


class TestJobs:
    @pytest.fixture(autouse=True)
    def _set_up(self, store, server):
        self.store, self.server = store, server
        self.jobs = Jobs(store, FittedStudies(store))
        self.id = store.create(Analysis(study=STUDY, model=server.spec, started=True, shortlist=2), TABLE).id

    def grow(self, change=lambda latest: latest, key=None):
        job = self.jobs.ensure(self.store.update(self.id, change), key and {self.server.url: key})
        assert job.finished.wait(60)
        return job, self.store.load(self.id)

    def test_the_list_fills_and_no_key_is_saved(self):
        job, analysis = self.grow(key="sk-secret")
        assert (job.error, [each.name for each in analysis.undecided]) == (None, NAMES[:2])
        assert self.jobs.ensure(analysis) is None
        assert not any(
            b"sk-secret" in path.read_bytes() for path in self.store.root.parent.rglob("*") if path.is_file()
        )

    def test_later_proposals_hear_of_rejections_and_their_reasons(self):
        self.grow()
        _, analysis = self.grow(lambda latest: latest.decide(NAMES[0], False, "everyone was keen").ask_for_more())
        assert analysis.cards[2].original.name == NAMES[2]
        assert any("rejected Motivation because: everyone was keen" in prompt for prompt in self.server.prompts)

    def test_unattended_decides_the_whole_list_and_then_ends(self):
        _, analysis = self.grow(Analysis.run_unattended)
        assert (len(analysis.accepted), analysis.unattended) == (2, False)

    def test_a_late_failure_keeps_earlier_cards_and_can_be_resumed(self):
        self.grow()
        self.server.always = failure(402, "Payment required")
        job, analysis = self.grow(Analysis.ask_for_more)
        assert "no credit" in job.error
        assert len(analysis.cards) == 2
        self.server.always = None
        self.jobs.dismiss(self.id)
        assert len(self.grow()[1].cards) == 3

    def test_cancel_does_not_wait_for_the_server(self):
        self.server.delay = 30
        job = self.jobs.ensure(self.store.load(self.id))
        while not self.server.requests:
            time.sleep(0.02)
        self.jobs.dismiss(self.id)
        assert job.finished.wait(20)
        assert (job.error, self.store.load(self.id).cards) == (None, ())


def test_background_work_waits_while_a_click_is_served():
    background = threading.Thread(target=Progress().check)
    with urgent():
        background.start()
        background.join(0.2)
        assert background.is_alive()
    background.join(4)
    assert not background.is_alive()


def test_a_click_does_not_pause_the_work_that_it_is_waiting_for(monkeypatch):
    monkeypatch.setattr("proci_engine.runtime.progress.LONGEST_PAUSE_SECONDS", 600)
    lock = threading.Lock()
    lock.acquire()

    def click():
        with urgent():
            threading.Thread(target=lambda: (Progress().check(), lock.release()), daemon=True).start()
            with holding(lock):
                pass

    clicking = threading.Thread(target=click, daemon=True)
    clicking.start()
    clicking.join(30)
    assert not clicking.is_alive()
