"""GAR: itemsets of intervals."""
