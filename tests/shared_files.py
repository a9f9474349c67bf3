"""An attachment and a model, added as importing and training add them."""

from hashlib import sha256
from shutil import copytree

from store import models
from suggest_app.importers import saving
from suggest_app.importers.threads import Attachment, Post, Thread
from suggest_app.workflows import shared_files
from suggest_app.workflows.models import folder_of

ATTACHMENT = bytes(range(256))


def add_attachment(workspace):
    """Returns its digest."""
    post = Post("user", "See the picture.", attachments=(Attachment("parcel.png", "image/png", ATTACHMENT),))
    saving.import_threads(workspace, [Thread("native", "with a picture", [post])], name="pictures")
    return sha256(ATTACHMENT).hexdigest()


def add_model(workspace, model_id="tuned"):
    copytree(folder_of(workspace, "starter"), workspace.models / model_id)
    with workspace.database.write() as connection:
        models.add(connection, [], id=model_id, parent_id="starter", card={"format": 1})
        shared_files.upload_model(connection, workspace, model_id)
        models.activate(connection, model_id)
    return model_id
