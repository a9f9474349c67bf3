"""What the journeys of several pages ask, answer and look up."""

from store import examples
from tests.team import history

BIRDS = "Do you sell nesting boxes for barn owls?"
BIRDS_AGAIN = "Hello, do you sell any nesting boxes for barn owls?"
BIRDS_ANSWER = "We sell owl boxes made of cedar, and they come with a bracket for the barn wall."


def habit(workspace, question, reply):
    """Three customers got the reply, which makes it reusable."""
    for _ in range(3):
        history(workspace, question, reply)


def approved(workspace):
    with workspace.database.read() as connection:
        return [each.text for each in examples.approved(connection)]
