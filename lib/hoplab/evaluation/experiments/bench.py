"""The indexes that jobs run on. Settings share their parts, and the encodings of their queries."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from hoplab.evaluation.experiments.faults import Faulty
from hoplab.evaluation.experiments.plan import Job
from hoplab.index.core import Index
from hoplab.models.encoder import Encoder
from hoplab.models.slices import cached


class SharingEncoder(Encoder):
    """Stores a query's vector, as any encoder does a passage's, and adds up the time that queries take.

    The settings of an ablation mostly send the same queries, and MatRAG's long ones are most of its cost.
    """

    seconds = 0.0

    def _compute(self, texts: list[str], kind: str, truncate: bool) -> np.ndarray:
        start, compute = time.perf_counter(), partial(super()._compute, kind=kind, truncate=truncate)
        if kind == "query" and self._embedder.cached_kinds == ("passage",):
            model = f"{self.identity} {truncate}"
            stored = cached("queries", model, texts, lambda new: list(map(bytes, compute(new).astype("<f4"))))
            vectors = np.stack([np.frombuffer(vector, "<f4") for vector in stored])
        else:
            vectors = compute(texts)
        self.seconds += time.perf_counter() - start
        return vectors


class Bench:
    """Hands out one index for each corpus and profile. It keeps them until `reproduce` returns."""

    def __init__(self) -> None:
        self._indexes: dict[object, Index] = {}
        self._encoders: dict[object, SharingEncoder] = {}

    def index(self, job: Job) -> Index:
        key = (job.sample.passages(job.row).checksum, job.profile, job.row.faults)
        if key not in self._indexes:
            self._indexes[key] = self._faulty(job) if job.row.faults else self.unbuilt(job)
        return self._indexes[key]

    def _faulty(self, job: Job) -> Index:
        """It shares its parts with the sound index."""
        sound = self.index(replace(job, row=replace(job.row, faults=0)))
        extractor = Faulty(sound.extractor, job.row.faults)
        faulty = Index(sound.passages, replace(job.profile, entities=extractor.name), sound.parts)
        faulty.encoder, faulty.extractor = sound.encoder, extractor
        return faulty

    def unbuilt(self, job: Job) -> Index:
        """An index with no part yet."""
        index = Index.unbuilt(job.sample.passages(job.row), job.profile)
        index.encoder = self.encoder(job)
        return index

    def encoder(self, job: Job) -> SharingEncoder:
        key = (job.profile.encoder, job.profile.device)
        return self._encoders.setdefault(key, SharingEncoder(*key))
