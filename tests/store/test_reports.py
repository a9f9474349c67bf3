"""The queries behind the filters, the insights and training give the same on both databases."""

import pytest

from store import filters, insights, models
from tests import team

pytestmark = pytest.mark.on_both


def test_the_log_names_its_agents_and_what_served_them_poorly(workspace):
    own = team.answer(workspace, "In my own words.", None, agent="ann")
    team.answer(workspace, agent="Zoë")
    waiting = team.ticket(workspace, ("user", "Hello?"))
    with workspace.database.read() as connection:
        assert filters.choices(connection) == ({"Zoë": "Zoë", "ann": "ann"}, {"starter": "Starter"})
        assert [row.id for row in insights.poorly_served(connection, filters.Filter(), 9)] == [own]
        assert insights.open_tickets(connection, 9) == [waiting]


def test_a_model_knows_what_its_parent_learned(connection):
    first, second = models.TrainedExample("1", "a", "x"), models.TrainedExample("2", "b", "y")
    models.add(connection, [first], id="parent", parent_id=models.STARTER, card={})
    models.add(connection, [second], id="child", parent_id="parent", card={})
    assert (models.trained_examples(connection, "parent"), models.trained_examples(connection, "child")) == (
        {first},
        {first, second},
    )
