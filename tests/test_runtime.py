"""The helpers that spread work over threads."""

import threading
from functools import partial
from itertools import count

import pytest

from diafuse.runtime import run_jobs


@pytest.mark.parametrize("threads", [1, 3])
def test_every_job_runs_once_on_as_many_threads_as_were_asked_for(threads):
    together, ran = threading.Barrier(threads, timeout=30), {}

    def job(number):
        together.wait()
        ran[number] = threading.get_ident()

    run_jobs((partial(job, number) for number in range(30)), threads)
    assert sorted(ran) == list(range(30))
    assert len(set(ran.values())) == threads


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_stops_endless_jobs_and_is_raised(threads):
    with pytest.raises(ZeroDivisionError):
        run_jobs((partial(divmod, 1, number - 50) for number in count()), threads)
