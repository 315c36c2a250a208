"""Export and erasure of one customer. Retention deletes conversations by the same steps."""
