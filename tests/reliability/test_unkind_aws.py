"""What AWS does that no single failed call shows."""

import pytest

from tests.reliability import faults, invariants
from tests.reliability.scenes import SUCCEEDED, ends, fan_out, health
from tests.reliability.world import World


@pytest.fixture
def world():
    with World() as running:
        yield running


def come_to_rest(world):
    invariants.check(world, invariants.rest(world, within_seconds=2 * 3600))


def test_an_outage_of_a_quarter_of_an_hour_leaves_no_dead_letter_from_the_sender(world):
    hook = world.register()
    world.publish(count=3)
    fan_out(world)
    world.fault = lambda call, proceed: faults.error_before(call, proceed) if call.service == "dynamodb" else proceed()
    world.stack.advance(900)
    world.fault = None
    come_to_rest(world)
    assert ends(world, hook) == [SUCCEEDED] * 3


def test_keys_that_dynamodb_leaves_unread_for_a_quarter_of_an_hour_are_waited_for(world):
    def leave_unread(call, proceed):
        is_senders = (call.function, call.operation) == ("SenderFunction", "BatchGetItem")
        return {"Responses": {}, "UnprocessedKeys": call.params["RequestItems"]} if is_senders else proceed()

    hook = world.register()
    world.publish()
    fan_out(world)
    world.fault = leave_unread
    world.stack.advance(900)
    world.fault = None
    assert world.stack.messages("LanesDeadQueue") == []
    world.stack.advance(900)
    assert ends(world, hook) == [SUCCEEDED]


def test_a_message_that_cannot_be_handled_is_set_aside_and_its_lane_goes_on(world):
    hook = world.register()
    bad, _ = world.publish(count=2)
    fan_out(world)

    def refuse(call, proceed):
        if call.operation.endswith("GetItem") and bad.id in str(call.params):
            raise call.error("ValidationException")
        return proceed()

    world.fault = refuse
    world.stack.advance(200)
    world.fault = None
    assert ends(world, hook) == [("pending", 0), SUCCEEDED]
    (letter,) = world.stack.messages("LanesDeadQueue")
    assert bad.id.removeprefix("evt_") in letter.body


def test_a_resumed_endpoint_is_not_stopped_again_by_a_read_of_its_old_counters(world):
    """A query is not isolated from a transaction: it may show one of its items before, and another after."""
    hook = world.register(answer=500, policy={"delays_seconds": [], "disable_after_failures": 1})
    world.publish()
    world.stack.settle()
    (old,) = [item for item in world.stack.dump()["tables"]["ConfigTable"] if item["sk"]["S"] == f"{hook.id}#health"]
    hook.answer = 200
    world.change(hook, status="active")
    world.stack.settle()
    world.publish()
    fan_out(world)

    def torn(call, proceed):
        world.fault = None
        answer = proceed()
        return answer | {"Items": [answer["Items"][0], old]}

    world.fault = torn
    come_to_rest(world)
    assert (ends(world, hook)[-1], health(world, hook)) == (SUCCEEDED, (None, 0))


def test_an_entry_that_sqs_refuses_once_does_not_repeat_the_fan_out(world):
    hook = world.register()
    world.publish(count=3)

    def refuse_one(call, proceed):
        world.fault = None if call.service == "sqs" else refuse_one
        return faults.partial_failure(call, proceed)

    world.fault = refuse_one
    fan_out(world)
    assert (world.stack.errors, len(world.stack.messages("LanesQueue"))) == ([], 3)
    come_to_rest(world)
    assert ends(world, hook) == [SUCCEEDED] * 3


def test_a_batch_that_sqs_keeps_refusing_is_repeated(world):
    hook = world.register()
    world.publish()
    world.fault = faults.partial_failure
    fan_out(world)
    world.fault = None
    assert not world.stack.messages("LanesQueue")
    come_to_rest(world)
    assert ends(world, hook) == [SUCCEEDED]


def test_rows_that_the_index_shows_only_after_the_drain_has_ended_are_sent(world):
    hook = world.register(status="paused")
    world.stack.index_lag_seconds = 600
    world.publish(count=2)
    world.stack.settle()
    world.change(hook, status="active")
    world.stack.settle()
    assert not world.seen
    come_to_rest(world)
    assert len(world.seen) == 2


def test_repeated_batches_and_messages_make_no_second_request(world):
    hook = world.register()
    world.publish()
    fan_out(world)
    (message,) = world.stack.messages("LanesQueue")
    world.stack.settle()
    world.stack.repeat("FanoutFunction.Events")
    world.stack.duplicate("LanesQueue", message)
    come_to_rest(world)
    assert (ends(world, hook), len(world.seen)) == ([SUCCEEDED], 1)


def test_invocations_that_overlap_open_as_many_requests_as_the_cap(world):
    world.send_in_batches_of(1)
    hook = world.register(max_concurrency=3)
    world.publish(count=20, by="batch")
    come_to_rest(world)
    assert hook.peak == 3


def test_a_lane_that_stood_still_for_long_drops_only_its_test(world):
    hook = world.register()
    world.publish()
    fan_out(world)
    world.call("acme", "POST", f"{hook.path}/test")
    world.stack.skip(3000)
    come_to_rest(world)
    assert [(row["is_test"], row["status"]) for row in world.deliveries(hook)] == [
        (False, "succeeded"),
        (True, "failed"),
    ]
