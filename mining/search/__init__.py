"""The compiled search behind `frequent_itemsets` and `apriori`. docs/architecture.md explains it."""
