"""How stored rules and itemsets are read and used. Kernels load only when they are."""

from collections.abc import Mapping

import pyarrow as pa

from filone.mining.algorithm import Predictor
from filone.mining.associations.measures import MEASURES
from filone.mining.context import Parcel
from filone.tables.table import Codec, Table


def _unpack_itemsets(stored: pa.RecordBatch) -> pa.RecordBatch:
    from filone.mining.associations.itemsets import unpack_chunk

    return stored if "items" in stored.schema.names else unpack_chunk(stored)


def recommender(learned: Parcel, tables: Mapping[str, Table]) -> Predictor:
    from filone.mining.associations.recommend import Recommender

    return Recommender(learned, tables["rules"]).recommend


CODECS = {"itemsets": Codec(MEASURES, _unpack_itemsets), "rules": Codec(MEASURES)}
