"""The mail channel: reading mail from a mailbox or from files, and replying by SMTP or as a draft."""
