"""Our speed against CRFsuite's, and how long a user waits. Run nothing else meanwhile."""

from benchmarks.bench import Bench, Tables
from benchmarks.speed import bulk, models, tagging, waiting


def run(bench: Bench) -> Tables:
    models.make_all(bench)
    yield from tagging.run(bench)
    yield "Bulk speed", bulk.measured(bench)
    yield "Waiting", waiting.measured(bench)
