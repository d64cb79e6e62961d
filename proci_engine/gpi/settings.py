"""What a GPI analysis needs beyond its study."""

from pydantic import Field

from proci_engine.data.study import Record, Study
from proci_engine.gpi.contests import Pairing
from proci_engine.gpi.deconfounder import FOLDS, Role, Shape
from proci_engine.gpi.representations.images import IMAGE_MODEL, LARGEST_SIDE, SIDE_STEP, SMALLEST_SIDE
from proci_engine.gpi.representations.texts import MAX_TOKENS, TEXT_MODEL, Pooling

MOST_FOLDS, MOST_TRIALS, TOKEN_RANGE = 10, 200, (16, 8_192)


class Settings(Record):
    role: Role = "confounder"
    pairing: Pairing | None = None  # None unless each row compares two items
    candidates: tuple[str, ...] = ()  # columns left out of the adjustment, against which the residuals are checked
    model: str | None = None  # None: the default for texts or for images
    pooling: Pooling = "both"
    max_tokens: int = Field(default=MAX_TOKENS, ge=TOKEN_RANGE[0], le=TOKEN_RANGE[1])
    prompts: str | None = None  # the column from which the model wrote the texts
    image_size: int | None = Field(default=None, ge=SMALLEST_SIDE, le=LARGEST_SIDE, multiple_of=SIDE_STEP)
    folds: int = Field(default=FOLDS, ge=2, le=MOST_FOLDS)
    trials: int = Field(default=0, ge=0, le=MOST_TRIALS)  # of Optuna
    shape: Shape | None = None  # what the trials chose

    def model_for(self, study: Study) -> str:
        return self.model or (IMAGE_MODEL if study.image else TEXT_MODEL)

    @property
    def columns(self) -> list[str]:
        return [*(self.pairing.columns if self.pairing else ()), *filter(None, [self.prompts]), *self.candidates]
