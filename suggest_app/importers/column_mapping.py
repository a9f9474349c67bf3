"""What a table's columns hold, guessed from their headers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from suggest_app.importers.cell_values import flag_of, is_private, is_public, kind_of, plain, role_of

Mapping = dict[str, int]  # a field's name, and the number of its column


class Field(NamedTuple):
    label: str
    headers: str  # in `plain` form, the likeliest first


FIELDS = {
    "message": Field(
        "Message",
        "question customermessage customerquestion customerquery customertext usermessage userquestion "
        "instruction prompt query inquiry enquiry ticketdescription plainbody bodytext textbody "
        "messagetext messagebody messagecontent commentbody message body text content description "
        "comment request input utterance questions frage nachricht pregunta mensaje pergunta domanda vraag",
    ),
    "reply": Field(
        "Reply",
        "reply answer response agentreply agentresponse agentanswer agentmessage supportreply "
        "supportresponse replytext answertext responsetext ourreply completion output answers resolution "
        "antwort respuesta réponse resposta risposta antwoord",
    ),
    "conversation": Field(
        "Conversation id",
        "ticketid conversationid threadid caseid chatid dialogueid dialogid sessionid convid ticketnumber "
        "ticketno casenumber ticket conversation thread case parentid id",
    ),
    "role": Field(
        "Customer or agent",
        "role authorrole senderrole userrole authortype sendertype usertype speaker direction rolle",
    ),
    "inbound": Field("Is from customer", "inbound incoming isinbound isincoming iscustomer fromcustomer"),
    "outbound": Field("Is from agent", "outbound outgoing isoutbound isagent isstaff fromagent"),
    "author": Field(
        "Author",
        "authorid userid senderid authoremail senderemail fromemail fromaddress author sender from "
        "authorname sendername createdby username user",
    ),
    "date": Field(
        "Date",
        "createdat created sentat timestamp datetime createdtime createddate createdon datecreated "
        "messagedate receivedat received sent date time datum fecha",
    ),
    "public": Field("Is public", "public ispublic published ispublished visibility"),
    "private": Field("Is private", "private isprivate internal isinternal isnote"),
    "type": Field(
        "Reply or note",
        "messagetype commenttype entrytype eventtype activitytype threadtype posttype parttype type kind",
    ),
    "subject": Field("Subject", "subject ticketsubject title betreff asunto objet"),
    "name": Field(
        "Customer's name", "customername requestername contactname fullname name customer requester"
    ),
    "email": Field("Customer's e-mail", "customeremail requesteremail contactemail email emailaddress"),
    "status": Field("Status", "ticketstatus status"),
    "message-id": Field("Message id", "messageid commentid id"),
}
_HEADERS = {name: field.headers.split() for name, field in FIELDS.items()}
_PRIVATE = re.compile("priva|intern|hidden|note")
_PUBLIC = re.compile("publi|visib")
_TYPE = re.compile("typ|kind|channel|source|event|action|activity")


@dataclass
class TableLayout:
    """A table's header, its first rows, and which column holds what."""

    name: str
    header: list[str]
    sample: list[list[str]]
    mapping: Mapping

    @property
    def signature(self) -> str:
        return signature_of(self.header)

    @property
    def has_a_row_a_message(self) -> bool:
        says_who = self.mapping.keys() & {"role", "inbound", "outbound", "author"}
        return bool(says_who) and "reply" not in self.mapping

    def values(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if column < len(row) and row[column].strip()]


def signature_of(header: Sequence[str]) -> str:
    return ",".join(map(plain, header)).rstrip(",")


def match_headers(header: Sequence[str]) -> Mapping:
    unused = {plain(title): column for column, title in reversed(list(enumerate(header)))}
    mapping = {}
    for name, headers in _HEADERS.items():
        if found := next((title for title in headers if title in unused), None):
            mapping[name] = unused.pop(found)
    return mapping


def guess_mapping(layout: TableLayout) -> Mapping:
    """By the usual headers, then by the values under unusual ones."""
    mapping = match_headers(layout.header)
    for column, title in enumerate(layout.header):
        values = layout.values(column)
        is_free = column not in mapping.values()
        if (is_free or column in (mapping.get("type"), mapping.get("author"))) and _are_roles(values):
            role = mapping.get("role", column)
            mapping = {name: used for name, used in mapping.items() if used != column} | {"role": role}
        elif is_free and (name := _visibility_field(plain(title), values, "reply" in mapping)):
            mapping[name] = column if name == "type" else mapping.get(name, column)
    if _numbers_messages(layout, mapping):
        mapping["message-id"] = mapping.pop("conversation")
    return mapping


def _are_roles(values: list[str]) -> bool:
    return set(map(role_of, values)) == {"user", "assistant"}


def _visibility_field(title: str, values: list[str], has_pairs: bool) -> str | None:
    """A column that is empty so far may mark a note further down. Beside pairs, it holds remarks."""
    if _PRIVATE.search(title) and None not in map(is_private, values):
        return "private" if values or not has_pairs else None
    says_public = bool(values) and None not in map(is_public, values)
    if says_public and _PUBLIC.search(title):
        return "public"
    in_words = says_public and set(map(flag_of, values)) == {None}
    names_notes = _TYPE.search(title) and "note" in map(kind_of, values)
    return "type" if (in_words or names_notes) and not has_pairs else None


def _numbers_messages(layout: TableLayout, mapping: Mapping) -> bool:
    """An "id" that no question shares with an answer is no conversation's."""
    sides = next((mapping[name] for name in ("role", "inbound", "outbound") if name in mapping), None)
    if sides is None or "reply" in mapping or "conversation" not in mapping:
        return False
    title, ids = plain(layout.header[mapping["conversation"]]), layout.values(mapping["conversation"])
    return title == "id" and len(set(ids)) == len(ids) and len(set(layout.values(sides))) > 1
