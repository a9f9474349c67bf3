"""How well the classifier labels sentences that it was not fitted to: python -m benchmarks.classifier"""

import numpy as np
import torch

from engine.networks.model_folder import open_encoder
from engine.text.acts import NEEDS_CHECK, Classifier, labelled

FOLDS = 5


def predictions(sentences: tuple[str, ...], acts: np.ndarray) -> np.ndarray:
    """Label each fifth of the sentences with a classifier that was fitted to the rest."""
    vectors = open_encoder(torch.device("cpu")).text_vectors(sentences).numpy()
    found, folds = np.zeros_like(acts), np.arange(len(acts)) % FOLDS
    for fold in range(FOLDS):
        taught, apart = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        classifier = Classifier([sentences[n] for n in taught], acts[taught].tolist(), vectors[taught])
        classifier.adopt(classifier.fit())
        found[apart] = classifier.acts([sentences[n] for n in apart], vectors[apart])
    return found


def main() -> None:
    for side in ("team", "customer"):
        sentences, labels = labelled(side)
        acts = np.array(labels)
        found = predictions(sentences, acts)
        kinds = {str(act.name).lower(): int(act) for act in Classifier(sentences, labels).labels}
        for name, act in (kinds | ({"claim or promise": NEEDS_CHECK} if side == "team" else {})).items():
            true, said = acts & act > 0, found & act > 0
            right = (true & said).sum()
            print(f"{side:9}{name:17}precision {right / said.sum():.2f}  recall {right / true.sum():.2f}")


if __name__ == "__main__":
    main()
