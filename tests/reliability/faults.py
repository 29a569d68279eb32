"""The ways in which one AWS call can go wrong. Each is an interceptor for the local stack."""

from botocore.exceptions import ReadTimeoutError

from hookwell_cli.local.functions import Crash

MARK = "injected fault"

_READS = {"GetItem", "BatchGetItem", "Query", "GetObject", "Decrypt"}
_THROTTLING = {"s3": "SlowDown", "sqs": "RequestThrottled", "sesv2": "TooManyRequestsException"}


def is_write(operation):
    return operation not in _READS


def is_batch(operation):
    return "Batch" in operation


def crash_before(call, proceed):
    raise Crash(MARK)


def crash_after(call, proceed):
    try:
        proceed()
    finally:
        raise Crash(MARK)


def error_before(call, proceed):
    """Throttled until the SDK gave up."""
    raise call.error(_THROTTLING.get(call.service, "ThrottlingException"), message=MARK)


def error_after(call, proceed):
    """The call took effect, and no answer came back."""
    try:
        proceed()
    finally:
        raise ReadTimeoutError(endpoint_url=MARK)


def sdk_retry(call, proceed):
    """The call took effect, its answer was lost, and the SDK made it again."""
    # The SDK repeats a transaction under the same token, and DynamoDB then applies it once.
    if call.operation == "TransactWriteItems":
        return proceed()
    try:
        proceed()
    finally:
        return proceed()  # noqa: B012


def partial_failure(call, proceed):
    """A batch call answers 200 and leaves out its first entry."""
    if not is_batch(call.operation):
        return proceed()
    if call.service == "sqs":
        first, *rest = call.params["Entries"]
        answer = proceed(Entries=rest) if rest else {"Successful": []}
        return answer | {"Failed": [{"Id": first["Id"], "SenderFault": False, "Code": MARK}]}
    if call.operation == "BatchExecuteStatement":
        _, *rest = call.params["Statements"]
        answers = proceed(Statements=rest)["Responses"] if rest else []
        return {"Responses": [{"Error": {"Code": "ThrottlingError", "Message": MARK}}, *answers]}
    (table, request), *others = call.params["RequestItems"].items()
    if call.operation == "BatchGetItem":
        first, *rest = request["Keys"]
        read = dict(others) | ({table: request | {"Keys": rest}} if rest else {})
        answer = proceed(RequestItems=read) if read else {"Responses": {}}
        return answer | {"UnprocessedKeys": {table: request | {"Keys": [first]}}}
    first, *rest = request
    return (proceed(RequestItems={table: rest}) if rest else {}) | {"UnprocessedItems": {table: [first]}}


def is_send(operation):
    return operation == "SendMessageBatch"


def lost_messages(call, proceed):
    """SQS takes the messages and they never come, as when their queue is purged."""
    return {"Successful": [{"Id": entry["Id"]} for entry in call.params["Entries"]]}


def conflict(call, proceed):
    """A transaction holds the item."""
    if call.operation == "TransactWriteItems":
        error = call.error("TransactionCanceledException", message=MARK)
        error.response["CancellationReasons"] = [{"Code": "TransactionConflict"} for _ in call.params["TransactItems"]]
        raise error
    if call.operation == "BatchExecuteStatement":
        return {"Responses": [{"Error": {"Code": "TransactionConflict"}} for _ in call.params["Statements"]]}
    if call.operation in ("PutItem", "UpdateItem", "DeleteItem"):
        raise call.error("TransactionConflictException", message=MARK)
    return proceed()


def short_pages(call, proceed):
    """Every page has one row, and the last has none."""
    return proceed(Limit=1) if call.operation == "Query" and "Select" not in call.params else proceed()


def stale_reads(call, proceed):
    """A read of a table that does not ask to be consistent finds nothing yet."""
    if call.params.get("ConsistentRead") or "IndexName" in call.params or "Select" in call.params:
        return proceed()
    if call.operation == "BatchGetItem":
        found, asked = proceed()["Responses"], call.params["RequestItems"]
        return {"Responses": {table: items for table, items in found.items() if asked[table].get("ConsistentRead")}}
    return {"Items": []} if call.operation in ("GetItem", "Query") else proceed()


def is_event_write(call):
    return call.operation == "PutItem" and call.params["Item"]["sk"]["S"].startswith("evt_")


def late_write(stack, seconds):
    """The write lands that much later, and meanwhile the rest of the stack goes on. The stack must be manual."""

    def fault(call, proceed):
        for _ in range(seconds):
            stack.skip(1)
            while stack.step():
                pass
        return proceed()

    return fault
