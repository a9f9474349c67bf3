"""Declares each action's label, keys and help once. Menus, buttons and the shortcut sheet read them.

The Desk page's cursor lives in the editor, so none of its keys may type a character on any layout:

- Option types characters on a Mac, so Alt becomes Option with Command there.
- Ctrl with Alt is AltGr on Windows, and is never used.
- Alt with the keypad is a Windows Alt code, which `KeypadGuard` lets through.
- Shift goes only with letters, because digits and punctuation need it on layouts such as AZERTY.
"""

import sys
from collections.abc import Callable, Mapping
from enum import Enum
from typing import TypeVar, cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

# With Option and Command, H, M and W hide, minimise and close windows on a Mac.
_MAC_STAND_INS = {"Alt+H": "Alt+E", "Alt+M": "Alt+T", "Alt+W": "Alt+K"}


def keys_on(platform: str, keys: str) -> str:
    """Return the keys that stand for `keys` on a platform. Qt calls a Mac's Command key Ctrl."""
    return _MAC_STAND_INS.get(keys, keys).replace("Alt+", "Ctrl+Alt+") if platform == "darwin" else keys


class Action(Enum):
    """A page subclasses this with one line an action: label, keys ("" for none), help."""

    def __init__(self, label: str, keys: str, help: str) -> None:
        self.label, self.keys, self.help = label, keys_on(sys.platform, keys), help

    @property
    def shortcuts(self) -> list[QKeySequence]:
        # Qt calls the main Enter key Return, and the keypad's Enter. Many layouts have + where others have =.
        spellings = dict.fromkeys(
            [self.keys.replace("Enter", "Return"), self.keys, self.keys.replace("=", "+")]
        )
        return [QKeySequence(keys) for keys in spellings if keys]

    @property
    def native_keys(self) -> str:
        """Give the keys as this system writes them."""
        return QKeySequence(self.keys).toString(QKeySequence.SequenceFormat.NativeText)

    @property
    def submenu(self) -> str:
        return ""

    @property
    def hint(self) -> str:
        return f"{self.help} ({self.native_keys})" if self.keys else self.help


class WindowAction(Action):
    IMPORT = "Import…", "Ctrl+O", "Bring in past conversations or open tickets"
    EXPORT = "Export…", "Ctrl+E", "Write approved replies to a file"
    DEMO = "Open the demo", "", "Try Suggest on a made-up shop"
    LEAVE_DEMO = "Leave the demo", "", "Go back to your own workspace"
    BACK_UP = "Back up…", "", "Write the whole workspace to one file"
    RESTORE = "Restore…", "", "Replace the workspace's data by a backup"
    ERASE = "Erase a customer…", "", "Remove all of a customer's data for good"
    CHECK_MAIL = "Check for new tickets", "F5", "Look in the helpdesk, the mailbox and the watched folder now"
    OUTBOX = "Outbox…", "", "See replies that are waiting or were not sent"
    MAIL = "Mail settings…", "", "Connect a mailbox or a watched folder"
    FEEDBACK = "Feedback on your replies…", "", "See what supervisors corrected or rejected, and why"
    HELPDESK = "Connect a helpdesk…", "", "Work inside Zendesk, Freshdesk, Zammad, Chatwoot or RT"
    COMPACT = "Compact window", "Ctrl+0", "Show only the cards and the editor, or everything again"
    ON_TOP = "Keep compact window on top", "", "Keep the compact window above other programs"
    ZOOM_IN = "Larger text", "Ctrl+=", "Make the conversation, the draft and the cards larger"
    ZOOM_OUT = "Smaller text", "Ctrl+-", "Make the conversation, the draft and the cards smaller"
    ZOOM_RESET = "Usual text size", "", "Go back to the usual size of text"
    NOTIFY = "Notify of new tickets", "", "Show a desktop notification while the window is behind others"
    PROFILE = "Name and signature…", "Ctrl+,", "Change your name and signature"
    QUIT = "Quit", "Ctrl+Q", "Close the window; drafts are kept"
    DESK = "Desk", "Ctrl+1", "Answer tickets"
    REVIEW = "Review", "Ctrl+2", "Approve, correct or reject logged replies"
    LIBRARY = "Library", "Ctrl+3", "Search and edit replies and macros"
    INSIGHTS = "Insights", "Ctrl+4", "See how suggestions are used"
    MODELS = "Models", "Ctrl+5", "Train, compare and activate models"
    PEOPLE = "People", "Ctrl+6", "Add and remove people, and set the team's signature"
    SHORTCUTS = "Keyboard shortcuts", "F1", "List every shortcut"


Table = TypeVar("Table", bound=Action)


def bind(page: QWidget, handlers: Mapping[Table, Callable[[], object]]) -> dict[Table, QAction]:
    """Give a page its actions. They fill its menu, and their keys work while it is shown."""
    return {action: _bind(page, action, handler) for action, handler in handlers.items()}


def _bind(page: QWidget, action: Action, handler: Callable[[], object]) -> QAction:
    bound = QAction(action.label, page)
    bound.setData(action.submenu)
    bound.setShortcuts(action.shortcuts)
    bound.setToolTip(action.hint)
    bound.triggered.connect(lambda: handler())
    page.addAction(bound)
    return bound


class KeypadGuard(QObject):
    """Keeps Alt with the keypad from firing shortcuts. Qt would take Alt+0163 (£) for four of them."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        alt_code = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.KeypadModifier
        if event.type() == QEvent.Type.ShortcutOverride and cast(QKeyEvent, event).modifiers() == alt_code:
            event.accept()
            return True
        return False


class DeskAction(Action):
    PICK_1 = "Use suggestion 1", "Alt+1", "Replace the draft with the first suggestion"
    PICK_2 = "Use suggestion 2", "Alt+2", "Replace the draft with the second suggestion"
    PICK_3 = "Use suggestion 3", "Alt+3", "Replace the draft with the third suggestion"
    INSERT_1 = "Insert suggestion 1", "Alt+4", "Insert the first suggestion at the cursor"
    INSERT_2 = "Insert suggestion 2", "Alt+5", "Insert the second suggestion at the cursor"
    INSERT_3 = "Insert suggestion 3", "Alt+6", "Insert the third suggestion at the cursor"
    MORE = "Three more", "Alt+M", "Ask for three other suggestions"
    FLAG = "Flag a bad suggestion", "Alt+F", "Report a suggestion to the supervisor and replace it"
    SOURCES = "Show past questions", "Alt+Q", "Show the question that each library reply answered"
    STEER = "Say what the reply should do", "Alt+Y", "Type shorthand, and get whole replies that say it"
    UNSTEER = "Clear the shorthand", "Alt+Shift+Y", "Go back to the usual suggestions"
    REQUEST = "Next request", "Alt+J", "Go to the next request in the first suggestion"
    ANSWER = "Next answer", "Alt+Right", "Show another answer to that request"
    ANSWER_BACK = "Previous answer", "Alt+Left", "Show the previous answer to that request"
    ARTICLE_1 = "Article 1", "Alt+7", "Show the first article's passage, and then all of it"
    ARTICLE_2 = "Article 2", "Alt+8", "Show the second article's passage, and then all of it"
    ARTICLE_3 = "Article 3", "Alt+9", "Show the third article's passage, and then all of it"
    LINK = "Insert the link", "Alt+L", "Insert the article's link at the cursor"
    PASSAGE = "Insert the passage", "Alt+P", "Insert the article's passage at the cursor"
    SIMILAR = "Next past paragraph", "Alt+O", "Go through the paragraphs of similar tickets"
    BORROW = "Take the paragraph", "Alt+I", "Insert that paragraph, marked for checking"
    TONE_DOWN = "More apologetic", "Alt+,", "Move the tone towards apology"
    TONE_UP = "More cheerful", "Alt+.", "Move the tone towards cheer"
    TONE_AUTO = "Automatic tone", "Alt+0", "Use the tone that your team would use"
    REWRITE = "Rewrite at this tone", "Alt+R", "Show the draft at the slider's tone, saying the same"
    READ_ON = "Page down", "Alt+PgDown", "Read on in the conversation"
    READ_BACK = "Page up", "Alt+PgUp", "Read back in the conversation"
    PICTURES = "Pictures", "Alt+B", "Show the conversation's pictures larger"
    ADDRESS = "Recipients and subject", "Ctrl+L", "Change To, Cc, Bcc and the subject of a mail"
    ATTACH = "Attach files…", "Alt+U", "Attach files to the reply or the note"
    SEND = "Send", "Ctrl+Enter", "Send the reply and open the next ticket, or add the note"
    SEND_AND_CLOSE = "Send and close", "Ctrl+Shift+Enter", "Send the reply and close the ticket"
    UNDO = "Undo", "Alt+Z", "Take back a send within five seconds, a close, a snooze or an assignment"
    COPY = "Copy reply", "Ctrl+Shift+C", "Copy the reply with your signature, without logging it"
    NOTE = "Private note", "Alt+N", "Switch between the reply and a private note"
    NEXT = "Skip", "Alt+Down", "Leave this ticket and open the next"
    PREVIOUS = "Previous ticket", "Alt+Up", "Open the ticket above"
    SNOOZE = "Snooze…", "Alt+S", "Hide this ticket until later"
    CLOSE = "Close or reopen", "Alt+W", "Close this ticket or the selected ones, or reopen it"
    MINE = "Assign to me", "Alt+A", "Take this ticket, or give it back"
    ASSIGN = "Assign to…", "Alt+C", "Assign this ticket, or the selected ones, to a colleague"
    SELECT = "Select this ticket", "Alt+X", "Select this ticket to close or assign several, and go on"
    SELECT_NONE = "Select none", "Alt+Shift+X", "Clear the selection of tickets"
    TAKE_OVER = "Take over", "Alt+Shift+A", "Take this ticket from the colleague who is working on it"
    EARLIER = "Earlier tickets", "Alt+H", "Read this customer's other tickets"
    OPEN_THERE = "Open in the helpdesk", "Alt+G", "Show this ticket in the helpdesk's own page"
    DELETE = "Delete pasted ticket…", "", "Delete a ticket that was pasted, with its replies"
    VIEW = "Next view", "Alt+V", "Go through Open, Mine, Waiting and Done"
    SEARCH = "Search", "Ctrl+F", "Search all tickets"
    PASTE = "New ticket from clipboard", "Ctrl+N", "Make a ticket of the text that you copied"

    @property
    def submenu(self) -> str:
        """Name the submenu that holds the action. One column would not fit a small screen."""
        return next((name for name, actions in _SUBMENUS.items() if self in actions), "")


class EditorAction(Action):
    """Keys that the editor handles itself."""

    COMPLETE = "Take the grey completion", "Tab", "Take all of the grey text"
    COMPLETE_WORD = "Take one grey word", "Ctrl+Right", "Take the next word of the grey text"
    DISMISS = "Dismiss the grey text", "Esc", "Hide the completion or the list of results"
    NEXT_SLOT = "Next slot", "F2", "Select the next slot that needs filling"
    SNIPPETS = "Search ready-made text", "/", "Search macros, reusable replies and articles"
    BOLD = "Bold", "Ctrl+B", "Make the selection or the word bold"
    SPELLING = "Correct spelling", "F7", "Offer corrections for the next misspelt word"


class RewriteAction(Action):
    """Keys for a rewrite while it is shown."""

    TAKE = "Take the rewrite", "Enter", "Put the rewrite in place of the draft"
    REFUSE = "Refuse the rewrite", "Esc", "Keep the draft as it is"


PICKS = DeskAction.PICK_1, DeskAction.PICK_2, DeskAction.PICK_3
INSERTS = DeskAction.INSERT_1, DeskAction.INSERT_2, DeskAction.INSERT_3
ARTICLES = DeskAction.ARTICLE_1, DeskAction.ARTICLE_2, DeskAction.ARTICLE_3
_SUBMENUS = {
    "Suggestions": (*PICKS, *INSERTS, DeskAction.MORE, DeskAction.FLAG, DeskAction.SOURCES),
    "Shorthand": (DeskAction.STEER, DeskAction.UNSTEER),
    "Requests": (DeskAction.REQUEST, DeskAction.ANSWER, DeskAction.ANSWER_BACK),
    "Articles": (*ARTICLES, DeskAction.LINK, DeskAction.PASSAGE),
    "Similar tickets": (DeskAction.SIMILAR, DeskAction.BORROW),
    "Tone": (DeskAction.TONE_DOWN, DeskAction.TONE_UP, DeskAction.TONE_AUTO, DeskAction.REWRITE),
    "Write": (DeskAction.ADDRESS, DeskAction.ATTACH, DeskAction.NOTE, DeskAction.COPY),
    "Read": (DeskAction.READ_ON, DeskAction.READ_BACK, DeskAction.PICTURES, DeskAction.EARLIER),
    "Assign": (DeskAction.MINE, DeskAction.ASSIGN, DeskAction.TAKE_OVER),
    "Select": (DeskAction.SELECT, DeskAction.SELECT_NONE),
    "Go to": (DeskAction.NEXT, DeskAction.PREVIOUS, DeskAction.VIEW, DeskAction.SEARCH),
}


class ReviewAction(Action):
    APPROVE = "Approve", "A", "Approve this reply and those alike"
    REUSE = "Approve for reuse…", "L", "Approve, and put the wording in the library for any customer"
    CORRECT = "Correct…", "C", "Correct the wording, and approve it"
    ONCE = "Fine, do not reuse", "F", "Accept the reply, but learn nothing from it"
    MISPLACED = "Wrong for this ticket", "W", "Fault this one reply; its text stays on offer for others"
    REJECT = "Reject…", "R", "Reject with a reason; the text is never suggested again"
    UNDO = "Undo", "U", "Take back your last decision"
    SET_APART = "Set apart", "S", "Take this reply out of its group, to decide it alone"
    APPROVE_UNCHANGED = "Approve unchanged picks…", "Shift+A", "Approve every suggestion sent word for word"
    NEXT = "Next", "J", "Go to the next group"
    PREVIOUS = "Previous", "K", "Go to the previous group"
    NEXT_ALIKE = "Next in the group", "Right", "Show the next reply of this group"
    PREVIOUS_ALIKE = "Previous in the group", "Left", "Show the previous reply of this group"
    SEARCH = "Search", "Ctrl+F", "Filter by words in the ticket or the reply"


class LibraryAction(Action):
    APPROVE = "Approve for reuse", "A", "Let any customer get the selected one-off replies, word for word"
    EDIT = "Edit…", "E", "Reword this reply or macro"
    RETIRE = "Retire or restore", "R", "Never suggest it again, or bring a retired one back"
    CHANGE_PHRASE = "Change a phrase…", "P", "Replace or bar a phrase in every reply and macro"
    NEW_MACRO = "New macro…", "N", "Write a reply in advance"
    UNDO = "Undo", "U", "Take back your last change"
    SEARCH = "Search", "Ctrl+F", "Find replies and macros by their words"
    NEXT = "Move on", "J", "Go to the next entry, and leave this one as it is"
    PREVIOUS = "Previous", "K", "Go to the previous entry"


class ModelsAction(Action):
    TRAIN = "Train", "T", "Fine-tune the active model on the approved replies"
    ACTIVATE = "Activate", "A", "Suggest with the selected model"
    ROLL_BACK = "Roll back", "R", "Go back to the model that the active one was trained from"
    PINS = "Pinned questions…", "P", "Choose the questions that no new model may answer worse"
    PREVIOUS = "Previous example", "K", "Compare the models on the previous conversation"
    NEXT = "Next example", "J", "Compare the models on the next conversation"
