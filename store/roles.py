"""Defines what agents and supervisors may do. PostgreSQL enforces it; on SQLite everyone may do all.

Supervisors own the tables. Agents read them all, and write only what `AGENTS_MAY` lists and the triggers
let by. Row-level policies would rule out COPY, and skip a row where they should refuse it.
"""

from typing import Literal

from sqlalchemy import Connection

Role = Literal["agent", "supervisor"]

_ADD, _ALL = "INSERT", "INSERT, UPDATE, DELETE"

_OURS = """
SELECT 'TABLE ' || oid::regclass FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v') AND relowner = current_user::regrole
UNION ALL SELECT 'FUNCTION ' || oid::regprocedure FROM pg_proc
    WHERE pronamespace = 'public'::regnamespace AND proowner = current_user::regrole AND proname !~ '_person$'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
""".replace("current_user::regrole", "quote_ident(current_user)::regrole")
_OWNER = "SELECT tableowner FROM pg_tables WHERE schemaname = 'public' AND tablename = 'reviews'"

IS_SUPERVISOR = "has_table_privilege('public.reviews'::regclass, 'INSERT')"
_SIGNED_ROWS = (  # events, table, which rows, and the column that holds the name
    ("INSERT", "messages", "NEW.role <> 'user' AND NEW.import_id IS NULL", "author"),
    ("INSERT", "replies", "true", "agent"),
    ("INSERT", "flags", "true", "agent"),
    ("INSERT", "takeovers", "true", "agent"),
    ("INSERT OR UPDATE", "desks", "true", "agent"),
    ("INSERT OR UPDATE OR DELETE", "drafts", "true", "agent"),
    ("INSERT OR UPDATE OR DELETE", "draft_files", "true", "agent"),
)


# Every table has a line, and a test says so.
AGENTS_MAY = {
    # Answering
    "tickets": "INSERT, UPDATE (status, waiting_since, snoozed_until, assignee, claimed_by, preview,"
    " customer_name, customer_address, is_grave, assessed_to)",
    "drafts": _ALL,
    "draft_files": _ALL,
    "messages": "INSERT, UPDATE (kind)",
    "suggestions": _ADD,
    "replies": _ADD,
    "flags": _ADD,
    "outbox": "INSERT, UPDATE (state)",
    "delivery_events": _ADD,
    # Bringing in tickets
    "imports": "INSERT, UPDATE (counts, finished_at)",
    "earlier_states": _ADD,
    "disclosures": _ADD,
    "repeats": _ADD,
    "fingerprints": _ADD,
    "withdrawn_models": _ADD,  # an import may show that a model learned something private
    "attachments": _ADD,
    "attachment_contents": _ADD,
    "mail_headers": _ADD,
    "column_mappings": _ALL,
    "mailboxes": _ALL,
    "watched_files": _ALL,
    "helpdesks": _ALL,
    "remote_tickets": "INSERT, UPDATE",
    "remote_messages": _ALL,
    # Working together
    "desks": _ALL,
    "leases": _ALL,
    "pulses": "INSERT, UPDATE",
    "takeovers": _ADD,
    "name_owners": _ADD,
    # Supervising
    "backups": "",
    "removals": "",
    "erased_marks": "",
    "reviews": "",
    "library_edits": "",
    "macros": "",
    "articles": "",
    "exports": "",
    "export_examples": "",
    "models": "",
    "model_examples": "",
    "model_files": "",
    "activations": "",
    "team_settings": "",
}


def current(connection: Connection) -> Role:
    if connection.dialect.name == "sqlite":
        return "supervisor"
    return "supervisor" if connection.exec_driver_sql(f"SELECT {IS_SUPERVISOR}").scalar() else "agent"


def team_name(connection: Connection) -> str | None:
    """Give what the names of this database's two roles start with, or None until they exist."""
    owner: str = connection.exec_driver_sql(_OWNER).scalar_one()
    return owner.removesuffix("_supervisor") if owner.endswith("_supervisor") else None


def renew(connection: Connection) -> None:
    """Cover whatever a migration added."""
    if connection.dialect.name == "postgresql" and (team := team_name(connection)):
        grant(connection, team)


def grant(connection: Connection, team: str) -> None:
    install_triggers(connection)
    ours = connection.exec_driver_sql(_OURS).scalars()
    statements = [f"ALTER {each} OWNER TO {team}_supervisor" for each in ours]
    statements += [
        f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM PUBLIC, {team}_agent",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {team}_agent",
        *(f"GRANT {rights} ON {table} TO {team}_agent" for table, rights in AGENTS_MAY.items() if rights),
    ]
    connection.exec_driver_sql(";".join(statements))


_LIMITS = f"""
CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN RAISE insufficient_privilege; END';
CREATE OR REPLACE FUNCTION hold_for_review() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN NEW.needs_review = true; RETURN NEW; END';
CREATE OR REPLACE FUNCTION refuse_unless_new_reply() RETURNS trigger LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp AS 'BEGIN
        PERFORM FROM public.messages WHERE id = NEW.id AND needs_review AND import_id IS NULL;
        IF NOT FOUND OR NEW.review_state <> ''waiting'' THEN RAISE insufficient_privilege; END IF;
        RETURN NEW;
    END';

CREATE OR REPLACE TRIGGER agents_approve_nothing BEFORE INSERT OR UPDATE ON messages FOR EACH ROW
    WHEN (NEW.role <> 'user' AND NOT {IS_SUPERVISOR}) EXECUTE FUNCTION hold_for_review();
CREATE OR REPLACE TRIGGER agents_keep_the_log_and_notes BEFORE UPDATE ON messages FOR EACH ROW
    WHEN ((OLD.import_id IS NULL OR OLD.kind NOT IN ('public', 'unknown')) AND NOT {IS_SUPERVISOR})
    EXECUTE FUNCTION refuse();
CREATE OR REPLACE TRIGGER agents_log_only_new_replies BEFORE INSERT ON replies FOR EACH ROW
    WHEN (NOT {IS_SUPERVISOR}) EXECUTE FUNCTION refuse_unless_new_reply();
CREATE OR REPLACE TRIGGER agents_import_only_tickets BEFORE INSERT ON imports FOR EACH ROW
    WHEN ((NEW.mode <> 'tickets' OR NEW.undone_at IS NOT NULL) AND NOT {IS_SUPERVISOR})
    EXECUTE FUNCTION refuse();
CREATE OR REPLACE TRIGGER digests_are_no_paths BEFORE INSERT ON attachments FOR EACH ROW
    WHEN (NEW.digest ~ '[^0-9a-f]' AND NOT {IS_SUPERVISOR}) EXECUTE FUNCTION refuse();
"""

# A name belongs to the first login that works under it.
_NAMES = f"""
CREATE OR REPLACE FUNCTION take_name(wanted text) RETURNS boolean LANGUAGE sql
    SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO public.name_owners VALUES (wanted, current_user) ON CONFLICT DO NOTHING;
    SELECT login = current_user::text FROM public.name_owners WHERE name = wanted $$;
CREATE OR REPLACE FUNCTION refuse_anothers_name() RETURNS trigger LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp AS $$ BEGIN
        PERFORM FROM unnest(ARRAY[to_jsonb(OLD) ->> TG_ARGV[0], to_jsonb(NEW) ->> TG_ARGV[0]]) used
            WHERE used <> '' AND NOT public.take_name(used);
        IF FOUND THEN RAISE SQLSTATE 'SG001'; END IF;
        RETURN NULL;
    END $$;
CREATE OR REPLACE TRIGGER agents_name_only_themselves BEFORE INSERT ON name_owners FOR EACH ROW
    WHEN (NEW.login <> current_user::text AND NOT {IS_SUPERVISOR}) EXECUTE FUNCTION refuse();
"""
_SIGNED = f"""
CREATE OR REPLACE TRIGGER agents_use_their_own_name AFTER {{}} ON {{}} FOR EACH ROW
    WHEN ({{}} AND NOT {IS_SUPERVISOR}) EXECUTE FUNCTION refuse_anothers_name({{}})"""


def install_triggers(connection: Connection) -> None:
    connection.exec_driver_sql(_LIMITS + _NAMES + ";".join(_SIGNED.format(*rows) for rows in _SIGNED_ROWS))
