"""The Train and Models views under double clicks, slow replies and a dropped connection."""
# ruff: noqa: F811

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from helpers import Server, copy_version, encoded, new_home, registry_at, zipped
from numerant_training.evaluation.alignment import aligned
from service.test_page import DROPPED, Held, browser, page  # noqa: F401

LONG_NAME = "a-model-with-a-name-as-long-as-anyone-could-want-" + "x" * 15


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    home = new_home(tmp_path_factory.mktemp("models") / "home")
    with Server(home, "--no-worker") as running:
        running.registry = registry_at(home)
        yield running


def promoted_in_turn(server, name, count):
    versions = [copy_version(server.registry, "digits8", name) for _ in range(count)]
    for version in versions:
        server.registry.promote(name, version)
    return versions


def test_a_rollback_goes_back_once_and_another_tab_follows(page, own):
    first, second, third = promoted_in_turn(own, "thrice", 3)
    page.goto(f"{own.url}/#models/thrice")
    live = page.locator("#versions li", has=page.locator(".badge.live"))
    expect(live).to_contain_text(third)

    page.dblclick("#rollback", delay=150)

    expect(live).to_contain_text(second)
    assert own.post(f"/models/thrice/rollback?from_version={third}").status_code == 409
    assert own.registry.live("thrice") == second
    own.post("/models/thrice/rollback")
    expect(live).to_contain_text(first)


def test_a_rollback_is_offered_only_if_there_is_a_version_to_go_back_to(page, own):
    first, second = promoted_in_turn(own, "spent", 2)
    page.goto(f"{own.url}/#models/spent")

    page.click("#rollback")

    expect(page.locator("#rollback")).to_be_hidden()
    expect(page.locator("#versions li")).to_have_count(2)
    assert own.post("/models/spent/promote", json={"version": second}).json()["previous"] == first
    own.delete(f"/models/spent/versions/{first}")
    assert own.get("/models/spent").json()["previous"] is None


def test_every_red_cell_of_the_matrix_has_images_and_says_how_many_of_its_mistakes_they_show(page, own):
    page.goto(f"{own.url}/#models/numbers")
    cells = page.locator(".matrix button")
    expect(cells.first).to_be_visible()
    symbols = {"nothing": "", "a gap": " "}
    shown = [
        (label, symbols.get(found[1], found[1]), symbols.get(found[2], found[2]), int(found[3]))
        for label in cells.evaluate_all("cells => cells.map((each) => each.ariaLabel)")
        if (found := re.fullmatch(r"(.+) read as (.+): (\d+)", label))
    ]
    agrees, images = own.registry.card("numbers").as_task().agrees, own.get("/metrics/misread?model=numbers").json()
    kept = [aligned(each["truth"], each["predicted"], agrees) for each in images]
    counts = Counter(pair for pairs in kept for pair in pairs if pair[0] != pair[1])
    label, truth, read, total = max(shown, key=lambda each: each[3])

    page.get_by_role("button", name=label, exact=True).click()

    assert {each[1:3] for each in shown} == set(counts)
    expect(page.locator("#misread-count")).to_contain_text(f"Showing {counts[truth, read]} of {total}.")
    expect(page.locator("#misread img").first).to_be_visible()


def test_every_regulariser_in_force_is_in_the_form_and_can_be_turned_off(page, own):
    page.goto(f"{own.url}/#train")
    page.select_option("#recipe", "mlp8-tuned")
    expect(page.get_by_label("Label smoothing")).to_have_value("0.1")
    expect(page.get_by_label("Weight decay")).to_have_value("0.05")
    expect(page.locator("#distortions option:checked")).to_have_text("Recipe\N{RIGHT SINGLE QUOTATION MARK}s: affine")

    for field in ("Dropout", "Label smoothing", "Weight decay"):
        page.get_by_role("spinbutton", name=field).fill("0")
    page.select_option("#distortions", "none")
    page.click("#start")

    expect(page.locator("#jobs li", has_text="mlp8-tuned")).to_contain_text("200 epochs · no regulariser")


def test_a_canary_and_a_shadow_are_set_watched_and_promoted(page, own, ten):
    shadow, canary, _ = promoted_in_turn(own, "tried", 3)
    page.goto(f"{own.url}/#models/tried")
    page.select_option("#canary", canary)
    page.fill("#canary-share", "100")
    with page.expect_response(re.compile(r"/traffic$")):  # a poll must not undo what has been typed
        page.select_option("#shadow", shadow)

    page.click("#apply-traffic")

    expect(page.locator("#versions li", has=page.locator(".badge.canary"))).to_contain_text(canary)
    assert own.post("/predict/batch?model=tried", content=ten[1].tobytes() + bytes(784)).json()["version"] == canary
    expect(page.locator(".figures tr", has_text="canary").locator("td")).to_have_text(["2", "50.0%"])
    expect(page.locator("#agreement")).to_have_text("The shadow agrees with 2 of 2 answers (100.0%).")
    page.click(f"#promote-{canary}")
    page.get_by_role("button", name="Promote anyway").click()
    expect(page.locator(".figures .badge")).to_have_text(["live", "shadow"])
    expect(page.locator("#canary")).to_have_value("")
    page.click("#end-traffic")
    expect(page.locator(".figures")).to_have_count(0)
    assert own.registry.trial("tried") is None


def test_a_key_that_may_only_predict_can_be_exchanged_for_the_api_key(page, home):
    page.expected_refusals = [401, 403]
    with Server(home, "--no-worker", api_key="sesame", predict_key="barley") as server:
        page.goto(f"{server.url}/#train")
        for title, key in (("needs its API key", "barley"), ("may only read and correct", "sesame")):
            expect(page.get_by_role("dialog")).to_contain_text(title)
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")

        expect(page.locator("#recipe")).to_have_value("overfit")
        page.goto("about:blank")  # or it would poll a server that has stopped


def test_after_a_failed_or_slow_load_the_view_is_about_the_model_selected(page, own):
    page.expected_refusals = [DROPPED]
    first, _ = promoted_in_turn(own, "twice", 2)
    slow = Held(page, r"/metrics\?model=digits28")
    page.goto(f"{own.url}/#models")
    expect(page.locator("#model-role")).to_contain_text("answers /predict")
    slow.wait()
    page.route(re.compile(r"/metrics\?model=twice"), lambda route: route.abort(), times=1)

    page.select_option("#model", "twice")
    page.click("#rollback")
    slow.release()

    expect(page.locator("#reports h2")).to_have_text(f"twice {first}")
    assert own.registry.live("twice") == first


def test_two_names_are_compared_on_the_same_images_and_a_model_is_deleted_on_a_phone(page, own):
    promoted_in_turn(own, LONG_NAME, 1)
    page.set_viewport_size({"width": 390, "height": 664})
    page.goto(f"{own.url}/#models/{LONG_NAME}")

    page.select_option("#rival", f"digits8/{own.registry.live('digits8')}")

    expect(page.locator("#comparison")).to_contain_text("They are level. Both read the same 1,797 images of digits")
    expect(page.locator(".matrix")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.click("#delete-model")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#model")).to_have_value("digits28")
    assert LONG_NAME not in own.registry.names()


def test_start_queues_one_run_whatever_is_clicked_or_lost_and_a_failed_poll_is_repeated(page, own):
    page.expected_refusals = [DROPPED]
    page.goto(f"{own.url}/#train")
    expect(page.locator("#recipe")).to_have_value("overfit")
    page.fill("#model-name", "once")
    page.route(re.compile(r"/train$"), lambda route: (route.fetch(), route.abort()), times=1)
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")

    page.dblclick("#start", delay=150)

    expect(page.locator("#start")).to_have_attribute("aria-disabled", "false")
    (job,) = [job for job in own.get("/train").json() if job["model"] == "once"]
    polls = re.compile(r"/train\?")
    page.route(polls, lambda route: route.abort())
    expect(page.locator("#train-unreachable")).to_be_visible()
    own.delete(f"/train/{job['id']}")
    page.unroute(polls)
    expect(page.locator("#jobs li", has_text="once").locator(".badge")).to_have_text("cancelled")
    expect(page.locator("#train-unreachable")).to_be_hidden()


def test_an_older_run_can_be_reached_and_removed(page, own):
    oldest = own.submit({"model": "oldest", "regularization": {"dropout": 0.35}})
    assert own.delete(f"/train/{oldest}/record").status_code == 409
    own.delete(f"/train/{oldest}")
    for _ in range(30):
        own.delete(f"/train/{own.submit({})}")
    page.goto(f"{own.url}/#train")

    page.click("#older")

    run = page.locator("#jobs li", has_text="oldest")
    expect(run).to_contain_text("dropout 0.35")
    run.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(run).to_have_count(0)
    assert own.get(f"/train/{oldest}").status_code == 404


def test_an_upload_keeps_its_account_and_leads_to_fine_tuning(page, own, ten):
    files = {f"{digit}.png": encoded(image) for digit, image in enumerate(ten)}
    archive = zipped({**files, "labels.csv": "file,label\n0.png,0\n1.png,1\n2.png,2\n3.png,8\n"})
    page.goto(f"{own.url}/#train")
    expect(page.locator("#recipe")).to_have_value("overfit")
    page.set_input_files("#upload-file", {"name": "Mine.zip", "mimeType": "application/zip", "buffer": archive})
    expect(page.locator("#dataset")).to_have_value("mine")
    expect(page.locator("#label_noise")).to_have_value("0")
    expect(page.locator(".digit-counts td")).to_have_text(list("1110000010"))

    page.reload()

    expect(page.locator("#datasets")).to_contain_text("6 of 10 were left out")
    page.get_by_text("1 label that the live model doubts").click()
    expect(page.locator("#doubts-mine figure")).to_contain_text("Labelled 8, read as 3")
    page.click("#tune-mine")
    page.keyboard.press("Enter")
    expect(page.locator("#jobs li").first).to_contain_text("fine-tune on mine, from digits28")
    page.click("#delete-data-mine")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#datasets li")).to_have_count(0)
