"""Helpdesks on loopback: a real Request Tracker, and stand-ins for the four that cannot be installed."""

from tests.helpdesk_servers.chatwoot import Chatwoot
from tests.helpdesk_servers.freshdesk import Freshdesk
from tests.helpdesk_servers.zammad import Zammad
from tests.helpdesk_servers.zendesk import Zendesk

STAND_INS = {"zendesk": Zendesk, "freshdesk": Freshdesk, "zammad": Zammad, "chatwoot": Chatwoot}
