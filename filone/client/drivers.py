"""Performs an operation's steps, by blocking or by awaiting. A step's failure is thrown back in."""

from collections.abc import Callable, Coroutine
from functools import cached_property, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, overload

import httpx

from filone.client.session import Session
from filone.client.steps import Outcome, Steps

Arguments = ParamSpec("Arguments")


class Blocking(Session):
    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(**self._http_options)

    def _drive(self, steps: Steps[Outcome]) -> Outcome:
        try:
            step = next(steps)
            while True:
                try:
                    answer = step.perform(self._http)
                except BaseException as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(answer)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Awaiting(Session):
    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(**self._http_options)

    async def _drive(self, steps: Steps[Outcome]) -> Outcome:
        try:
            step = next(steps)
            while True:
                try:
                    answer = await step.perform_async(self._http)
                except BaseException as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(answer)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class operation(Generic[Arguments, Outcome]):  # noqa: N801
    """Makes a generator of steps a plain method of one client, and a coroutine of the other."""

    def __init__(self, steps: Callable[Concatenate[Any, Arguments], Steps[Outcome]]) -> None:
        self._steps = steps

    @overload
    def __get__(self, client: Blocking, _: type) -> Callable[Arguments, Outcome]: ...
    @overload
    def __get__(
        self, client: Awaiting, _: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Outcome]]: ...
    def __get__(self, client: Blocking | Awaiting | None, _: type) -> Callable[..., Any]:
        if client is None:
            return self._steps  # for `help`
        steps = self._steps.__get__(client)
        return wraps(steps)(lambda *given, **named: client._drive(steps(*given, **named)))
