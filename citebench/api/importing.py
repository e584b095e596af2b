"""Making a run folder of responses that were generated elsewhere."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from citebench.core.errors import CitebenchError
from citebench.core.records import Response, Sample
from citebench.core.results import RunInfo
from citebench.store.folder import RunFolder
from citebench.store.samples import SampleFile
from citebench.suites.responses import read_responses


def import_responses(
    path: Path, out: Path, *, data: Path | None, task: str | None, label: str | None
) -> RunFolder:
    """Fill `out`, which the caller has locked. The same responses may be imported again."""
    responses: list[Response] = []

    def samples() -> Iterator[Sample]:
        for sample, response in read_responses(path, data, task):
            responses.append(response)
            yield sample

    with tempfile.TemporaryDirectory(dir=out, prefix=".") as staging:
        staged = SampleFile.write(Path(staging), samples())
        # Two systems' answers to the same samples must agree in their signatures.
        name = data.resolve().stem if data else "file"
        info = RunInfo(
            label=label or path.resolve().stem,
            data=name,
            data_sha256=staged.sha256,
            prompts="unknown",
        )
        folder = (
            RunFolder.open(out) if RunFolder.exists(out) else RunFolder.create(out, info, staged)
        )
    stored = folder.responses()
    given = {response.key: response for response in responses}
    same = (folder.info.data_sha256, folder.info.prompts) == (info.data_sha256, info.prompts)
    if not same or any(given.get(key) != response for key, response in stored.items()):
        raise CitebenchError(
            f"{out} already holds other samples or responses.", "Choose another folder with --out."
        )
    with folder.appending() as append:
        for key, response in given.items():
            if key not in stored:
                append(response)
    if label:
        folder.update(replace(folder.info, label=label))
    return folder
