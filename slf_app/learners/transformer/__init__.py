"""A pretrained encoder, fine-tuned to tag. `hub`, `network` and `fine_tuning` import torch and
`transformers`, so they are imported only when an encoder is fetched or run."""

from importlib.util import find_spec

from slf_app.errors import require_library


def is_installed() -> bool:
    return find_spec("transformers") is not None


def require_installed() -> None:
    require_library("transformers", "Running a transformer")
