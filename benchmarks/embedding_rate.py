"""A first build's tokens a second, beside the bare model's on the same texts.

python -m benchmarks.embedding_rate FOLDER
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import lancedb
import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.measure import noesis
from noesis_assets.config.settings import DEFAULT_MODEL
from noesis_assets.domain.batching import CORES, batches
from noesis_assets.resources.embedder.model_files import model_folder, weights_in


def bare_rate(folder: Path, texts: list[str], threads: int, batch_size: int) -> float:
    """Only the model's arithmetic is timed: it is loaded and the texts tokenized first, with no padding."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    encodings = tokenizer.encode_batch(texts)
    windows = sorted((window.ids for whole in encodings for window in (whole, *whole.overflowing)), key=len)
    inputs = [np.array(batch) for _, same in groupby(windows, len) for batch in batches(same, batch_size)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(weights_in(folder), options)

    def run(ids: np.ndarray) -> int:
        session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})
        return ids.size

    started = time.perf_counter()
    with ThreadPoolExecutor(CORES // threads) as pool:
        return sum(pool.map(run, inputs)) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    model = model_folder(DEFAULT_MODEL, Path())
    with tempfile.TemporaryDirectory() as home:
        build = noesis(Path(home), "sync", folder)
        index = lancedb.connect(noesis(Path(home), "status").report["uri"])
        passages, summaries = (
            index.open_table(name).to_arrow()["text"].to_pylist() for name in ("chunks", "summaries")
        )
    report, texts = build.report, list({*passages, *summaries})
    ours = report["embedded_tokens"] / build.seconds
    length = np.mean([len(passage) for passage in passages])
    print(f"{report['added']} files, {len(passages)} passages of {length:.0f} characters")
    print(f"first build: {build.seconds:.1f} s, {build.peak_mb:.0f} MB, {ours:.0f} tokens/s")
    rates = {
        (threads, size): bare_rate(model, texts, threads, size)
        for threads, size in [(1, 1), (1, 8), (CORES, 32)]
    }
    for (threads, size), rate in rates.items():
        print(f"bare model, {threads} thread(s) a call, batches of up to {size}: {rate:.0f} tokens/s")
    print(f"first build / best bare: {ours / max(rates.values()):.0%}")


if __name__ == "__main__":
    main()
