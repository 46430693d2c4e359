"""Counts the terms of texts: words, pairs of words, and runs of letters within words.

A term is known only by its hash, so there is no vocabulary.
"""

import re
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from scipy import sparse

from skdnn._inputs.columns.spelling import normalise

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts whose every sign counts as a word
WORD = re.compile(rf"[^\W_{UNSPACED}]+|[^\s.,_]")
RUN_LENGTHS = (3, 4)
LONGEST_WORD = 30  # of which runs are taken
FIRST_RUN = 2**31  # the hashes of words and pairs are below it, and those of runs are not


def count_terms(texts: Sequence[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A row of counts for each text, and the rising hashes of its columns."""
    documents = [WORD.findall(normalise(text)) for text in texts]
    tokens = list(chain.from_iterable(documents))
    numbers = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
    words = np.fromiter(map(numbers.__getitem__, tokens), np.intp, len(tokens))
    rows = np.repeat(np.arange(len(texts)), list(map(len, documents)))
    hashes = _hash(list(numbers))[words]
    is_pair = rows[1:] == rows[:-1]
    pairs = (hashes[:-1] * np.uint32(0x9E3779B1) + hashes[1:] + np.uint32(1))[is_pair]
    whole = np.append(hashes, pairs) % np.uint32(FIRST_RUN)
    by_text, word_terms = _count(np.append(rows, rows[1:][is_pair]), whole, len(texts))
    # Far fewer words are distinct than are written, so each is cut into runs once.
    runs = list(map(_runs, numbers))
    owners = np.repeat(np.arange(len(runs)), list(map(len, runs)))
    run_hashes = _hash(list(chain.from_iterable(runs))) | np.uint32(FIRST_RUN)
    by_word, run_terms = _count(owners, run_hashes, len(runs))
    uses = _count(rows, words, len(texts))[0]
    counts = sparse.hstack([by_text, uses @ by_word], format="csr", dtype=np.float32)
    return counts, np.append(word_terms, run_terms)


def _runs(word: str) -> list[str]:
    padded = f" {word[:LONGEST_WORD]} "
    return [padded[k : k + n] for n in RUN_LENGTHS for k in range(len(padded) - n + 1)]


def _hash(terms: list[str]) -> np.ndarray:
    """Unlike `hash`, the same in every process."""
    return np.array([crc32(term.encode(errors="replace")) for term in terms], np.uint32)


def _count(
    rows: np.ndarray, terms: np.ndarray, n_rows: int
) -> tuple[sparse.csr_matrix, np.ndarray]:
    distinct, columns = np.unique(terms, return_inverse=True)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_matrix((ones, (rows, columns)), (n_rows, len(distinct))), distinct
