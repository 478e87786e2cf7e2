"""The shipped alert rules, under promtool."""

import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from helpers import ROOT, Server, copy_version, registry_at, require, wait_for

RULES = ROOT / "deploy" / "alerts.yml"
USUAL_STEPS, LATER_STEPS = 36, 18  # of five minutes


def promtool(*arguments, **options):
    require(shutil.which("promtool"), "promtool on the PATH")
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def answers(digit, status, version="old"):
    return f'numerant_predictions_total{{model="m",version="{version}",digit="{digit}",status="{status}"}}'


def copies(outcome):
    return f'numerant_shadow_copies_total{{model="m",version="next",outcome="{outcome}"}}'


CONFIDENCE = 'numerant_confidence_sum{model="m",version="old"}'
USUAL = {  # what each counter gains in a step
    answers(1, "ok"): 48,
    answers(2, "ok"): 48,
    answers(2, "uncertain"): 4,
    answers(1, "ok", "new"): 12,
    answers(2, "ok", "new"): 12,
    CONFIDENCE: 97,
    CONFIDENCE.replace("_sum", "_count"): 100,
    copies("agreed"): 50,
    copies("dropped"): 50,
    'numerant_requests_total{route="/predict",status="200"}': 100,
}
GAUGES = {
    'numerant_live_version{model="m",version="old"}': 1,
    'numerant_canary_share{model="m",version="new"}': 0.2,
    'numerant_stacks{status="queued"}': 0,
    'numerant_stacks{status="running"}': 0,
}
CHANGES = {
    None: {answers(1, "ok"): 45, answers(2, "uncertain"): 7, CONFIDENCE: 95, copies("disagreed"): 2},
    "NumerantMoreUncertain": {answers(1, "ok"): 28, answers(1, "uncertain"): 20},
    "NumerantMoreBlank": {answers(1, "ok"): 33, answers(2, "ok"): 35, answers("none", "blank"): 28},
    "NumerantDigitMixChanged": {answers(1, "ok"): 8, answers(7, "ok"): 40},
    "NumerantLessConfident": {CONFIDENCE: 90},
    "NumerantCanaryLessSure": {answers(1, "ok", "new"): 6, answers(1, "uncertain", "new"): 6},
    "NumerantShadowDisagrees": {copies("disagreed"): 10},
    "NumerantFailingRequests": {'numerant_requests_total{route="/predict",status="503"}': 5},
    "NumerantNoWorker": {'numerant_stacks{status="queued"}': 1},
}


def scenario(changes, firing, scale=1):
    def values(name):
        if name in GAUGES:
            return f"{GAUGES[name]}x{USUAL_STEPS} {changes.get(name, GAUGES[name])}x{LATER_STEPS}"
        usual, later = scale * USUAL.get(name, 0), scale * (USUAL | changes)[name]
        start = f"0+{usual}x{USUAL_STEPS - 1}" if name in USUAL else f"_x{USUAL_STEPS}"  # a series begins when used
        return f"{start} {usual * USUAL_STEPS}+{later}x{LATER_STEPS}"

    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{5 * (USUAL_STEPS + 15)}m",
        "exp_samples": [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else [],
    }
    series = [{"series": name, "values": values(name)} for name in USUAL | GAUGES | changes]
    return {"interval": "5m", "input_series": series, "promql_expr_test": [check]}


def run(scenario, folder):
    (folder / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [scenario]}))
    promtool("test", "rules", "test.yml", cwd=folder)


def test_the_rules_are_valid_and_each_alert_has_a_test():
    promtool("check", "rules", "--lint-fatal", RULES)

    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == CHANGES.keys() - {None}


@pytest.mark.parametrize("alert", CHANGES)
def test_each_kind_of_trouble_fires_its_own_alert_alone(alert, tmp_path):
    run(scenario(CHANGES[alert], alert), tmp_path)


def test_a_handful_of_answers_is_no_evidence_of_drift(tmp_path):
    run(scenario(CHANGES["NumerantMoreUncertain"] | CHANGES["NumerantLessConfident"], None, scale=0.1), tmp_path)


def test_a_real_scrape_is_valid_and_has_every_series_that_the_rules_use(home, ten):
    registry = registry_at(home)
    canary, shadow = (copy_version(registry, "digits28", "digits28") for _ in range(2))
    with Server(home, "--no-worker") as server:
        split = {"canary": {"version": canary, "share": 0.5}, "shadow": {"version": shadow}}
        server.http.put("/models/digits28/traffic", json=split)
        server.post("/predict", content=ten[3].tobytes())
        wait_for(lambda: "numerant_shadow_copies_total{" in server.get("/metrics/prometheus").text)
        text = server.get("/metrics/prometheus").text

    labels = {s.name: s.labels.keys() for family in text_string_to_metric_families(text) for s in family.samples}
    for name, label in re.findall(r"(?<![\w:])(numerant_\w+)(?:\{(\w+))?", RULES.read_text()):
        assert {label} - {""} <= labels[name]
    promtool("check", "metrics", input=text)
