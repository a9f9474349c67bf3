"""Teaching the sentence encoder which replies a question gets."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from engine.networks.encoder import Question, SentenceEncoder, by_length, pool
from engine.training.loop import Plan, ReportStep, fit

RIVALS = 1024  # other replies for each batch, which cost little as their vectors are fixed
SCALE = 20  # of the cosines, which alone are too close together for a softmax
LIKENESS_SCALE = 15  # a reply that says the same as the true one is also right


def teach_matching(
    encoder: SentenceEncoder, questions: Sequence[Question], replies: Tensor, plan: Plan, report: ReportStep
) -> None:
    """Train each question to pick its reply [N, D], or one like it, from a crowd of the team's others."""
    device, readings = encoder.device, [encoder.read(question) for question in questions]
    lengths = [len(ids) for ids, _ in readings]
    tokens = min(1536 if device.type == "cpu" else 16384, max(512, sum(lengths) // 60))
    batches = [
        (*encoder.pad([readings[row] for row in rows]), torch.tensor(rows, device=device))
        for rows in by_length(lengths, tokens)
    ]
    replies = replies.to(device)

    def loss(batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        ids, weights, rows = batch
        crowd = replies[torch.cat([rows, torch.randint(len(replies), (RIVALS,), device=device)])]
        scores = pool(encoder.questions, ids, weights) @ encoder.as_answers(crowd).T  # [B, B + RIVALS]
        return F.cross_entropy(
            SCALE * scores.float(), (LIKENESS_SCALE * (replies[rows] @ crowd.T).float()).softmax(1)
        )

    encoder.unfreeze()
    fit(encoder, batches, loss, plan, report)
    encoder.freeze()
