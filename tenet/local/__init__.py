"""Tenet on one machine: its own PostgreSQL and Valkey, and the processes of `tenet up`."""
