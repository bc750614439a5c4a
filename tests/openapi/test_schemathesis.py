"""Requests generated from our own OpenAPI document, valid and not. Set EXAMPLES to try more."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from filone.settings import Settings
from filone_service.app import create_app
from tests.support.routes import Belongings
from tests.support.service import until

SCHEMA = schemathesis.openapi.from_dict(create_app(Settings()).openapi())
OPERATIONS = [result.ok() for result in SCHEMA.get_all_operations()]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_fault_and_no_reply_outside_the_schema(tenants, operation):
    client = tenants.of("fuzz")
    until(client.is_ready, 60)
    things = Belongings(client, "fuzzed")
    choices, key = (
        things.choices(operation.path),
        {"Authorization": client.headers["authorization"]},
    )

    @settings(
        max_examples=int(os.environ.get("EXAMPLES", 12)),
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.integers(0, 3))
    def check(case, choice):
        if choice < 3:  # or nearly every answer would be a 404
            case.path_parameters = {
                n: values[choice % len(values)] for n, values in choices.items()
            }
            if isinstance(case.body, dict) and "dataset" in case.body:
                case.body |= {"dataset": things.name, "limits": {"seconds": 2}}
        response = case.call_and_validate(str(client.base_url), headers=key, checks=CHECKS)
        if operation.label == "POST /v1/jobs" and response.status_code < 300:
            job = client.get(f"/v1/jobs/{response.json()['id']}", headers={"Prefer": "wait=30"})
            assert job.status_code == 200 or case.body.get("expires_in"), job.text
            error = job.json().get("error")
            assert not error or error["status"] != 500, case.body

    check()
