import pytest

from benchmarks.load_harness import work_queue


@pytest.mark.on_both
def test_processes_that_work_one_queue_answer_no_ticket_twice(workspace):
    tally = work_queue([workspace.folder] * 4, tickets=40)
    assert sorted(tally.acknowledged) == sorted(tally.logged) and len(set(tally.logged.values())) == 40


@pytest.mark.on_postgresql
def test_a_crash_of_the_database_is_explained_and_loses_nothing(colleague, postgres):
    tally = work_queue([colleague(name).folder for name in ("Ben", "Kim")], tickets=20, crashing=postgres)
    assert sorted(tally.acknowledged) == sorted(tally.logged) and len(set(tally.logged.values())) == 20
    assert ["cannot be reached" in message for message in tally.told.values()] == [True, True], tally.told
