"""What all jobs share: errors, warnings, progress, signals and threads."""

import contextlib
import logging
import os
import signal
import threading
import time
import warnings

import numpy as np
import pytest
import surewarp
from conftest import UNIT, run_script
from surewarp.separation import Model


@contextlib.contextmanager
def handling_ctrl_c(handler):
    """Python installs no handler of its own in a script's background job."""
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def test_errors_and_notices_arrive_with_their_messages(tmp_path, caplog):
    with pytest.raises(surewarp.InputError, match=r"cannot open .*\udcff"):
        surewarp.index(tmp_path / "\udcff")
    with pytest.raises(surewarp.ResourceError, match="there is no device 99"):
        surewarp.mersenne(127, device=99)
    with pytest.raises(ValueError, match=r"prp, ll\W.*pm1"):
        surewarp.mersenne(127, "ecm")
    with caplog.at_level(logging.INFO, "surewarp"):
        surewarp.mersenne(127, device="cpu")
    assert caplog.messages == ["using cpu: it was asked for"]


def test_another_thread_runs_meanwhile_and_ctrl_c_saves(tmp_path):
    """Only a thread that gets the GIL while the job is at work can interrupt it."""

    def interrupt():
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with handling_ctrl_c(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        surewarp.mersenne(216091, "ll", folder=tmp_path, device="cpu")
    resumed = surewarp.mersenne(216091, "ll", folder=tmp_path, device="cpu", iterations=1)
    assert 1 < resumed.iteration < 216089


def test_an_exception_in_the_progress_callback_stops_the_job():
    def progress(stage, done, total):
        raise LookupError(stage, total)

    with pytest.raises(LookupError, match="M216091"):
        surewarp.mersenne(216091, device="cpu", progress=progress)


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (surewarp.scan, {"values": [1]}, {"op": np.add, "exclusive": "no", "wrap": 2, "axis": 0.5}),
        (surewarp.scan, {"values": [1]}, {"dtype": "i9", "initial": "1", "verify": np.ones(2)}),
        (surewarp.mersenne, {"exponent": 127}, {"thread": 2, "threads": -1, "progress": 3}),
        (surewarp.mersenne, {"exponent": 127}, {"exponent": "7", "b1": 1e6, "known_factors": 23}),
        (surewarp.mersenne, {"exponent": 127}, {"method": 1, "folder": 1, "device_memory": "1G"}),
        (surewarp.index, {"path": "a"}, {"path": None, "formats": 1, "max_length": -1}),
        (surewarp.burrows_wheeler, {"text": "A"}, {"text": 1, "sample_interval": 2.0}),
        (surewarp.components_of_file, {"path": "a"}, {"header": "yes", "columns": 1, "format": 1}),
        (surewarp.components_of_edges, {"sources": [], "targets": []}, {"vertices": "3"}),
        (Model, {"parameter_file": UNIT}, {"parameter_file": 1, "version": 1.46}),
    ],
)
def test_a_type_error_names_its_argument(function, good, bad):
    for name, value in bad.items():
        with pytest.raises(TypeError, match=f"^cannot take {name}[=;]"):
            function(**good | {name: value})


def test_numpys_scalars_serve_as_arguments():
    sums = surewarp.scan([1, 2], exclusive=np.True_, wrap=0, threads=np.int8(1), axis=np.int8(0))
    assert sums.tolist() == [0, 1]


@pytest.fixture
def cut_short(tmp_path):
    (tmp_path / "graph.txt").write_text("# Nodes: 9 Edges: 9\n1 2\n3 4\n")
    return tmp_path / "graph.txt"


@pytest.mark.parametrize("threads", [1, 4])
def test_a_doubt_is_a_warning_at_the_callers_line(cut_short, threads):
    for doubted, words in (
        (lambda: surewarp.components_of_file(cut_short, threads=threads), "cut short"),
        (lambda: surewarp.scan([1, 2, 3], keys=[7, 8, 7], threads=threads), "comes back"),
    ):
        with pytest.warns(surewarp.SurewarpWarning, match=words) as caught:
            doubted()
        places = {(warning.filename, warning.lineno) for warning in caught}
        assert places == {(__file__, doubted.__code__.co_firstlineno)}


def test_a_warning_made_an_error_stops_the_job_before_it_writes(cut_short, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(surewarp.SurewarpWarning, match="cut short"):
            surewarp.components_of_file(cut_short, labels_file=tmp_path / "labels.txt")
    assert list(tmp_path.iterdir()) == [cut_short]


@pytest.mark.parametrize("keyword", ["labels_file", "largest_file"])
def test_an_empty_file_name_does_not_pass_for_none(cut_short, keyword):
    with pytest.raises(surewarp.InputError, match=f"`{keyword}` is empty"):
        surewarp.components_of_file(cut_short, **{keyword: ""})


def test_memory_bounds_what_one_call_adds():
    values = np.ones(8_000_000, np.int64)
    with pytest.raises(surewarp.ResourceError, match=r"of the 32\.0 MiB of `memory`"):
        surewarp.scan(values, memory=32 << 20)
    assert surewarp.scan(values, out=values, memory=32 << 20)[-1] == len(values)
    with pytest.raises(surewarp.ResourceError, match="`memory`"):
        surewarp.mersenne(136279841, device="cpu", memory=32 << 20)


def test_progress_from_worker_threads_arrives_on_the_callers(tmp_path):
    (tmp_path / "graph.txt").write_text("1 2\n" * 3_000_000)
    heard = set()

    def progress(*_):
        heard.add(threading.get_ident())

    surewarp.components_of_file(tmp_path / "graph.txt", threads=4, device="cpu", progress=progress)
    assert heard == {threading.get_ident()}


@pytest.fixture
def alarm():
    """Calls a signal handler every 20 ms."""
    before = signal.getsignal(signal.SIGALRM)

    def start(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)

    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_a_signal_handler_that_raises_ends_the_job_or_its_wait_for_a_pipe(alarm, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for endless in (
        lambda: surewarp.mersenne(216091, device="cpu"),
        lambda: surewarp.components_of_file(tmp_path / "pipe"),
    ):

        def give_up(*_):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

        with pytest.raises(TimeoutError):
            alarm(give_up)
            endless()


def test_a_sigint_handler_that_returns_runs_during_the_job_which_goes_on(tmp_path):
    """The job can end only after the handler has written its input."""
    os.mkfifo(tmp_path / "pipe")
    with handling_ctrl_c(lambda *_: (tmp_path / "pipe").write_text("1 2\n3 4\n")):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert surewarp.components_of_file(tmp_path / "pipe").count == 2


def test_daemon_threads_at_work_let_the_interpreter_end():
    script = """
        import atexit, threading, time
        atexit.register(lambda: print(surewarp.scan([1, 2])))
        import surewarp

        def scans():
            while True:
                surewarp.scan([1, 2])

        def test(**run):
            surewarp.mersenne(216091, device="cpu", **run)

        for work in (scans, test, lambda: test(progress=lambda *_: time.sleep(0.001))):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
        """
    assert run_script(script) == "[1 3]\n"
