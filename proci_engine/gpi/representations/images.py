"""Images as the latents of a Stable Diffusion autoencoder."""

import hashlib
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from proci_engine.data.images import opened, pixels
from proci_engine.gpi.representations.vectors import Batches, Vectors, cached_vectors, refuse_too_many, vector_key
from proci_engine.llm.download import model_folder
from proci_engine.llm.loading import resident
from proci_engine.runtime.device import device, quick_precision
from proci_engine.runtime.errors import ModelError
from proci_engine.runtime.progress import Progress
from proci_engine.stats.features import standardise

IMAGE_MODEL = "stabilityai/sd-vae-ft-mse"
SMALLEST_SIDE, USUAL_SIDE, LARGEST_SIDE, SIDE_STEP = 32, 128, 512, 8
BATCH_PIXELS = {"cpu": 2 * 128**2, "cuda": 8 * 512**2}


class Autoencoder:
    def __init__(self, name: str, progress: Progress) -> None:
        folder = model_folder(name, progress)
        progress.report(f"Loading {name}")
        import diffusers  # it takes seconds

        try:
            kind: Any = diffusers.AutoencoderKL
            if kind.load_config(folder).get("_class_name") != kind.__name__:
                raise ValueError("it is another kind of model.")
            network = kind.from_pretrained(folder, torch_dtype=quick_precision(), use_safetensors=True)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"'{name}' could not be loaded: {str(error).splitlines()[0]} "
                f"Choose a Stable Diffusion autoencoder with safetensors weights, such as {IMAGE_MODEL}."
            ) from error
        self.network = network.to(device(), memory_format=torch.channels_last).eval()

    @torch.inference_mode()
    def latents(self, squares: list[NDArray[np.uint8]]) -> torch.Tensor:
        """The posterior's mean, so that an image always gives the same vector."""
        scaled = torch.from_numpy(np.stack(squares)).to(device()).permute(0, 3, 1, 2) / 127.5 - 1
        mean = self.network.encode(scaled.to(self.network.dtype)).latent_dist.mean
        return mean.flatten(1).float() * self.network.config.scaling_factor


def coarse_first(vectors: torch.Tensor, side: int) -> torch.Tensor:
    """Latents with their own averages over ever larger patches added in.

    Nothing is lost, and what is spread over an image, such as its colour, can then be learnt from far fewer rows.
    """
    cells = side // SIDE_STEP
    if vectors.shape[1] % cells**2:  # an autoencoder of another stride
        return vectors
    maps, total = vectors.view(len(vectors), -1, cells, cells), standardise(vectors)
    for across in (2**power for power in range((cells - 1).bit_length())):
        patches = standardise(adaptive_avg_pool2d(maps, across))
        total += interpolate(patches, size=(cells, cells)).flatten(1)
    return total


def fitting_side(images: Sequence[bytes]) -> int:
    """That of a typical image, up to a size at which a CPU reads several a second."""
    sides = [max(image.size) for image in map(opened, images) if image is not None]
    return min(max(int(median(sides or [0])) // SIDE_STEP * SIDE_STEP, SMALLEST_SIDE), USUAL_SIDE)


def image_vectors(
    images: Sequence[bytes], model: str, side: int, progress: Progress
) -> tuple[Vectors, NDArray[np.bool_]]:
    """A vector for each image that can be read, and a mask of those images."""
    refuse_too_many(len(images), 4 * (side // SIDE_STEP) ** 2)
    places: dict[bytes, int | None] = {}
    distinct: list[bytes] = []
    for done, content in enumerate(images):
        if content not in places:
            progress.report("Checking the images", done / len(images))
            places[content] = None if pixels(content, side) is None else len(distinct)
            distinct += [content] * (places[content] is not None)
    readable = np.array([places[content] is not None for content in images], dtype=bool)
    if not distinct:
        return np.zeros((0, 1), np.float32), readable

    def compute(unknown: list[int]) -> Batches:
        encoder, count = resident(Autoencoder, model, progress), max(1, BATCH_PIXELS[device().type] // side**2)
        progress.report(doing, 0.0)
        for batch in (unknown[start : start + count] for start in range(0, len(unknown), count)):
            squares = (pixels(distinct[place], side) for place in batch)
            yield batch, encoder.latents([square for square in squares if square is not None])

    doing = f"Reading {len(distinct):,} images"
    keys = [vector_key("image", model, side, hashlib.sha256(content).hexdigest()) for content in distinct]
    found = cached_vectors(keys, [1] * len(keys), compute, doing, progress)
    return found[[place for content in images if (place := places[content]) is not None]], readable
