from apps.desk.console import conversations, desk, hours  # noqa: F401 - registers their pages
