"""The weights that Viver trained travel in a backup. Other models' folders are only named."""

import shutil
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from viver import discover
from viver.home import Home, trained_model_in

PREFIX = "home/"  # followed by the file's place in the home


def write(archive: ZipFile, *, with_weights: bool) -> dict[str, Any]:
    """Gives the names of the `models` that it holds, and of the `models_left_out`."""
    home = Home.current()
    places = {name: place for app in discover("backed_up") for name, place in app.weights().items()}
    folders = {}
    for name, place in places.items():
        folder = Path(home.relocated(place))
        if with_weights and (tail := trained_model_in(place)) and folder.is_dir():
            folders[name] = (tail, folder)
    for tail, folder in dict(folders.values()).items():  # several names may share a folder
        for file in sorted(folder.rglob("*")):
            if file.is_file():  # Weights hardly compress.
                archive.write(file, f"{PREFIX}{tail}/{file.relative_to(folder)}", ZIP_STORED)
    return {"models": sorted(folders), "models_left_out": sorted(places.keys() - folders.keys())}


def read(archive: ZipFile) -> None:
    home = Home.current().path
    for member in archive.infolist():
        if not member.filename.startswith(PREFIX) or member.is_dir():
            continue
        parts = PurePosixPath(member.filename.removeprefix(PREFIX)).parts
        folder = "/".join(parts[:3])
        if ".." in parts or len(parts) < 4 or trained_model_in(f"/{folder}") != folder:
            raise BadZipFile(f"{member.filename!r} is no file of a trained model")
        file = home.joinpath(*parts)
        file.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, file.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
