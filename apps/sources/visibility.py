"""Which chunks a search may find, as SQL that the indexes share."""

from psycopg import sql

VISIBLE_CHUNKS = sql.SQL("""
    SELECT chunk.id FROM sources_chunk chunk
    JOIN sources_document document ON document.id = chunk.document_id
    WHERE document.status = 'ready' AND (document.scopes = '{}' OR document.scopes && %(scopes)s::text[])
""")
