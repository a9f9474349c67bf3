"""Guesses what a table's columns hold, from their headers and their first values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from suggest_app.importers.cell_values import kind_of, plain, role_of, words_of
from suggest_app.importers.dates import clock_of, parse_date
from suggest_app.importers.visibility import Mark, kind_by, mark_named, names_a_note, says_public

Mapping = dict[str, int]  # a field's name, and the number of its column


class Field(NamedTuple):
    """Something that a column can hold, with its name in the window and its usual headers."""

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
        "supportresponse replytext answertext responsetext ourreply completion output answers "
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
        "messagedate receivedat received sent date time datum fecha "
        "sentdate datesent receiveddate commentdate senton data tarih",
    ),
    "time": Field("Time of day", ""),  # found by its values, as "Time" may also hold whole dates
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
_NOT_FOR_CUSTOMERS = re.compile("(not|non|un|in)(publi|visib)|agent|staff|team|intern|priva")
_ABOUT_CUSTOMER = re.compile("(customer|client|account)(type|kind|segment|group)|segment")  # may be "private"
_TIME = re.compile(r"\b(time( of day)?|hour|(uhr)?zeit|heure|h?ora|tijd|godzina|czas|saat)\b")
_DATE = re.compile(r"\b(date|day|datum|fecha|data|tarih)\b")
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
    """Map the usual headers, and then others by the values under them."""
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
    return mapping | _date_and_time(layout, mapping)


def further_marks(layout: TableLayout) -> dict[int, Mark]:
    """Return the columns beyond the mapping that also mark notes, since a table may have several.

    A column that the user took out of the guessed mapping is not among them.
    """
    guess, has_pairs = guess_mapping(layout), "reply" in layout.mapping
    marks = {}
    for column, title in enumerate(layout.header):
        values, mark = layout.values(column), mark_named(title)
        if column == layout.mapping.get("type") and any(
            plain(value).startswith("public") for value in values
        ):
            # Where some rows are called public, the others are not known to be.
            marks[column] = Mark("direction")
        elif column in layout.mapping.values() or column in guess.values():
            if mark == Mark("direction") and column == layout.mapping.get("role"):
                marks[column] = mark
        elif mark and mark.may_be_prose:
            if sum(kind_by(mark.sense, value) == "unknown" for value in values) <= len(values) / 2:
                marks[column] = mark
        elif mark and not (has_pairs and _is_about_the_ticket(title)):
            marks[column] = mark
        elif not has_pairs and any(" " in words_of(value) and names_a_note(value) for value in values):
            marks[column] = Mark("label")  # "Internal note" means the same under any header
    return marks


def _is_about_the_ticket(title: str) -> bool:
    return mark_named(title) == Mark("label") and not re.search("reply|comment|stat", plain(title))


def _date_and_time(layout: TableLayout, mapping: Mapping) -> Mapping:
    """Find a date and a time of day in two columns. Their headers are alike, as "Handle time" is not."""
    titles, taken = list(map(words_of, layout.header)), set(mapping.values()) - {mapping.get("date")}
    free = [column for column in range(len(titles)) if column not in taken and layout.values(column)]
    times = [one for one in free if _TIME.search(titles[one]) and _mostly(clock_of, layout.values(one))]
    is_dated = "date" in mapping and mapping["date"] not in times
    dates = [mapping["date"]] if is_dated else [one for one in free if _DATE.search(titles[one])]
    for date, time in product(dates[:10], times[:10]):
        stem = set(_TIME.sub("", titles[time]).split()) - {"utc", "gmt", "local", "at"}
        if date != time and stem <= set(titles[date].split()) and _mostly(parse_date, layout.values(date)):
            return {"date": date, "time": time}
    return {}


def _mostly(read: Callable[[str], object], values: list[str]) -> bool:
    return sum(bool(read(value)) for value in values) > len(values) / 2


def _are_roles(values: list[str]) -> bool:
    return set(map(role_of, values)) == {"user", "assistant"}


def _visibility_field(title: str, values: list[str], has_pairs: bool) -> str | None:
    """Return the field for a column that marks notes. Beside pairs, an empty one is for remarks."""
    if _PRIVATE.search(title) and all(kind_by("private", value) != "unknown" for value in values):
        return "private" if values or not has_pairs else None
    is_understood = bool(values) and all(kind_by("public", value) != "unknown" for value in values)
    if is_understood and _PUBLIC.search(title) and not _NOT_FOR_CUSTOMERS.search(title):
        return "public"
    in_words = any(map(names_a_note, values)) and all(names_a_note(one) or says_public(one) for one in values)
    names_notes = _TYPE.search(title) and "note" in map(kind_of, values)
    return (
        "type" if (in_words or names_notes) and not (has_pairs or _ABOUT_CUSTOMER.fullmatch(title)) else None
    )


def _numbers_messages(layout: TableLayout, mapping: Mapping) -> bool:
    """Tell whether an "id" column numbers the messages: no question then shares an id with an answer."""
    sides = next((mapping[name] for name in ("role", "inbound", "outbound") if name in mapping), None)
    if sides is None or "reply" in mapping or "conversation" not in mapping:
        return False
    title, ids = plain(layout.header[mapping["conversation"]]), layout.values(mapping["conversation"])
    return title == "id" and len(set(ids)) == len(ids) and len(set(layout.values(sides))) > 1
