"""The compiled search behind `frequent_itemsets` and `apriori`. docs/mining.md explains it."""
