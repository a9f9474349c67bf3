"""Decides who is on the team, for files that do not say so, and gives every post its role.

"Anyone but the customer" would take a copied-in colleague of theirs for an agent, so it takes evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field

from engine.records import Progress
from suggest_app.channels.mail.audience import mark_staff_talk
from suggest_app.channels.mail.customer import identify_customer
from suggest_app.errors import UserError
from suggest_app.importers.job import ImportCounts, Mode
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import Member, Person, Role, Thread

OnProgress = Callable[[Progress], object]  # raises to cancel

_SAYING_WHO = {"native", "twitter"}  # each post has its role, so nothing waits for the list of agents


@dataclass
class Team:
    """The addresses that the user has confirmed as agents."""

    addresses: list[str] = field(default_factory=list)


@dataclass
class AgentCandidate:
    """Someone who answers in other people's threads."""

    person: Person
    messages: int = 0
    threads: int = 0
    answered: set[str] = field(default_factory=set)  # the keys of those who opened them

    @property
    def label(self) -> str:
        name, detail = self.person.name, self.person.email or self.person.id
        return f"{name} ({detail})" if name and detail else name or detail


class Roster:
    def __init__(self, agents: Collection[str]) -> None:
        """Start from these agents, each given by address, name or id, or a whole team as @domain."""
        self.agents = {agent.strip().casefold() for agent in agents} - {""}
        self.candidates: dict[str, AgentCandidate] = {}
        self._members: dict[str, Member] = {}
        self._opened: Counter[str] = Counter()
        self._addressed: Counter[str] = Counter()
        self._note_writers: set[str] = set()
        self._senders_to: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, member: Member) -> None:
        known = self._members.get(member.person.key, member)
        person = known.person if known.person.name or known.person.email else member.person
        self._members[person.key] = Member(person, "assistant" if known.role == "assistant" else member.role)

    def observe(self, thread: Thread) -> None:
        first = next((post for post in thread.posts if post.kind == "public"), thread.posts[0])
        opener = first.author.key
        self.agents.update(
            post.author.key for post in thread.posts if post.role == "assistant" and post.author.key
        )
        self._opened[opener] += 1
        self._note_writers.update(post.author.key for post in thread.posts if post.kind == "note")
        if first.headers and first.kind == "public" and not self.is_agent(first.author):
            for address in first.headers.to:
                self._senders_to[address.casefold()].add(opener)
                self._addressed[address.casefold()] += 1
        answers = [post for post in thread.posts if post.role is None and post.kind == "public"]
        for person, count in Counter(
            post.author for post in answers if post.author.key not in (opener, "")
        ).items():
            candidate = self.candidates.setdefault(person.key, AgentCandidate(person))
            candidate.messages += count
            candidate.threads += 1
            candidate.answered.add(opener)

    def undecided(self) -> list[AgentCandidate]:
        """List the people who answer but whom no list of users places, the busiest first."""
        found = [candidate for key, candidate in self.candidates.items() if key not in self._members]
        return sorted(found, key=lambda candidate: -candidate.messages)

    def guess(self) -> list[AgentCandidate]:
        """Guess the agents: those who write notes, answer several customers, or use the team's mailbox."""
        mailbox = self._mailbox()
        likely = {
            candidate.person.key: candidate
            for candidate in self.undecided()
            if candidate.person.key in self._note_writers
            or mailbox & _names_of(candidate.person)
            or (len(candidate.answered) > 1 and candidate.threads > self._opened[candidate.person.key])
        }
        team = self.agents | likely.keys() | mailbox
        return [
            candidate
            for key, candidate in likely.items()
            if key in mailbox
            or any(not team & _names_of(Person(email=other)) for other in candidate.answered)
        ]

    def choosing(self, agents: Collection[str]) -> "Roster":
        """Copy the roster, with these of the candidates as agents and the others not."""
        chosen = copy(self)
        chosen.agents = (self.agents - self.candidates.keys()) | set(agents)
        return chosen

    def is_agent(self, person: Person) -> bool:
        return not self.agents.isdisjoint(_names_of(person))

    def has_team(self) -> bool:
        return bool(self.agents) or any(member.role == "assistant" for member in self._members.values())

    def settle(self, thread: Thread) -> Thread:
        """Give every post a role, and people the names that a list of users has for them."""
        identify_customer(thread, self.is_agent)
        for post in thread.posts:
            post.role = post.role or self._role_of(post.author)
            post.author = self._named(post.author)
        thread.customer = self._named(thread.customer)
        mark_staff_talk(thread.posts)
        return thread

    def _role_of(self, person: Person) -> Role:
        member = self._members.get(person.key)
        return "assistant" if self.is_agent(person) else member.role if member else "user"

    def _named(self, person: Person) -> Person:
        member = self._members.get(person.key)
        return member.person if member and not (person.name or person.email) else person

    def _mailbox(self) -> set[str]:
        """Find the address that most people write to, and its domain unless the customers share that."""
        if not self._senders_to:
            return set()
        address = max(self._senders_to, key=self._standing)
        senders = self._senders_to[address]
        domain = "@" + address.rpartition("@")[2]
        shared = sum(sender.endswith(domain) for sender in senders) > len(senders) / 10
        return {address} if shared else {address, domain}

    def _standing(self, address: str) -> tuple[int, int, int]:
        """Rank an address by the people who write to it, then its threads, then how few of them it began."""
        return (
            len(self._senders_to[address]),
            self._addressed[address] + self._opened[address],
            -self._opened[address],
        )


def _names_of(person: Person) -> set[str]:
    domain = person.email[person.email.rfind("@") :] if "@" in person.email else ""
    return {name.casefold() for name in (person.id, person.email, person.name, domain) if name}


def with_roles(
    items: Iterable[Thread | Member],
    roster: Roster,
    decide: Callable[[], object] | None = None,
    on_progress: OnProgress = lambda progress: None,
) -> Generator[Thread, None, None]:
    """Yield the threads with a role on every post.

    Threads that leave a role open wait on disk until all are seen and `decide` has named the agents.
    """
    with Spool[Thread]() as waiting:
        for item in items:
            if isinstance(item, Member):
                roster.add(item)
            elif item.source in _SAYING_WHO:
                yield item
            elif all(post.role for post in item.posts):
                yield roster.settle(item)
            else:
                roster.observe(item)
                waiting.add(item)
        if decide:
            decide()
        for number, thread in enumerate(waiting):
            on_progress(Progress("Saving", number / len(waiting)))
            yield roster.settle(thread)


def guess_agents(roster: Roster, mode: Mode, counts: ImportCounts) -> None:
    guessed = [candidate for candidate in roster.guess() if not roster.is_agent(candidate.person)]
    roster.agents.update(candidate.person.key for candidate in guessed)
    others = [candidate for candidate in roster.undecided() if not roster.is_agent(candidate.person)]
    if others and mode == "history" and not roster.has_team():
        raise UserError(
            f"The files do not say who the agents are. Name them with --agent, from: {_few(others)}."
        )
    if guessed:
        counts.notices.append(f"Taken as agents: {_few(guessed)}")
    if others:
        counts.notices.append(f"Taken as customers, though they answer in others' threads: {_few(others)}")


def _few(candidates: Sequence[AgentCandidate]) -> str:
    more = f" and {len(candidates) - 10} more" if len(candidates) > 10 else ""
    return ", ".join(candidate.label for candidate in candidates[:10]) + more
