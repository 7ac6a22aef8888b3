"""The usual mlxtend script, start to finish, to time beside `alsobought rules`."""

import csv
import sys

import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder

path, support, confidence, lift = sys.argv[1], *map(float, sys.argv[2:])
with open(path, newline="", encoding="utf-8") as file:
    baskets = [[cell for cell in row if cell] for row in csv.reader(file)]
encoder = TransactionEncoder()
frame = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
rules = association_rules(apriori(frame, support, use_colnames=True), len(frame), min_threshold=confidence)
rules[rules["lift"] >= lift].to_csv(sys.stdout, index=False)
