"""The peer: a memoized function a file, its recursive splitter, the same model and its LanceDB target.

It runs in an environment of its own, in a folder that has `docs/`.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cocoindex as coco
from cocoindex.connectors import lancedb, localfs
from cocoindex.ops.sentence_transformers import SentenceTransformerEmbedder
from cocoindex.ops.text import RecursiveSplitter
from cocoindex.resources.id import IdGenerator
from numpy.typing import NDArray

DATABASE = coco.ContextKey[lancedb.LanceAsyncConnection]("database")
MODEL = SentenceTransformerEmbedder("sentence-transformers/all-MiniLM-L6-v2")
SPLITTER = RecursiveSplitter()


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
    chunks = SPLITTER.split(await file.read_text(), chunk_size=1000, language="markdown")
    path = str(file.file_path.path)
    await coco.map(index_passage, [chunk.text for chunk in chunks], path, IdGenerator(), table)


@coco.fn
async def index_folder() -> None:
    schema = await lancedb.TableSchema.from_class(Passage, primary_key=["id"])
    table = await lancedb.mount_table_target(DATABASE, "chunks", schema)
    await coco.mount_each(
        index_file, localfs.walk_dir(Path("docs"), live=True, recursive=True).items(), table
    )


app = coco.App(coco.AppConfig(name="peer"), index_folder)
