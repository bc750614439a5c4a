"""Any classifier's predictions: the class, how likely each class is, and the rule that fired."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from filone.data.features import Target, encode
from filone.data.recipe import Recipe
from filone.mining.algorithm import Predictor
from filone.mining.classification.classifier import Decide
from filone.mining.context import Parcel
from filone.tables.table import Table


def class_predictor(learned: Parcel, tables: Mapping[str, Table], decide: Decide) -> Predictor:
    recipe, target = Recipe(**learned.fields["preparation"]), Target(**learned.fields["target"])
    rules = next(iter(tables.values()))
    texts = pa.concat_arrays([chunk["text"].cast(pa.large_string()) for chunk in rules.chunks()])

    def predict(table: pa.Table, _: int) -> pa.Table:
        classes, probabilities, fired = decide(recipe.apply(encode(table, recipe.features)))
        by_class = list(np.ascontiguousarray(probabilities.T))
        return pa.table(
            {
                "class": target.classes.take(classes),
                "probability": probabilities[np.arange(len(classes)), classes],
                "rule": pa.DictionaryArray.from_arrays(fired, texts, safe=False),
                "rule_id": fired,
                "probabilities": pa.StructArray.from_arrays(by_class, target.labels),
            }
        )

    return predict
