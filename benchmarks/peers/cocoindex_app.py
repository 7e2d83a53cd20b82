"""The peer: a memoized function a file, its recursive splitter, the same model and its LanceDB target.

It runs in the peers' environment. See harness.py.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cocoindex as coco
import harness
from cocoindex.connectors import lancedb, localfs
from cocoindex.ops.sentence_transformers import SentenceTransformerEmbedder
from cocoindex.ops.text import RecursiveSplitter, detect_code_language
from cocoindex.resources.id import IdGenerator
from numpy.typing import NDArray

DATABASE = coco.ContextKey[lancedb.LanceAsyncConnection]("database")
SPLITTER = RecursiveSplitter()


class Model(SentenceTransformerEmbedder):
    """Only the model behind the library's batching and memoizing is replaced."""

    def _get_model(self):
        return self

    def get_sentence_embedding_dimension(self) -> int:
        return harness.WIDTH

    def encode(self, texts: list[str], **options):
        harness.count(texts)
        return (
            harness.free_vectors(texts) if harness.IS_FREE else super()._get_model().encode(texts, **options)
        )


MODEL = Model(harness.MODEL)


@dataclass
class Passage:
    id: int
    path: str
    text: str
    vector: Annotated[NDArray, MODEL]


@coco.lifespan
async def open_database(builder: coco.EnvironmentBuilder) -> AsyncIterator[None]:
    builder.settings.db_path = Path("state")
    builder.provide(DATABASE, await lancedb.connect_async("index"))
    yield


@coco.fn
async def index_passage(text: str, path: str, ids: IdGenerator, table: lancedb.TableTarget) -> None:
    table.declare_row(row=Passage(await ids.next_id(text), path, text, await MODEL.embed(text)))


@coco.fn(memo=True)
async def index_file(file: localfs.File, table: lancedb.TableTarget) -> None:
    path, text = str(file.file_path.path), (await file.read()).decode(errors="replace")
    chunks = SPLITTER.split(
        text, chunk_size=harness.CHUNK_CHARS, language=detect_code_language(filename=path)
    )
    await coco.map(index_passage, [chunk.text for chunk in chunks], path, IdGenerator(), table)


@coco.fn
async def index_folder() -> None:
    schema = await lancedb.TableSchema.from_class(Passage, primary_key=["id"])
    table = await lancedb.mount_table_target(DATABASE, "chunks", schema)
    await coco.mount_each(
        index_file, localfs.walk_dir(Path("docs"), live=True, recursive=True).items(), table
    )


app = coco.App(coco.AppConfig(name="peer"), index_folder)

if __name__ == "__main__":
    harness.run(app.update_blocking)
