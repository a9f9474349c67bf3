import engine
from engine.records import Conversation, Message
from suggest_app.workflows import review
from suggest_app.workflows.suggesting import Suggester
from tests.shared_files import add_model
from tests.team import answer

ASKED = "Do you sell nesting boxes for barn owls?"
WITHDRAWN = "Our cedar boxes come with a bracket for the barn wall."


def test_a_rejected_reply_stays_gone_from_a_model_that_has_learned_it(workspace, load, tmp_path):
    load(*([f"{ASKED} I need {count}.", WITHDRAWN] for count in range(40)))
    suggester, question = Suggester(workspace), Conversation((Message("user", ASKED),))
    review.reject(workspace, [answer(workspace, WITHDRAWN, None, question=ASKED)], "Sold out")
    with workspace.database.read() as connection:
        suggester.library.refresh(connection)
    parent = workspace.models / add_model(workspace)
    before = {path: path.read_bytes() for path in parent.iterdir()}
    engine.train(suggester.library.examples, tmp_path / "model", parent, minutes=0.05)
    assert {path: path.read_bytes() for path in parent.iterdir()} == before
    trained = engine.Engine(tmp_path / "model")

    def offered(retired):
        trained.update_library(suggester.library.examples, retired=retired)
        return [item.text for item in trained.suggest(question).items]

    assert WITHDRAWN in offered(())
    assert not [text for text in offered(suggester.library.retired) if "cedar" in text]
