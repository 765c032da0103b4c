import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="LightGBM uses GNU OpenMP on Linux alone")
@pytest.mark.parametrize(
    ("users", "spins"), [({}, 1000), ({"GOMP_SPINCOUNT": "7"}, 7), ({"OMP_WAIT_POLICY": "passive"}, 0)]
)
def test_lightgbms_threads_soon_give_up_a_busy_core_unless_the_user_says_otherwise(users, spins):
    clean = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    done = subprocess.run(
        [sys.executable, "-c", "import fraudsel, lightgbm"],
        env=clean | users | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )
    told = {line.split("=")[1].strip(" '") for line in done.stderr.splitlines() if "GOMP_SPINCOUNT" in line}
    assert told == {str(spins)}
