"""Helpdesks only name their attachments."""

import pytest

from store.schema import attachments

LINK, SIZE = "https://files.example/mug.png", 147
EXPORTS = {
    "zendesk": {"id": 5, "requester_id": 1,
        "comments": [{"id": 1, "author_id": 1, "body": "", "public": True,
        "attachments": [{"file_name": "mug.png", "content_url": LINK, "size": SIZE}]}]},
    "freshdesk": {"id": 5, "description_text": "See",
        "attachments": [{"name": "mug.png", "attachment_url": LINK, "file_size": SIZE}]},
    "helpscout": {"id": 5, "_embedded": {"threads": [{"id": 1, "type": "customer", "body": "See",
        "_embedded": {"attachments": [{"filename": "mug.png", "size": SIZE,
            "_links": {"web": {"href": LINK}}}]}}]}},
    "intercom": {"id": 5, "conversation_parts": {},
        "source": {"body": None, "author": {"type": "user"},
        "attachments": [{"name": "mug.png", "url": LINK, "filesize": SIZE}]}},
    "freshdesk xml": "<helpdesk-tickets><helpdesk-ticket><id>5</id><description>Hi</description><attachments>"
        f"<attachment><content-file-name>mug.png</content-file-name><attachment_url>{LINK}</attachment_url>"
        f"<content-file-size>{SIZE}</content-file-size></attachment></attachments></helpdesk-ticket>"
        "</helpdesk-tickets>",
}  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_the_name_and_link_are_kept_also_from_a_message_without_text(desk, name):
    assert desk.load("export", EXPORTS[name], "tickets").added == 1
    assert desk.load("export", as_="tickets").added == 0
    [file] = desk.rows(attachments)
    assert (file.name, file.link, file.size, file.digest) == ("mug.png", LINK, SIZE, None)


def test_jiras_file_goes_with_the_comment_that_names_it(desk):
    at = "27/Jan/22 7:20 AM"
    row = f"Mug,A-1,{at},Broken,{at};qm:1;See !mug.png!,{at};qm:1;mug.png;{LINK}"
    desk.load("a.csv", f"Summary,Issue key,Created,Description,Comment,Attachment\n{row}\n", "tickets")
    [file] = desk.rows(attachments)
    assert (file.name, file.link, file.message_id) == ("mug.png", LINK, desk.messages[1].id)
