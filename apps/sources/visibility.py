"""Which chunks a search may find, as SQL that the indexes share."""

from psycopg import sql

_IS_VISIBLE = sql.SQL(
    "document.status = 'ready' AND document.enabled"
    " AND (document.scopes = '{}' OR document.scopes && %(scopes)s::text[])"
)
_CHUNKS = sql.SQL("""
    SELECT chunk.id FROM sources_chunk chunk
    JOIN sources_document document ON document.id = chunk.document_id
    WHERE {negation} ({visible})
""")

VISIBLE_CHUNKS = _CHUNKS.format(negation=sql.SQL(""), visible=_IS_VISIBLE)
HIDDEN_CHUNKS = _CHUNKS.format(negation=sql.SQL("NOT"), visible=_IS_VISIBLE)
