import json
import socket
import time
from collections.abc import Callable

Events = list[dict[str, object]]


def deliver_once(events: Events, deliver: Callable[[Events], None]) -> None:
    with socket.create_connection(("127.0.0.1", 7460)) as link, link.makefile("rb") as replies:
        while events:
            link.sendall("\n".join(["begin", *map(json.dumps, events), ""]).encode())
            replies.readline()  # The answer to begin.
            answers = [(event, replies.readline()) for event in events]
            deliver([event for event, verdict in answers if verdict not in (b"seen\n", b"held\n")])
            link.sendall(b"commit\n")
            if replies.readline() != b"ok\n":
                raise ConnectionError("delivered, but perhaps not remembered")
            if events := [event for event, verdict in answers if verdict == b"held\n"]:
                time.sleep(0.1)
