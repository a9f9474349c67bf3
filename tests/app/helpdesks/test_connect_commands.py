"""What `connect` and `disconnect` leave as it was."""

import pytest

from suggest_app.channels.helpdesks.settings import SECRET_VARIABLE, HelpdeskSettings
from tests.helpdesk_servers.fixtures import stored


@pytest.mark.parametrize("kind", ["zammad"])
def test_a_failed_sign_in_keeps_the_connection_and_disconnecting_keeps_the_tickets(
    workspace, helpdesk, helpdesk_tls, secrets, cli, monkeypatch
):
    helpdesk.add("Where is my tent?")
    connected = workspace.load(HelpdeskSettings)
    with monkeypatch.context() as patch:
        patch.setenv(SECRET_VARIABLE, "mistyped")
        assert cli("connect", "zammad", helpdesk.url, "--authority", helpdesk_tls[1]).code == 1
    assert workspace.load(HelpdeskSettings) == connected and cli("sync").code == 0
    assert cli("disconnect").code == 0 and "Nothing is connected" in cli("sync").err
    assert list(stored(workspace).values()) == [("open", ["Where is my tent?"])]
