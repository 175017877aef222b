# SPDX-License-Identifier: GPL-2.0
"""server.py RUN_TESTS FOLDER [PYTHON_PATH]: serves rdma-core's tests, one at a time.

It lists them in FOLDER/names, and goes into the background. For each name that is
written to FOLDER/request it forks, runs that test, and writes JSON to
FOLDER/answer. So the tests are imported once, and a crash ends only one.
"""

import contextlib
import json
import os
import random
import runpy
import signal
import sys
import unittest
from pathlib import Path
from types import ModuleType
from typing import Iterator

KEPT_OUTPUT = 65536
# What these CM tests use without asking whether the transport has it
NOT_IN_IWARP = {
    "test_rdmacm_async_traffic": "ACK time-out",
    "test_rdmacm_async_traffic_external_qp": "connect response for an external QP",
    "test_rdmacm_async_udp_traffic": "datagram service",
}


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases_of(test)
        else:
            yield test


def judge(case: unittest.TestCase) -> dict[str, object]:
    # Some tests draw their sizes, and skip if the device refuses those.
    random.seed(case.id())
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    traces = [trace for _, trace in result.failures + result.errors]
    traces += ["unexpected success" for _ in result.unexpectedSuccesses]
    skips = [reason for _, reason in result.skipped]
    skips += ["expected failure" for _ in result.expectedFailures]
    return {"failures": traces, "skips": skips}


def run_apart(case: unittest.TestCase, folder: Path) -> dict[str, object]:
    verdict, output = folder / "verdict", folder / "output"
    verdict.write_text("{}")
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            log = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, 1)
            os.dup2(log, 2)
            verdict.write_text(json.dumps(judge(case)))
            sys.stdout.flush()
        finally:
            os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    answer: dict[str, object] = json.loads(verdict.read_text())
    answer["status"] = status if status >= 0 else 128 - status
    answer["output"] = output.read_text(errors="replace")[-KEPT_OUTPUT:]
    return answer


def supply_address(module: ModuleType) -> None:
    """The CM tests want an address under the device's parent, and a GID that is not siw's."""
    base = sys.modules.get(module.__name__ + ".base")
    if base is None:
        return
    set_up, cm_test = base.RDMATestCase.setUp, base.RDMACMBaseTest

    def set_up_with_address(case: unittest.TestCase) -> None:
        if isinstance(case, cm_test) and os.environ["RDMALAB_FABRIC"] == "iwarp":
            if lacked := NOT_IN_IWARP.get(case.id().rpartition(".")[2]):
                case.skipTest(f"iWARP has no {lacked}")
            # They pass over a GID that ends in zeros, as an iWARP device's only one does.
            setattr(case, "gid_index", 0)
        set_up(case)
        if isinstance(case, cm_test) and not getattr(case, "ip_addr"):
            setattr(case, "ip_addr", os.environ["RDMALAB_ADDR"])

    base.RDMATestCase.setUp = set_up_with_address


def serve(module: ModuleType, folder: Path) -> None:
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    if unittest.defaultTestLoader.errors:
        sys.exit("\n".join(map(str, unittest.defaultTestLoader.errors)))
    supply_address(module)
    cases = {case.id().removeprefix("tests."): case for case in cases_of(suite)}
    folder.mkdir(parents=True)
    os.mkfifo(folder / "request")
    os.mkfifo(folder / "answer")
    (folder / "names").write_text("\n".join(cases))
    sys.stdout.flush()
    if os.fork() != 0:
        os._exit(0)
    while True:
        name = (folder / "request").read_text()
        answer = run_apart(cases[name], folder) if name in cases else {"missing": True}
        (folder / "answer").write_text(json.dumps(answer))


def main() -> None:
    script, folder = Path(sys.argv[1]), Path(sys.argv[2])
    sys.path[:1] = [str(script.parent), *sys.argv[3:]]
    sys.argv = [str(script), "--dev", os.environ["RDMALAB_DEV"]]
    # rdma-core's own script loads the tests, and then calls this.
    setattr(unittest, "main", lambda module: serve(module, folder))
    runpy.run_path(str(script), run_name="__main__")


main()
