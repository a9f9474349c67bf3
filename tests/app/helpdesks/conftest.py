from tests.helpdesk_servers.fixtures import helpdesk, helpdesk_tls, kind, server  # noqa: F401
from tests.mail_servers import secrets  # noqa: F401
