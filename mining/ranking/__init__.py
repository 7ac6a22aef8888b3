"""From baskets to ranked suggestions: the best rules of each product, their scores, tuning and evaluation."""
