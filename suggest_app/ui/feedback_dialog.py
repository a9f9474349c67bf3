"""Shows an agent the corrections and rejections of their replies, with the reasons."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QWidget

from store.reviews import Row
from suggest_app.formatting import day
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.diff_view import fitted_difference
from suggest_app.ui.review_detail import decision_on, tag_of
from suggest_app.ui.row_list import RowList, Summary, show_one_of
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import EmptyState, button, column, frame, label, row
from suggest_app.workflows import review
from suggest_app.workflows.review import ReplyContext

_NONE = "No feedback", "When a supervisor corrects or rejects one of your replies, you see it here, with why."


class FeedbackDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Feedback on your replies")
        self._shell, self._body, panes = shell, QStackedWidget(), QWidget()
        self.replies: RowList[Row] = RowList("Your replies", _summarise)
        self.decision, self.difference = label(kind="strong", wrap=True), fitted_difference(tallest=200)
        self.conversation, self.empty = ConversationView(), EmptyState("done", *_NONE)
        detail = column((self.conversation, 1), frame(column(self.decision, self.difference, margin=14)))
        panes.setLayout(row((frame(column(self.replies, margin=(0, 3, 0, 3))), 2), (detail, 3), gap=16))
        self._body.addWidget(self.empty)
        self._body.addWidget(panes)
        title = row(label(self.windowTitle(), "title"), None, button("Close", self.accept))
        self.setLayout(column(title, (self._body, 1), gap=12, margin=20))
        self.resize(940, 580)
        self.replies.moved.connect(self._open)
        shell.tasks.database(self, partial(review.feedback, shell.workspace), self._list)

    def _list(self, found: list[Row]) -> None:
        self.replies.fill(found)
        show_one_of(self, self._body, self.replies if found else self.empty)
        self.setFocus()

    def _open(self) -> None:
        if reply := self.replies.current:
            self.decision.setText(decision_on(reply))
            self.difference.compare(reply.text, reply.correction or reply.text)
            work = partial(review.reply_context, self._shell.workspace, reply)
            self._shell.tasks.read(self, work, self._display, key="reply")

    def _display(self, seen: ReplyContext) -> None:
        self.conversation.display(Bubble(each.role, each.text) for each in seen.messages)


def _summarise(reply: Row) -> Summary:
    return Summary(*tag_of(reply), reply.reason, reply.correction or reply.text, day(reply.created_at))
