"""A home as a component of a project that `dg` manages."""

import os
from typing import Annotated

import dagster as dg
from pydantic import BaseModel, Field

from inbox_assets.orchestration.build import of_home


def _as_path(context: dg.ResolutionContext, text: str) -> str:
    path = os.path.expanduser(context.resolve_value(text, as_type=str))
    return str(context.resolve_source_relative_path(path))


class _Options(BaseModel):
    home: str = "."
    prefix: str | None = None


class _Scaffolder(dg.Scaffolder[_Options]):
    @classmethod
    def get_scaffold_params(cls) -> type[_Options]:
        return _Options

    def scaffold(self, request: dg.ScaffoldRequest[_Options]) -> None:
        attributes = request.params.model_dump(exclude_none=True)
        if not os.path.isabs(os.path.expanduser(home := attributes["home"])):
            attributes["home"] = os.path.relpath(home, request.target_path)
        dg.scaffold_component(request, attributes)


@dg.scaffold_with(_Scaffolder)
class InboxComponent(dg.Component, dg.Model, dg.Resolvable):
    """The feeds and models of one inbox-assets home: their assets, checks, jobs and sensors."""

    home: Annotated[str, dg.Resolver(_as_path)] = Field(
        description="The directory that holds feeds/. A relative path starts at this file."
    )
    prefix: str | None = Field(
        None, description="Goes before every asset key and name, so that two homes fit."
    )

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return of_home(self.home, self.prefix)
