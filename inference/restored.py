"""After a restore, trained models are found in the new home, and those with no weights here are named."""

from pathlib import Path

from inference import backed_up
from inference.models import Model
from viver.home import Home, trained_model_in


def check() -> dict[str, list[str]]:
    home = Home.current().path
    lacking = []
    for name, place in backed_up.weights().items():
        tail = trained_model_in(place)
        if tail and (home / tail).is_dir():
            model = Model.objects.get(name=name)
            model.settings["model"] = str(home / tail)
            model.save(update_fields=["settings"])
        elif not Path(place).is_dir():
            lacking.append(name)
    return {"models_without_weights": lacking}
