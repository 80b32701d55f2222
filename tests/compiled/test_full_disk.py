import os
import subprocess
import sys

import pytest

PROBE = """
import resource
from poisson_bandits.compiled import kernel

@kernel
def double(x):
    return 2 * x

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(double(21))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_kernel_runs_when_the_cache_has_no_room(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-B", tmp_path / "probe.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42\n", "")
