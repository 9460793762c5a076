import contextlib
import ctypes
import json
import os

import pytest
from conftest import BUILD, DATA, device_flag, run, run_json

SCENARIOS = json.loads((DATA / "devices" / "scenarios.json").read_text())
NVIDIA = {"name": "A100", "vendor": "NVIDIA Corporation", "type": "gpu", "fp64": True}


def choose(folder, inventory, *arguments, init_data=None, status=0):
    (folder / "inventory.json").write_text(json.dumps(inventory))
    if init_data is not None:
        (folder / "init_data.xml").write_text(init_data)
        arguments = (*arguments, "--init-data", "init_data.xml")
    return run_json("devices", "--from", "inventory.json", *arguments, cwd=folder, status=status)


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(tmp_path, scenario):
    expect = scenario["expect"]
    answer = choose(
        tmp_path,
        {api: scenario[api] for api in ("opencl", "cuda")},
        *scenario["args"],
        *["--fp64"] * scenario["needs_fp64"],
        init_data=scenario["init_data"],
        status={None: 0, "bad_init_data": 2}.get(expect.get("error"), 3),
    )
    match answer.get("chosen"):
        case None:
            assert answer["error"] == expect["error"]
        case {"api": "cuda", "ordinal": ordinal}:
            assert scenario["cuda"][ordinal]["card"] == expect["card"]
        case {"api": "opencl", "platform": platform, "device": device}:
            assert scenario["opencl"][platform]["devices"][device]["card"] == expect["card"]
        case chosen:
            assert (chosen, expect["card"]) == ({"api": "cpu"}, "cpu")


def test_slices_of_one_card_are_separate_devices(tmp_path):
    slices = [{**NVIDIA, "pci": "0000:01:00.0", "uuid": uuid} for uuid in "ab"]
    inventory = {"cuda": slices[:1], "opencl": [{"devices": slices}]}
    chosen = choose(tmp_path, inventory, "--device", 1)["chosen"]
    assert chosen == {"api": "opencl", "platform": 0, "device": 1}
    assert choose(tmp_path, inventory, "--device", 2, status=3)["error"] == "no_such_device"
    assert choose(tmp_path, inventory, "--device", "cuda:0")["chosen"]["api"] == "cuda"
    assert choose(tmp_path, inventory, "--device", "cuda:1", status=3)["error"] == "no_such_device"


def test_a_gpu_that_was_asked_for_is_never_replaced(tmp_path):
    inventory = {"cuda": [], "opencl": [{"devices": [{**NVIDIA, "fp64": False}]}]}
    assert choose(tmp_path, inventory, "--fp64")["chosen"] == {"api": "cpu"}
    refusal = choose(tmp_path, inventory, "--fp64", "--device", "gpu", status=3)
    assert refusal["error"] == "no_fp64"
    assert "--device 0: A100: it has no double precision" in refusal["message"]


def test_an_integrated_gpu_comes_after_any_card_but_keeps_its_number(tmp_path):
    chip = {"name": "UHD 630", "vendor": "Intel", "integrated": True}
    inventory = {"cuda": [], "opencl": [{"devices": [chip]}, {"devices": [{"name": "gfx906"}]}]}
    for request, platform in [("auto", 1), ("gpu", 1), (0, 0)]:
        assert choose(tmp_path, inventory, "--device", request)["chosen"]["platform"] == platform
    inventory["opencl"].pop()
    assert choose(tmp_path, inventory)["chosen"]["platform"] == 0


def test_the_account_key_reaches_no_message(tmp_path):
    broken = "<app_init_data><authenticator>secret</authenticator><gpu_device_num>secret<"
    for init_data in (broken, broken + "/gpu_device_num></app_init_data>"):
        answer = choose(tmp_path, {"cuda": [], "opencl": []}, init_data=init_data, status=2)
        assert answer["error"] == "bad_init_data"
        assert "secret" not in answer["message"]


def test_this_machines_inventory_reads_back(tmp_path):
    flag = device_flag("opencl_cpu")
    _, platform, device = flag.split(":")
    chosen = choose(tmp_path, run_json("devices"), "--device", flag)["chosen"]
    assert chosen == {"api": "opencl", "platform": int(platform), "device": int(device)}
    assert flag in run("devices").stdout


def without_icd_files(empty_folder):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OCL_")}
    return {**kept, "OCL_ICD_VENDORS": str(empty_folder)}


def test_it_starts_with_no_opencl_platform(tmp_path):
    assert "cpu" in run("devices", env=without_icd_files(tmp_path)).stdout


def test_an_nvidia_card_is_listed_once_and_found_without_an_icd_file(tmp_path):
    device_flag("cuda")
    bare = without_icd_files(tmp_path)
    inventory = run_json("devices", env=bare)
    by_opencl = [device for platform in inventory["opencl"] for device in platform["devices"]]
    assert {card["uuid"] for card in inventory["cuda"]} == {
        card["uuid"] for card in by_opencl if card["type"] == "gpu"
    }
    assert run("devices", env=bare).stdout.count("index, components") == len(inventory["cuda"])


@pytest.mark.parametrize("text", ["", "[]", '{"cuda": 3, "opencl": []}', "[" * 100000], ids=len)
def test_a_bad_inventory_is_named(tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    assert "bad.json" in run("devices", "--from", tmp_path / "bad.json", status=2).stderr


# Work for which `auto` wants a GPU. P-1 is done at once, since stage 1 finds a factor.
PM1 = ["mersenne", "-pm1", 1009, "-B1", 1000, "-B2", 10**8]
UNIT = DATA / "separation" / "small-19.txt"
FIT = ["separation", "fit", "-a", UNIT, "-s", "s.txt", "--starts", 1, "--threads", 1]


def on_stand_in(folder, *arguments, status=0, **settings):
    """Runs with the two cards of tests/emulator/stand_in_driver.cpp, which compute nothing."""
    (folder / "libnvidia-opencl.so.1").touch()  # hides a real card
    env = without_icd_files(folder) | {f"STAND_IN_{k.upper()}": str(v) for k, v in settings.items()}
    libraries = [
        str(BUILD / "stand-in"),
        str(folder),
        *os.environ.get("LD_LIBRARY_PATH", "").split(),
    ]
    env |= {"LD_LIBRARY_PATH": ":".join(libraries), "XDG_CACHE_HOME": str(folder)}
    return run(*arguments, status=status, cwd=folder, env=env)


@pytest.mark.parametrize(
    ("version", "capability", "image"),
    [
        (13990, 90, "cubin 13990"),
        (13000, 86, "cubin 13990"),
        (13000, 120, "ptx 12990"),
        (13990, 61, "cubin 12990"),
        (12040, 90, "cubin 12990"),
    ],
)
def test_the_newest_nvrtc_that_card_and_driver_take_is_used(tmp_path, version, capability, image):
    command = ["mersenne", "-prp", 127, "--device", "gpu"]
    on_stand_in(tmp_path, *command, status=4, version=version, capability=capability)
    kept = {path.read_text()[64:].rstrip("\0") for path in tmp_path.glob("surewarp/*.kernel")}
    assert kept == {image}


@pytest.mark.parametrize(("version", "capability"), [(11080, 90), (12040, 120)])
def test_a_driver_too_old_for_every_nvrtc_closes_the_route(tmp_path, version, capability):
    listing = on_stand_in(tmp_path, "devices", version=version, capability=capability).stdout
    assert listing.count("mersenne, separation: unusable: its driver supports CUDA") == 2


def test_auto_ends_on_the_cpu_when_every_card_is_taken(tmp_path):
    done = on_stand_in(tmp_path, *PM1, "--json", card_0="busy", card_1=32)
    assert json.loads(done.stdout)["device"] == "cpu"
    assert "skipping emulator (cuda:0): CUDA could not open the device" in done.stderr
    assert "skipping emulator_reversed (cuda:1): the job needs at least" in done.stderr


@contextlib.contextmanager
def first_card_filled(leaving_mib):
    if "SUREWARP_FILL_GPU" not in os.environ:
        pytest.skip("it fills a card, so it needs SUREWARP_FILL_GPU=1 and no other test running")
    device_flag("cuda")
    cuda = ctypes.CDLL("libcuda.so.1")
    context, memory = ctypes.c_void_p(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    try:
        assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
        size = ctypes.c_size_t(free.value - (leaving_mib << 20))
        assert cuda.cuMemAlloc_v2(ctypes.byref(memory), size) == 0
        yield
    finally:
        cuda.cuCtxDestroy_v2(context)


@pytest.mark.parametrize("job", ["index", "mersenne", "separation"])
def test_a_full_card_gives_way_unless_it_was_named(tmp_path, job):
    with first_card_filled(leaving_mib=100):
        if job == "separation":
            run("separation", "simulate", "-a", UNIT, "--stars", 500, "-o", "s.txt", cwd=tmp_path)
        command = {"index": ["index", "-", "-p", "a"], "mersenne": PM1, "separation": FIT}[job]
        options = {"cwd": tmp_path, "stdin": b">a\nGATTACA\n"}
        for named in ["0", device_flag("opencl_gpu")]:
            run(*command, "--device", named, status=3, **options)
        done = run(*command, "--json", **options)
    assert "skipping" in done.stderr
    assert "cuda:0" not in json.loads(done.stdout)["device"]


def test_a_full_card_shortens_the_stride_of_stage_two(tmp_path):
    with first_card_filled(leaving_mib=3000):
        command = ["mersenne", "-pm1", 136279841, "-B1", 2000, "-B2", 60000]
        run(*command, "--device", device_flag("opencl_gpu"), cwd=tmp_path)
