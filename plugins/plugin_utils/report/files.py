"""Write the report files atomically."""

from __future__ import annotations

import json
import os
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Mapping

from ...module_utils.core.findings import bad_input
from . import junit, page
from .model import Json


def write_reports(report: Json, folder: str | os.PathLike[str], stem: str = "preflight") -> list[str]:
    """Write the three reports, and return their paths."""
    texts = {
        f"{stem}.json": as_json(report),
        f"{stem}.xml": junit.render(report),
        f"{stem}.html": page.render(report),
    }
    return write_files(texts, folder)


def as_json(document: Json) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def write_files(texts: Mapping[str, str], folder: str | os.PathLike[str]) -> list[str]:
    """Write each text under its name. Raises Stop if that fails."""
    try:
        return _write(Path(folder).expanduser().absolute(), texts)
    except FileExistsError:
        cause = "it is not a folder"
    except OSError as error:
        cause = error.strerror or str(error)
        if error.filename2:
            cause = f"{error.filename2}: {cause}"
    except (RuntimeError, ValueError) as error:  # An unknown ~user; a NUL in the name.
        cause = str(error).rstrip(".")
    raise bad_input(
        f"The reports cannot be written to {folder}: {cause}.",
        "Set preflight_report_dir to a folder on the controller that this user can write to.",
    )


def _write(folder: Path, texts: Mapping[str, str]) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    # Avoid tempfile, because its files are private and a CI server often collects reports as another user.
    drafts = {name: folder / f".{name}.{uuid.uuid4().hex}" for name in texts}
    with ExitStack() as cleanup:
        # Write all drafts before replacing any file, so that a full disk cannot mix the files of two runs.
        for name, draft in drafts.items():
            with draft.open("x", encoding="utf-8") as file:
                cleanup.callback(draft.unlink, missing_ok=True)
                file.write(texts[name])
                file.flush()
                os.fsync(file.fileno())
        for name, draft in drafts.items():
            draft.replace(folder / name)
    return [str(folder / name) for name in texts]
