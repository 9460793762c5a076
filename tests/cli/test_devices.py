import json
import os

import pytest
from conftest import DATA, device_flag, run, run_json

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
