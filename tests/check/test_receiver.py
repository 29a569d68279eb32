"""The stack's own receiver is public, and of no use to anyone but a running check."""

import hashlib
import json
import time
from datetime import UTC, datetime

import boto3
import pytest
from standardwebhooks import Webhook

from hookwell.domain import checks
from tests.support.client import Client

pytestmark = pytest.mark.stack(manual=True, catalog=False)

BODY = '{"note": "<script>alert(1)</script>", "url": "https://elsewhere.example/"}'


@pytest.fixture
def check(operator):
    return operator.call("POST", "/v1/operator/checks")


def signed(secret, body=BODY, *, age_seconds=0, attempt=1):
    now = int(time.time()) - age_seconds
    signature = Webhook(secret).sign("evt_1", datetime.fromtimestamp(now, UTC), body)
    standard = {"webhook-id": "evt_1", "webhook-timestamp": str(now), "webhook-signature": signature}
    return standard | {"x-webhook-attempt": str(attempt)}


def post(stack, check, headers, query=""):
    return Client(stack).post(check["receiver_path"] + query, data=BODY, headers=headers)


def test_it_answers_a_signed_webhook_with_measurements_and_nothing_that_was_sent(stack, check):
    answer = post(stack, check, signed(check["secret"]) | {"x-note": "alert(2)"})
    assert answer.json().keys() == {"began_ms", "ended_ms", "sha256", "has_hex_signature"}
    assert answer.json()["sha256"] == hashlib.sha256(BODY.encode()).hexdigest()
    assert answer.json()["has_hex_signature"] is False
    assert "alert" not in answer.text + str(answer.headers)


def test_it_gives_one_answer_to_all_that_this_check_did_not_sign_just_now(stack, operator, check):
    right = signed(check["secret"])
    wrong = [
        {},
        {"Authorization": f"Bearer {stack.operator_key}"},
        signed(operator.call("POST", "/v1/operator/checks")["secret"]),
        signed(check["secret"], "{}"),
        signed(check["secret"], age_seconds=400),
        signed(check["secret"], age_seconds=-400),
        right | {"webhook-id": "evt_é"},
        right | {"webhook-timestamp": "9" * 5000},
        right | {"webhook-signature": "é"},
    ]
    answers = [post(stack, check, headers, "?wait_ms=1000&alert=1") for headers in wrong]
    answers.append(post(stack, {"receiver_path": "/check-receiver/alert"}, right))
    assert {(answer.status_code, answer.json()["details"]["reason"]) for answer in answers} == {(403, "not_signed")}
    assert not any("alert" in answer.text for answer in answers)


def test_a_secret_stops_working_after_two_hours(stack, check):
    stack.skip(2 * 3600 - 60)
    assert post(stack, check, signed(check["secret"])).status_code == 200
    stack.skip(60)
    assert post(stack, check, signed(check["secret"])).status_code == 403


def test_it_refuses_attempts_as_asked_with_no_5xx_and_waits_two_seconds_at_most(stack, check):
    statuses = [post(stack, check, signed(check["secret"], attempt=n), "?refuse=2").status_code for n in (1, 2, 3)]
    assert statuses == [409, 409, 200]
    assert post(stack, check, signed(check["secret"]), "?wait_ms=2001").status_code == 422


def test_a_warm_receiver_calls_no_aws_service(stack, check):
    calls = []
    with stack.intercept(lambda call, proceed: calls.append(call) or proceed()):
        statuses = [post(stack, check, headers).status_code for headers in ({}, signed(check["secret"]))]
    assert (statuses, calls) == ([403, 200], [])


@pytest.mark.faults
def test_a_queued_event_of_a_check_that_has_ended_is_no_dead_letter(stack, check):
    """It would raise DeadLettersAlarm. An event with only the check's workspace, or only its type, still does."""
    workspace_id, type = checks.workspace_id(check["id"]), checks.type_name(check["id"])
    pairs = [(workspace_id, type), (workspace_id, "a.b"), ("hookwell-check.mine", type)]
    bodies = [json.dumps({"workspace_id": workspace_id, "type": type, "data": {}}) for workspace_id, type in pairs]
    for body in bodies:
        boto3.Session().client("sqs").send_message(QueueUrl=stack.outputs["IngestQueueUrl"], MessageBody=body)
    stack.settle()
    assert {letter.body for letter in stack.messages("IngestDeadQueue")} == set(bodies[1:])
    assert stack.messages("IngestQueue") == []
