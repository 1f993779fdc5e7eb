"""Whether a trained file is used as it was trained."""

from solvers.configuration import Configuration
from solvers.configuration.options import OPTIONS


def trained_otherwise(configuration: Configuration) -> str:
    """The profile and options of a model's training, if the run lacks them; else nothing."""
    for model in configuration.models:
        options = {key: value for key, value in model.options.items() if key in OPTIONS}
        same = all(getattr(configuration.options, key) == value for key, value in options.items())
        if model.profile != configuration.profile or not same:
            return ", ".join([model.profile, *(f"{key}={value}" for key, value in options.items())])
    return ""
