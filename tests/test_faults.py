"""Kills, full disks, damage, slow servers, short memory and deletion."""

import errno
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
import torch

from benchmarks.designs import STUDY, simulate
from proci_engine import ModelError, ModelSpec, ProciError, run
from proci_engine.analysis import store as storing
from proci_engine.analysis.deleting import delete, finish_deleting
from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.jobs import Jobs
from proci_engine.analysis.record import Analysis
from proci_engine.analysis.store import Store
from proci_engine.data.table import table_from_frame
from proci_engine.gpi.representations.vectors import cached_vectors
from proci_engine.llm import download, loading
from proci_engine.llm.cache import disk_cache
from proci_engine.llm.hosted import HostedModel
from proci_engine.llm.interface import Choice
from proci_engine.llm.providers import CONCURRENT_REQUESTS
from proci_engine.runtime import parallel
from proci_engine.runtime.errors import DamagedError, StorageError
from proci_engine.runtime.progress import Progress
from tests.beliefs import confounder
from tests.scripted import NAMES, failure

FRAME = simulate("linear", 200, 0).frame
TABLE = table_from_frame(FRAME)
QUESTION = Choice("A study.", "Which?", "It will", ("decrease", "increase"))
REVIEWER = """
import sys, time
from proci_engine.analysis.fitted import FittedStudies
from proci_engine.analysis.jobs import Jobs
from proci_engine.analysis.store import Store

store = Store()
jobs, [analysis_id] = Jobs(store, FittedStudies(store)), store.ids()
while (analysis := store.load(analysis_id)).wants_work or analysis.undecided:
    jobs.ensure(analysis)
    for card in analysis.undecided:
        store.update(analysis_id, lambda latest: latest.decide(card.name, True))
        print(card.name, flush=True)
    time.sleep(0.01)
"""


@pytest.fixture
def store():
    return Store()


def grown(store, model, shortlist=1, study=STUDY):
    analysis = store.create(Analysis(study=study, model=model, started=True, shortlist=shortlist), TABLE)
    job = Jobs(store, FittedStudies(store)).ensure(analysis)
    assert job.finished.wait(60)
    return store.load(analysis.id), job.error


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.root.parent.rglob("*") if path.is_file())


def test_after_a_kill_every_decision_is_there_and_only_replies_under_way_are_asked_again(store, server):
    store.create(Analysis(study=STUDY, model=server.spec, started=True, shortlist=5), TABLE)
    [analysis_id], decided, chance, kills = store.ids(), [], random.Random(0), 2
    for attempt in range(kills + 1):
        with subprocess.Popen([sys.executable, "-c", REVIEWER], stdout=subprocess.PIPE, text=True) as process:
            if attempt < kills:
                enough = len(server.requests) + chance.randint(60, 90)
                while len(server.requests) < enough and process.poll() is None:
                    time.sleep(0.001)
                assert process.poll() is None
                process.kill()
            decided += process.stdout.read().splitlines()
        assert set(decided) <= {each.name for each in store.load(analysis_id).accepted}
    assert [each.name for each in store.load(analysis_id).accepted] == NAMES[:5]
    choices = Counter(prompt for prompt in server.prompts if "must be one" in prompt)  # names are sampled repeatedly
    assert choices.total() - len(choices) <= 2 * kills * CONCURRENT_REQUESTS < len(choices) / 3


def test_what_a_kill_left_half_made_or_half_deleted_is_swept_away(store):
    kept = store.create(Analysis(), TABLE)
    names = [f"{'a' * 16}.deleted", f"{'b' * 16}.unfinished", f"{'c' * 16}.unfinished"]
    for name in names:
        (store.root / name).mkdir()
        (store.root / name / "analysis.json").write_text("{}")
    os.utime(store.root / names[1], (0, 0))
    finish_deleting(store)
    assert (store.ids(), {path.name for path in store.root.iterdir()}) == ([kept.id], {kept.id, names[2]})


def test_a_deletion_that_the_cache_refuses_is_finished_later(store, server, monkeypatch):
    def full(name):
        raise StorageError("The disk is full.")

    analysis, _ = grown(store, server.spec)
    with monkeypatch.context() as patch:
        patch.setattr("proci_engine.analysis.deleting.disk_cache", full)
        with pytest.raises(StorageError, match="It is deleted, but"):
            delete(store, analysis.id)
    assert [path.name for path in store.root.glob("*/*")] == [storing.LEDGER]
    finish_deleting(store)
    with disk_cache("replies") as cache:
        assert (len(cache), list(store.root.iterdir())) == (0, [])


def test_a_full_disk_is_named_keeps_no_half_table_and_work_goes_on_after(store, server, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    analysis = store.create(Analysis(study=STUDY, model=server.spec, started=True, shortlist=1), TABLE)
    jobs = Jobs(store, FittedStudies(store))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(StorageError, match=r"No space left.*Free some space"):
            store.create(Analysis(), TABLE)
        assert (job := jobs.ensure(analysis)).finished.wait(60)
    assert "No space left" in job.error
    assert [path.name for path in store.root.iterdir()] == [analysis.id]
    asked = len(server.requests)
    jobs.dismiss(analysis.id)
    assert jobs.ensure(store.load(analysis.id)).finished.wait(60)
    assert (len(store.load(analysis.id).cards), len(server.requests)) == (1, asked)


def test_a_damaged_record_is_restored_with_its_last_decision(store):
    made = store.create(Analysis(study=STUDY, started=True).add(confounder(1, 1)), TABLE)
    decided = store.update(made.id, lambda latest: latest.decide("u", True, "we saw it"))
    assert store.spare(made.id) is None
    (store.root / made.id / storing.RECORD).write_bytes(b"\0" * 99)
    with pytest.raises(DamagedError, match="Restore it"):
        store.load(made.id)
    store.restore(made.id)
    assert store.load(made.id) == decided


def test_one_flipped_bit_in_a_saved_table_is_noticed(store):
    made = store.create(Analysis(), TABLE)
    content = bytearray((path := store.root / made.id / storing.TABLE).read_bytes())
    content[500] ^= 1
    path.write_bytes(content)
    with pytest.raises(DamagedError, match=r"table\.parquet"):
        store.table(made.id)


def test_a_damaged_cache_says_that_it_can_be_deleted(server, store):
    with disk_cache("replies"):
        (store.root.parent / "replies" / "cache.db").touch()
    (store.root.parent / "replies" / "cache.db").write_bytes(b"not a database" * 99)
    with pytest.raises(StorageError, match=r"Delete .*replies; saved analyses do not need it"):
        loading.open_model(server.spec).choose([QUESTION], Progress())


@pytest.mark.parametrize(("throttled", "words"), [(False, "No reply from 127.0.0.1 yet"), (True, "limiting requests")])
def test_a_slow_server_is_named_while_it_is_waited_for(server, monkeypatch, throttled, words):
    monkeypatch.setattr(parallel, "SILENT_SECONDS", 0.5)
    server.queue, server.retry_after_ms, server.delay = [failure(429, "slow")] * throttled, 1200, 1.2 * (not throttled)
    progress = Progress((said := []).append)
    progress.report("Asking")
    assert HostedModel(server.spec).choose([QUESTION], progress) == [[0, 1]]
    assert (any(words in message for message in said), said[-1]) == (True, "Asking")


def test_a_download_that_breaks_off_says_what_to_check(monkeypatch):
    def broken(name, local_files_only=False, dry_run=False, **options):
        if not dry_run:
            raise ConnectionResetError
        return []

    monkeypatch.setattr(download, "snapshot_download", broken)
    with pytest.raises(ModelError, match=r"could not be downloaded.*the connection and free disk space"):
        download.model_folder("some/model", Progress())


@pytest.mark.parametrize(
    ("allocate", "words"),
    [
        (lambda: torch.empty(10**15), "This machine ran out of memory"),
        (lambda: bytearray(10**15), "This machine ran out of memory"),
        (lambda: (_ for _ in ()).throw(torch.OutOfMemoryError("CUDA out of memory.")), "PROCI_DEVICE=cpu"),
    ],
)
def test_running_out_of_memory_is_named_in_python_and_in_the_app(store, server, monkeypatch, allocate, words):
    monkeypatch.setattr("proci_engine.confounders.baseline.weigh_gaps", lambda sample: allocate())
    with pytest.raises(ProciError, match=words):
        run(FRAME, STUDY, rounds=0)
    assert words in grown(store, server.spec)[1]


def test_five_analysts_share_one_loaded_model_and_take_turns(store, server, monkeypatch):
    loads, order, everyone_waits = [], [], threading.Event()

    def load(name, progress):
        loads.append(name)
        everyone_waits.wait(60)
        return HostedModel(server.spec)

    def noting(analysis_id, change):
        order.append(analysis_id)
        return Store.update(store, analysis_id, change)

    monkeypatch.setattr("proci_engine.llm.local.LocalModel", load)
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(store, "update", noting)
    jobs, started = Jobs(store, FittedStudies(store)), []
    for seed in range(5):
        analysis = Analysis(study=STUDY, model=ModelSpec(), started=True, shortlist=2, seed=seed, unattended=True)
        started.append(jobs.ensure(store.create(analysis, TABLE)))
    everyone_waits.set()
    assert [(job.finished.wait(120), job.error) for job in started] == [(True, None)] * 5
    assert (len(loads), order) == (1, [job.analysis_id for job in started] * 2)


def test_deleting_removes_the_table_and_cached_work_but_not_what_another_analysis_uses(store, server):
    secret = STUDY.model_copy(update={"introduction": "Patients of ward nine."})
    server.answer, usual = (
        lambda prompt: "Ward nine's secret" if "Unmeasured" in prompt else usual(prompt),
        server.answer,
    )
    (first, _), (twin, _) = grown(store, server.spec, study=secret), grown(store, server.spec, study=secret)
    vector = torch.full((1, 64), 1.2345)
    with store.noting(first.id):
        cached_vectors(["text"], [1], lambda places: iter([(places, vector)]), "Reading", Progress())
    assert vector.numpy().tobytes() in on_disk(store)

    delete(store, first.id)
    assert vector.numpy().tobytes() not in on_disk(store)
    with disk_cache("replies") as cache:
        assert {key: json.loads(cache[key]) for key in twin.replies} == twin.replies
    delete(store, twin.id)
    assert (list(store.root.iterdir()), b"ward nine" in on_disk(store).lower()) == ([], False)
    with disk_cache("replies") as cache:
        assert len(cache) == 0
