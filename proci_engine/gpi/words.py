"""Words and pairs of words that bear on the outcome. A vector averages a whole text, which blurs each word in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import ndtri

from proci_engine.runtime.device import to_numpy, to_tensor
from proci_engine.stats.ridge import with_intercept

WORD = r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+"  # scripts without spaces go by character
FEWEST_TEXTS, VOCABULARY, MOST_CHOSEN = 10, 10_000, 20
FALSE_ALARMS = 0.02  # the chance of choosing any idle word
ONE_SIDED = 5  # times as common in one arm


@dataclass(frozen=True)
class Words:
    names: list[str]
    present: Any  # a sparse matrix of rows by words

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words | None":
        from sklearn.feature_extraction.text import CountVectorizer  # or every start of the app would wait for it

        counter = CountVectorizer(
            token_pattern=WORD, ngram_range=(1, 2), binary=True, min_df=FEWEST_TEXTS, max_features=VOCABULARY
        )
        try:
            present = counter.fit_transform(texts).tocsc().astype(np.float64)
        except ValueError:  # no word is common enough
            return None
        return cls(counter.get_feature_names_out().tolist(), present)

    def shared_by(self, groups: torch.Tensor) -> "Words":
        """Without those that mark one arm or category, which may be the treatment itself."""
        shared = np.ones(len(self.names), dtype=bool)
        for group in groups.unique():
            inside, outside = (
                np.asarray(self.present[to_numpy(rows)].mean(0))[0] for rows in (groups == group, groups != group)
            )
            shared &= inside < ONE_SIDED * outside
        return self._only(np.flatnonzero(shared).tolist())

    def _only(self, places: list[int]) -> "Words":
        return Words([self.names[place] for place in places], self.present[:, places])

    def clearly_adding(self, y: torch.Tensor, known: torch.Tensor) -> "Words":
        """Chosen one at a time, while one explains more than chance could give the best of them."""
        directions, sizes, _ = np.linalg.svd(to_numpy(with_intercept(known)), full_matrices=False)
        basis, chosen = directions[:, sizes > 1e-8 * sizes[0]], list[int]()
        left = to_numpy(y) - basis @ (basis.T @ to_numpy(y))
        spreads = np.asarray(self.present.sum(0))[0] - np.square(self.present.T @ basis).sum(1)
        while self.names and len(chosen) < MOST_CHOSEN:
            scores = np.abs(self.present.T @ left) / np.sqrt(spreads.clip(min=1))
            if scores.max() <= -ndtri(FALSE_ALARMS / 2 / len(self.names)) * max(left.std(), 1e-9):
                break
            chosen.append(int(scores.argmax()))
            fresh = self.present[:, chosen[-1]].toarray()[:, 0]
            fresh -= basis @ (basis.T @ fresh)
            fresh /= np.linalg.norm(fresh)
            basis, left = np.column_stack([basis, fresh]), left - fresh * (fresh @ left)
            spreads -= np.square(self.present.T @ fresh)
        return self._only(chosen)

    @property
    def columns(self) -> torch.Tensor:
        dense = to_tensor(self.present.toarray())
        return dense - dense.mean(0)
