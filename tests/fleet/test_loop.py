"""From screening to a retrained model and back, against two real kiosks."""

import threading
from concurrent.futures import ThreadPoolExecutor

from kiosk_support import wait_until
from kiosk_support.bundles import shipped_version
from lesionscope.models.bundle import read_bundle
from lesionscope_host.evaluation.verdicts import find_verdict


def test_screen_confirm_pull_train_evaluate_deploy_and_roll_back(host, north, south, tmp_path):
    data, bundle, old = tmp_path / "pulled", tmp_path / "clinic.zip", shipped_version()
    for number in range(80):
        kiosk = (north, south)[number // 2 % 2]
        kiosk.screen(number, ("nevus", "melanoma")[number % 2], person_code=f"P{number}")
    host.run("pull", "--out", data)
    active = data / "north" / "active-skin.zip"
    host.run("train", data / "north", "--site", "skin", "--from", active, "--out", bundle)
    new = read_bundle(bundle).version
    assert new != old
    assert "has not been compared" in host.run("deploy", bundle, status=1)
    host.run("evaluate", bundle, data / "south", "--against", active)
    # What drawings teach a model is beside the point; that deploy heeds the verdict is not.
    force = ["--force"] if find_verdict(bundle, new, old).worse else []
    assert not force or "is worse" in host.run("deploy", bundle, status=1)

    done, seen = threading.Event(), [[], [], [], []]

    def keep_screening(kiosk, models):
        while not done.is_set():
            models.append(kiosk.screen(keep=False)["model"])

    with ThreadPoolExecutor(len(seen)) as pool:
        screeners = [
            pool.submit(keep_screening, *pair) for pair in zip([north, south] * 2, seen, strict=True)
        ]
        try:
            wait_until(lambda: all(seen))
            report = host.run("deploy", bundle, *force)
            assert [kiosk.screen()["model"] for kiosk in (north, south)] == [new, new]
            wait_until(lambda: all(new in models for models in seen))
        finally:
            done.set()
            for screener in screeners:
                screener.result()  # raises if any screening failed
    assert report.count(f"now on {new}") == 2
    assert all(models == [old] * models.count(old) + [new] * models.count(new) for models in seen)

    assert host.run("rollback", "--site", "skin").count(f"back on {old}") == 2
    assert [kiosk.screen()["model"] for kiosk in (north, south)] == [old, old]
