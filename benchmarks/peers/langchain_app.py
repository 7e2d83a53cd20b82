"""The peer: `index()` with a record manager, full clean-up, cached embeddings and its LanceDB store.

It runs in the peers' environment. See harness.py. The model is loaded only when a text needs it.
"""

from functools import cached_property
from pathlib import Path

import harness
from langchain_classic.embeddings import CacheBackedEmbeddings
from langchain_classic.indexes import SQLRecordManager
from langchain_classic.storage import LocalFileStore
from langchain_community.vectorstores import LanceDB
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.indexing import index
from langchain_text_splitters import RecursiveCharacterTextSplitter


class Model(Embeddings):
    @cached_property
    def _real(self) -> Embeddings:
        from langchain_huggingface import HuggingFaceEmbeddings

        return HuggingFaceEmbeddings(model_name=harness.MODEL)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        harness.count(texts)
        return harness.free_vectors(texts).tolist() if harness.IS_FREE else self._real.embed_documents(texts)

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def update() -> None:
    splitter = RecursiveCharacterTextSplitter(chunk_size=harness.CHUNK_CHARS, chunk_overlap=0)
    cached = CacheBackedEmbeddings.from_bytes_store(Model(), LocalFileStore("cache"), key_encoder="sha256")
    records = SQLRecordManager("peer", db_url="sqlite:///records.db")
    records.create_schema()
    documents = (
        Document(text, metadata={"source": str(file)})
        for file in Path("docs").rglob("*")
        if file.is_file()
        for text in splitter.split_text(file.read_text(errors="replace"))
    )
    store = LanceDB(embedding=cached, uri="index", table_name="chunks", mode="append")
    index(
        documents,
        records,
        store,
        cleanup="full",
        source_id_key="source",
        key_encoder="sha256",
        batch_size=1000,
    )


if __name__ == "__main__":
    harness.run(update)
