"""A tenant's periods, and the daily job for the data whose own app has none."""
