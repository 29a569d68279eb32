"""A publish reads its key and its workspace in one call, and is refused just as if it had read them in turn."""

import json

import pytest

from tests.events.steps import TYPE, event, feed, stored
from tests.support.client import Client, Workspace

pytestmark = [pytest.mark.stack(manual=True), pytest.mark.usefixtures("stopped_clock")]


def publish_event(client, workspace, **fields):
    return client.post("/v1/events", json=event(workspace, **fields))


def send_message(client, workspace, data=None):
    return client.post(f"/api/v1/app/{workspace.id}/msg", json={"eventType": TYPE, "payload": data or {}})


def calls_of(stack, request):
    calls = []

    def note(call, proceed):
        calls.append(call.operation)
        return proceed()

    with stack.intercept(note):
        return request().status_code, calls


each_way = pytest.mark.parametrize("publish", [publish_event, send_message])


@each_way
def test_it_is_one_read_and_one_write(stack, operator, workspace, publish):
    publish(operator, workspace)
    assert calls_of(stack, lambda: publish(operator, workspace)) == (202, ["BatchGetItem", "PutItem"])


@each_way
def test_a_revoked_key_is_refused_at_once(stack, operator, workspace, publish):
    key = operator.call("POST", "/v1/api-keys", {"role": "publisher"})
    publisher = Client(stack, key["key"])
    assert publish(publisher, workspace).status_code == 202
    before = stored(stack)
    operator.call("DELETE", f"/v1/api-keys/{key['id']}")
    assert (publish(publisher, workspace).status_code, stored(stack)) == (401, before)


@each_way
def test_a_workspace_that_is_made_again_gets_the_next_event(operator, workspace, publish):
    publish(operator, workspace)
    operator.call("DELETE", f"/v1/workspaces/{workspace.id}")
    assert publish(operator, workspace).status_code in (404, 422)
    again = Workspace(operator, id=workspace.id)
    id = publish(operator, again).json()["id"]
    assert [one["id"] for one in feed(again.client)] == [id]


def test_a_wrong_key_learns_nothing_of_workspaces_or_of_its_body(stack, workspace):
    stranger = Client(stack, stack.operator_key[:-8] + "00000000")
    bodies = [
        *(
            json.dumps(event(workspace, workspace_id=id)).encode()
            for id in (workspace.id, "none", "a/b", "", 7, [], None)
        ),
        *(b"", b"[]", b"{", b"\xff", b'{"workspace_id": "\\ud800"}', b'{"workspace_id": 1e999}', b"[" * 60_000),
        b'{"data":' + b"[" * 60_000,
    ]
    answers = [stranger.post("/v1/events", data=body) for body in bodies]
    assert {(one.status_code, one.json()["message"]) for one in answers} == {
        (401, "This key is unknown, revoked or expired.")
    }


def test_text_that_is_no_key_costs_no_read(stack, workspace):
    assert calls_of(stack, lambda: publish_event(Client(stack, "hw_guess"), workspace)) == (401, [])


def test_a_large_body_is_not_read_before_its_key_is_known(stack, workspace):
    stranger = Client(stack, stack.operator_key[:-8] + "00000000")
    assert calls_of(stack, lambda: publish_event(stranger, workspace, data={"t": "x" * 65_536})) == (401, ["GetItem"])
