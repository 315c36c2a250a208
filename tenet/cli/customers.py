"""One customer's data."""

import click


@click.group()
def customer() -> None:
    """Export or erase what is kept about one customer."""
