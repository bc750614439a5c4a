"""A job as a user writes it. Each algorithm gets its own model, typed from the catalogue."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field, create_model

from filone.data.dataset import Profile
from filone.data.input import Input
from filone.data.selection import Form, Warn, check_gaps
from filone.errors import InvalidError
from filone.mining.algorithm import Facts, ModelFacts, Params
from filone.mining.catalogue import CATALOGUE
from filone.settings import MB, Settings
from filone.spec import Spec


class Limits(Spec):
    """Each defaults to the most that the service allows."""

    seconds: float | None = Field(None, gt=0, description="Running time.")
    memory_mb: int | None = Field(None, gt=0, description="Growth of the job's process.")
    result_rows: int | None = Field(None, gt=0, description="Rows in any one table of the result.")

    def resolve(self, settings: Settings) -> "Limits":
        resolved = {}
        for name, asked in self:
            most = getattr(settings, f"max_job_{name}")
            if asked is not None and asked > most:
                raise InvalidError(
                    f"limits.{name}: this service allows at most {most}. Ask for less, or have "
                    f"FILONE_MAX_JOB_{name.upper()} raised."
                )
            resolved[name] = asked or most
        return Limits(**resolved)


class Reference(NamedTuple):
    """A field of a job that names a data set or a model."""

    path: str
    holder: Spec
    field: str
    kind: Literal["dataset", "model"]


class JobSpec(Spec):
    dataset: str = Field(description="An id, or a name, which means the newest upload of it.")
    algorithm: str
    params: Params
    input: Input = Field(default_factory=Input)
    seed: int = Field(0, ge=0, lt=1 << 63)
    limits: Limits = Field(default_factory=Limits)
    expires_in: float | None = Field(
        None, gt=0, le=1e9, description="Delete the job this many seconds after it ends."
    )
    webhook: str | None = Field(
        None, max_length=2000, description="A URL that gets a signed POST when the job ends."
    )

    def references(self) -> Iterator[Reference]:
        yield Reference("dataset", self, "dataset", "dataset")
        for name, section in self._sections().items():
            for field, kind in section.references.items():
                if isinstance(getattr(section, field), str):
                    yield Reference(f"{name}.{field}", section, field, kind)

    def resolve(
        self,
        datasets: Mapping[str, Profile],
        models: Mapping[str, ModelFacts],
        settings: Settings,
        warn: Warn,
    ) -> "JobSpec":
        """Checks all that can be checked before queueing, and fills in every default."""
        profile, limits = datasets[self.dataset], self.limits.resolve(settings)
        chosen = self.form.resolve(profile, self.params.adapted(self.input, models), warn)
        check_gaps(profile, chosen)
        facts = Facts(profile, chosen, datasets, models, (limits.memory_mb or 0) * MB, warn)
        for section in self._sections().values():
            section.check(facts)
        return self.model_copy(update={"input": chosen, "limits": limits})

    @property
    def form(self) -> Form[Any]:
        return self.params.form(CATALOGUE[self.algorithm].form)

    def _sections(self) -> dict[str, Params]:
        return {name: value for name, value in self if isinstance(value, Params)}


def _spec_model(name: str) -> type[JobSpec]:
    entry = CATALOGUE[name]
    fields: dict[str, Any] = {
        field: (section, Field(default_factory=dict, validate_default=True))
        for field, section in {"params": entry.params, **entry.sections}.items()
    }
    fields["algorithm"] = (Literal[name], ...)
    return create_model(
        entry.params.__name__.replace("Params", "Job"),
        __base__=JobSpec,
        __doc__=entry.description,
        **fields,
    )


SPEC_MODELS = {name: _spec_model(name) for name in CATALOGUE}
