"""Every table. A change here needs a migration, and a test says so."""

from store.schema.channels import (
    delivery_events,
    helpdesks,
    mail_headers,
    mailboxes,
    outbox,
    remote_messages,
    remote_tickets,
    watched_files,
)
from store.schema.columns import metadata
from store.schema.conversations import (
    attachments,
    backups,
    column_mappings,
    disclosures,
    earlier_states,
    erased_marks,
    fingerprints,
    imports,
    messages,
    removals,
    repeats,
    tickets,
    withdrawn_models,
)
from store.schema.learning import (
    activations,
    export_examples,
    exports,
    library_edits,
    model_examples,
    models,
    reviews,
)
from store.schema.replies import articles, draft_files, drafts, flags, macros, replies, suggestions
from store.schema.team import (
    attachment_contents,
    desks,
    leases,
    model_files,
    name_owners,
    pulses,
    takeovers,
    team_settings,
)

__all__ = [
    "activations", "articles", "attachment_contents", "attachments", "backups", "column_mappings",
    "delivery_events", "desks", "disclosures", "draft_files", "drafts", "earlier_states", "erased_marks",
    "export_examples", "exports", "fingerprints", "flags", "helpdesks", "imports", "leases", "library_edits",
    "macros", "mail_headers", "mailboxes", "messages", "metadata", "model_examples", "model_files", "models",
    "name_owners", "outbox", "pulses", "remote_messages", "remote_tickets", "removals", "repeats", "replies",
    "reviews", "suggestions", "takeovers", "team_settings", "tickets", "watched_files", "withdrawn_models",
]  # fmt: skip
