"""Tagging the requests that wait together, since a call costs much more than a short text."""

import asyncio
from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool

from slf_app.documents.corpus import Document
from slf_app.model.pipeline import Pipeline

_SHORT_CHARS = 5_000

_Waiting = tuple[Sequence[str], asyncio.Future[list[Document]]]


class TaggingQueue:
    """Short requests are tagged on the event loop, which is quicker than waking a thread. Long
    ones go to a thread, so that they hold nobody up."""

    def __init__(self, model: Pipeline) -> None:
        self._model, self._waiting = model, list[_Waiting]()

    def _tag(self, texts: Sequence[str]) -> list[Document]:
        return self._model.tag_texts([""] * len(texts), texts)

    def _tag_all_that_wait(self) -> None:
        waiting = [each for each in self._waiting if not each[1].cancelled()]
        self._waiting = []
        try:
            documents = iter(self._tag([text for texts, _ in waiting for text in texts]))
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
            return
        for texts, answer in waiting:
            answer.set_result([next(documents) for _ in texts])

    async def tag(self, texts: Sequence[str]) -> list[Document]:
        if sum(map(len, texts)) > _SHORT_CHARS:
            return await run_in_threadpool(self._tag, texts)
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._tag_all_that_wait)
        answer = loop.create_future()
        self._waiting.append((texts, answer))
        return await answer
