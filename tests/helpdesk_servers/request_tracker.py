"""Runs Debian's Request Tracker 5 on loopback, with its own SQLite database and a file for its mail."""

import os
import socket
import subprocess
import time
from email import message_from_string, policy
from pathlib import Path

import requests

HOME = Path("/usr/share/request-tracker5")
SERVER, SETUP = HOME / "libexec/rt-server", Path("/usr/sbin/rt-setup-database-5")

_CONFIG = """
Set($rtname, 'shop'); Set($Organization, 'shop.example'); Set($Timezone, 'America/New_York');
Set($WebDomain, '127.0.0.1'); Set($WebPort, PORT); Set($WebPath, '');
Set($DatabaseType, 'SQLite'); Set($DatabaseName, 'FOLDER/rt.db');
Set($LogToSyslog, undef); Set($LogToSTDERR, 'error'); Set($BcryptCost, 4);
Set($CorrespondAddress, 'help@shop.example'); Set($CommentAddress, 'notes@shop.example');
Set($MailCommand, sub { open my $file, '>>', 'FOLDER/mail'; print $file $_[0]->as_string, "\\0"; 1 });
Set(%GnuPG, Enable => 0); Set(%SMIME, Enable => 0);
$RT::MasonDataDir = 'FOLDER/mason'; $RT::MasonSessionDir = 'FOLDER'; $RT::VarPath = 'FOLDER';
1;
"""
# Sam has an ordinary agent's rights. Ann is a customer, with a token so that she can write.
_PEOPLE = r"""
use RT -init;
my %rights = (
    sam => [qw(SeeQueue ShowTicket ShowTicketComments ReplyToTicket CommentOnTicket
               SeeClass ShowArticle SeeCustomField)],
    ann => [qw(SeeQueue CreateTicket ShowTicket ReplyToTicket)],
);
for (['root'], ['sam', 'Sam Reed', 'sam@shop.example', 1], ['ann', 'Ann Lee', 'ann@example.com', 0]) {
    my ($name, $real, $address, $staff) = @$_;
    my $user = RT::User->new(RT->SystemUser);
    $real ? $user->Create(Name => $name, RealName => $real, EmailAddress => $address, Privileged => $staff)
          : $user->Load($name);
    $user->PrincipalObj->GrantRight(Right => $_, Object => RT->System) for @{$rights{$name}};
    my @made = RT::AuthToken->new(RT->SystemUser)->Create(Owner => $user->id, Description => 'tests');
    print "$name $made[2]\n";
}
"""


class RequestTracker:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self._mail = f"http://127.0.0.1:{port}", folder / "mail"
        (folder / "empty").mkdir()
        (folder / "site.pm").write_text(
            _CONFIG.replace("PORT", str(port)).replace("FOLDER", str(folder)), "utf-8"
        )
        site = {"RT_SITE_CONFIG": str(folder / "site.pm"), "RT_SITE_CONFIG_DIR": str(folder / "empty")}
        options = {"env": os.environ | site, "stdin": subprocess.DEVNULL, "cwd": folder}
        subprocess.run(
            [SETUP, "--action", "init", "--dba-password", ""], check=True, capture_output=True, **options
        )
        people = subprocess.check_output(["perl", f"-I{HOME}/lib", "-e", _PEOPLE], text=True, **options)
        self.tokens = dict(line.split() for line in people.splitlines())
        command = [SERVER, "--server", "Standalone", "--listen", f"127.0.0.1:{port}"]
        self._process = subprocess.Popen(command, **options)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    return
            time.sleep(0.05)
        raise RuntimeError("Request Tracker did not start")

    def close(self):
        self._process.kill()
        self._process.wait()

    def call(self, who, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[who]}"}
        answer = requests.request(
            method, f"{self.url}/REST/2.0/{path}", json=body or None, headers=headers, timeout=30
        )
        answer.raise_for_status()
        return answer.json()

    def open_ticket(self, subject, text):
        ticket = {"Queue": "General", "Subject": subject, "Requestor": "ann@example.com"}
        return self.call("ann", "POST", "ticket", **ticket, Content=text, ContentType="text/plain")["id"]

    def write(self, who, ticket, text, action="correspond", **more):
        self.call(who, "POST", f"ticket/{ticket}/{action}", Content=text, ContentType="text/plain", **more)

    def mail_to(self, address):
        sent = [
            message_from_string(text, policy=policy.default)
            for text in self._mail.read_text("utf-8").split("\0")
        ]
        return [mail for mail in sent if address in f"{mail['To']} {mail['Cc']} {mail['Bcc']}"]
