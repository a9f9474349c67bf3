"""Reads Kaggle's "Customer Support on Twitter", rebuilding threads from reply links in any row order.

The rows wait on disk while their links, as numbers in arrays, are followed in memory. They are then read
back in a few sweeps, without a jump on the disk for each.
"""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from html import unescape
from itertools import chain, islice, pairwise
from operator import attrgetter, itemgetter
from unicodedata import normalize

import numpy as np

from suggest_app.importers.cell_values import flag_of, id_of, is_rounded, plain
from suggest_app.importers.csv_files import READING_SHARE
from suggest_app.importers.dates import day_comes_first, parse_date
from suggest_app.importers.files import REPORT_EVERY, Unreadable
from suggest_app.importers.sheets import Sheet
from suggest_app.importers.spool import Spool, Value
from suggest_app.importers.threads import NOBODY, Person, Post, Skip, Thread

COLUMNS = "tweet_id", "in_response_to_tweet_id", "author_id", "inbound", "created_at", "text"

Tweet = tuple[str, str, str, str, str, str]  # in the order of COLUMNS

_NONE = -1  # no id and no hash
_SENT_AT = attrgetter("sent_at")
_MONTHS = {
    name: f"-{number:02}-"
    for number, name in enumerate(
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"], 1
    )
}

_SWEEPS = 8  # so that an eighth of the values is in memory at a time
_FEWEST = 50_000
_BLOCK = 262_144  # bytes


def read(sheet: Sheet, day_first: bool | None) -> Iterator[Thread | Skip]:
    with Spool[Tweet](is_plain=True) as spool:
        links = _spool_tweets(sheet, spool)
        if not spool:
            return
        order, sizes = _conversations(*links)
        del links
        if len(order) < len(spool):
            yield Skip("repeated rows", len(spool) - len(order))
        if day_first is None:  # for a file that a spreadsheet has saved again
            sample = spool.take(range(0, len(spool), len(spool) // 500 + 1))
            day_first = any(day_comes_first(tweet[4]) for tweet in sample)
        tweets, origin = reordered(spool, order), str(sheet.file.path) + sheet.place
        for count, size in enumerate(sizes):
            if not count % REPORT_EVERY:
                sheet.file.report(READING_SHARE + (1 - READING_SHARE) * count / len(sizes))
            yield _thread(list(islice(tweets, size)), day_first, origin)


def _spool_tweets(sheet: Sheet, spool: Spool[Tweet]) -> list[np.ndarray]:
    """Returns a key for each tweet's id, its parent's, and its author's if that is a customer."""
    ids, parents, customers = links = array("q"), array("q"), array("q")
    for some in _tweets(sheet):
        spool.add(*some)
        ids += _keys([tweet[0] for tweet in some])
        parents += _keys([tweet[1] for tweet in some])
        customers.fromlist([hash(tweet[2]) if tweet[3] == "True" else _NONE for tweet in some])
    return [np.asarray(keys) for keys in links]


def _keys(ids: list[str]) -> array:
    """Turn ids into integers that keep their order, so that the database's indexes fill in order."""
    try:
        return array("q", [int(id) if id else _NONE for id in ids])
    except (ValueError, OverflowError):
        return array("q", [hash(id) if len(ids) == 1 else _keys([id])[0] for id in ids])


def _tweets(sheet: Sheet) -> Iterator[list[Tweet]]:
    """Yield the tweets a few hundred at a time, since they are mostly clean and can be checked together."""
    if missing := [title for title in COLUMNS if not sheet.columns(plain(title))]:
        raise Unreadable(f"a file of tweets needs the column {missing[0]}")
    pick = itemgetter(*(sheet.columns(plain(title))[0] for title in COLUMNS))
    while rows := list(islice(sheet.rows, 300)):
        tweets = [pick(cells) for _, cells in rows]
        ids, parents, _, flags, *_ = zip(*tweets, strict=True)
        if all(ids) and "".join(ids + parents).isdigit() and {"True", "False"}.issuperset(flags):
            yield tweets
        else:
            yield [tweet for number, cells in rows if (tweet := _mended(sheet, number, pick(cells)))]


def _mended(sheet: Sheet, number: int, tweet: Tweet) -> Tweet | None:
    id, parent, author, flag, date, text = tweet
    if not (id := id_of(id)) or is_rounded(id):
        sheet.fail(number, "tweet_id is missing, or a spreadsheet has rounded it")
    elif (inbound := flag_of(flag)) is None:
        sheet.fail(number, "inbound is neither True nor False")
    else:
        return id, id_of(parent), id_of(author), str(inbound), date, text
    return None


def _conversations(
    ids: np.ndarray, parents: np.ndarray, customers: np.ndarray
) -> tuple[np.ndarray, memoryview]:
    """Return the rows by conversation, with each reply below its parent, and each conversation's size.

    Several customers may write under one tweet. Each has a conversation of their own.
    """
    rows = np.arange(len(ids), dtype=np.int32)
    above, distinct = _parent_rows(ids, parents)
    root, depth = _climb(above)
    # Replies to the same absent tweet belong together. Trees are numbered in the order of their ids.
    tree = np.unique(np.where(parents == _NONE, ids, parents)[root], return_inverse=True)[1].astype(np.int32)
    customer = customers[_climb(np.where(customers == _NONE, above, rows))[0]]
    customer = np.where(customer == _NONE, _only_customer(tree, customer), customer)
    order = np.lexsort((depth, customer, tree))
    order = order[distinct[order]]
    starts = np.flatnonzero((np.diff(tree[order]) != 0) | (np.diff(customer[order]) != 0)) + 1
    return order, np.diff(starts, prepend=0, append=len(order)).data


def _parent_rows(ids: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's parent, or else the row itself, and which rows do not repeat another's id."""
    by_id, by_parent = np.argsort(ids), np.argsort(parents)  # a search in order keeps to the CPU's cache
    sorted_ids, found, distinct = ids[by_id], np.empty(len(ids), np.int32), np.ones(len(ids), bool)
    found[by_parent] = by_id[np.searchsorted(sorted_ids, parents[by_parent]).clip(max=len(ids) - 1)]
    distinct[by_id[1:]] = sorted_ids[1:] != sorted_ids[:-1]
    return np.where(ids[found] == parents, found, np.arange(len(ids), dtype=np.int32)), distinct


def _climb(above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's topmost ancestor and its distance. Each step doubles the reach, so loops end too."""
    depth = (above != np.arange(len(above))).astype(np.int64)
    for _ in range(len(above).bit_length()):
        higher = above[above]
        if np.array_equal(higher, above):
            break
        depth, above = depth + depth[above], higher
    return above, depth


def _only_customer(tree: np.ndarray, customer: np.ndarray) -> np.ndarray:
    """Return for each row the customer of its tree, when there is just one."""
    known = customer != _NONE
    only = np.full(len(tree), _NONE)
    only[tree[known]] = customer[known]
    only[tree[known & (only[tree] != customer)]] = _NONE
    return only[tree]


def _thread(tweets: list[Tweet], day_first: bool, origin: str) -> Thread:
    customer, posts = NOBODY, []
    for id, _, author, inbound, date, text in tweets:
        try:  # "Tue Oct 31 22:10:47 +0000 2017", fifty times faster than the general parser
            at: datetime | None = datetime.fromisoformat(f"{date[26:]}{_MONTHS[date[4:7]]}{date[8:25]}")
        except (KeyError, ValueError):
            at = parse_date(date, day_first)
        text = normalize("NFC", unescape(text) if "&" in text else text).replace("\xa0", " ")
        if inbound == "True":
            customer = Person("", "", author) if customer is NOBODY else customer
            posts.append(Post("user", text, id, at, customer))
        else:
            posts.append(Post("assistant", text, id, at, _brand(author)))
    if len(posts) > 2:
        with suppress(TypeError):  # without all their dates, branches stay in order of depth
            posts = sorted(posts, key=_SENT_AT)
    # The id of the tweet above the first links this thread to what another file holds of it.
    return Thread("twitter", tweets[0][1] or tweets[0][0], posts, "", customer, False, origin)


@lru_cache(maxsize=1024)
def _brand(handle: str) -> Person:
    return Person(id=handle)


def reordered(spool: Spool[Value], order: np.ndarray) -> Iterator[Value]:
    step = max(len(order) // _SWEEPS + 1, _FEWEST)
    parts = (_sweep(spool, order[start : start + step]) for start in range(0, len(order), step))
    return map(spool.unpack, chain.from_iterable(parts))


def _sweep(spool: Spool[Value], numbers: np.ndarray) -> list[bytes]:
    """Reads these values in the order of the file, a block at a time, and puts each in its place."""
    places, offsets = np.argsort(numbers, kind="stable"), np.asarray(spool.offsets)
    starts, ends = offsets[numbers[places]], offsets[numbers[places] + 1]
    cuts = np.flatnonzero(np.diff(starts // _BLOCK, prepend=-1, append=-1)).tolist()
    packed = np.empty(len(numbers), object)
    for first, last in pairwise(cuts):
        low = int(starts[first])
        block = spool.read(low, int(ends[last - 1]))
        spans = zip((starts[first:last] - low).tolist(), (ends[first:last] - low).tolist(), strict=True)
        packed[places[first:last]] = np.fromiter([block[start:end] for start, end in spans], object)
    return packed.tolist()
