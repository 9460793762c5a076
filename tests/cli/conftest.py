"""Runs the built program as a user would. SUREWARP_BUILD names the build folder."""

import functools
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("SUREWARP_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "surewarp"


def run(*arguments, status=0, stdin=None, limits=None, **options):
    """Runs surewarp and checks its exit status. `limits` maps resource.RLIMIT_* to bytes."""
    limits = limits or {}
    if resource.RLIMIT_AS in limits and os.environ.get("SUREWARP_SANITIZED") == "ON":
        pytest.skip("AddressSanitizer cannot start in a limited address space")

    def apply_limits():
        for kind, amount in limits.items():
            resource.setrlimit(kind, (amount, amount))

    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        preexec_fn=apply_limits if limits else None,
        check=False,
        **options,
    )
    done.stdout_bytes = done.stdout
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode == status, done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def extra_data(name):
    """A file of outside origin, or a visible skip."""
    root = os.environ.get("SUREWARP_EXTRA_DATA")
    if root is None or not (Path(root) / name).exists():
        pytest.skip(f"SUREWARP_EXTRA_DATA does not hold {name}")
    return Path(root).resolve() / name


@functools.cache
def device_flags():
    """The --device value for each kind of device that this machine has."""
    inventory = run_json("devices")
    flags = {"cpu": "cpu"}
    if inventory["cuda"]:
        flags["cuda"] = "gpu"
    for p, platform in enumerate(inventory["opencl"]):
        for d, device in enumerate(platform["devices"]):
            if device["fp64"]:
                flags.setdefault(f"opencl_{device['type']}", f"opencl:{p}:{d}")
    return flags


def device_flag(kind):
    missing = kind not in device_flags()
    if missing and kind != "opencl_cpu" and "SUREWARP_REQUIRE_GPU" not in os.environ:
        pytest.skip(f"no GPU for {kind}")
    return device_flags()[kind]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Each --device value for index, components and scan."""
    return device_flag(request.param)


@pytest.fixture(params=["cpu", "opencl_cpu", "cuda", "opencl_gpu"])
def portable_device(request):
    """Each --device value for mersenne and separation."""
    return device_flag(request.param)
