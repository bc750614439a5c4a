"""How the stored `itemsets` and `rules` tables are read."""

import pyarrow as pa

from filone.mining.associations.measures import MEASURES
from filone.tables.table import Codec


def _unpack_itemsets(stored: pa.RecordBatch) -> pa.RecordBatch:
    from filone.mining.associations.itemsets import unpack_chunk

    return unpack_chunk(stored)


CODECS = {"itemsets": Codec(MEASURES, _unpack_itemsets), "rules": Codec(MEASURES)}
