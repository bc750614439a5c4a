"""What all models have in common: fields, their preparation, and the frame around them."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from filone.pmml.xml import element, lines, opening


class Content(NamedTuple):
    tag: str
    attributes: dict[str, Any]
    elements: Iterable[str]  # drawn only after the fields are written, so they must add none


class Fields:
    """Columns are declared first and keep their names; any other field takes a free one."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self.data: list[str] = []
        self.mining: list[str] = []
        self.outputs: list[str] = []
        self.derived: list[str] = []

    def column(
        self,
        name: str,
        data_type: str,
        *,
        values: Sequence[str] = (),
        usage: str | None = None,
        fill: Any = None,
        is_required: bool = False,
    ) -> None:
        """An input lists no `values`, since scorers would then refuse a new category."""
        self._names.add(name)
        listed = [element("Value", value=value) for value in values]
        if data_type == "string" and not usage:
            listed.append(element("Value", value="", property="missing"))
        kind = _kind(data_type, is_target=usage == "target")
        self.data.append(element("DataField", *listed, name=name, **kind))
        gaps = {"missingValueTreatment": "returnInvalid"} if is_required else {}
        self.mining.append(
            element("MiningField", name=name, usageType=usage, missingValueReplacement=fill, **gaps)
        )

    def derive(self, name: str, data_type: str, expression: str) -> str:
        name = self._free(name)
        self.derived.append(element("DerivedField", expression, name=name, **_kind(data_type)))
        return name

    def output(self, name: str, data_type: str, **attributes: Any) -> None:
        name = self._free(name)
        self.outputs.append(element("OutputField", name=name, dataType=data_type, **attributes))

    def _free(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def _kind(data_type: str, is_target: bool = False) -> dict[str, str]:
    is_categorical = is_target or data_type == "string"
    return {"optype": "categorical" if is_categorical else "continuous", "dataType": data_type}


def document(name: str, algorithm: str, fields: Fields, model: Content) -> Iterator[bytes]:
    head = [
        opening("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4"),
        element("Header", element("Application", name="Filone", version=version("filone"))),
        element("DataDictionary", lines(fields.data), numberOfFields=len(fields.data)),
        opening(model.tag, modelName=name, algorithmName=algorithm, **model.attributes),
        element("MiningSchema", lines(fields.mining)),
        element("Output", lines(fields.outputs)),
        element("LocalTransformations", lines(fields.derived)),
    ]
    yield f'<?xml version="1.0" encoding="UTF-8"?>{lines(head)}'.encode()
    for each in model.elements:
        yield f"{each}\n".encode()
    yield f"</{model.tag}>\n</PMML>\n".encode()
