"""Ways to find the frequent itemsets."""
