"""Short boolean keyword rules that match the same texts in Python, SQL and Lucene."""
