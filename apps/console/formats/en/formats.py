"""Short enough for a column, and clear on both sides of the Atlantic."""

DATE_FORMAT = "j\u00a0M\u00a0Y"
DATETIME_FORMAT = f"{DATE_FORMAT},\u00a0H:i"
