"""Which paragraph a participant gets next.

It is chosen when they reach it, so someone who gives up has held one paragraph and not five.
"""

import sqlite3

# A paragraph that someone is working on counts as answered, or all who start at once would get the same one.
_LEAST_ANSWERED = """
    WITH own AS (SELECT text_id FROM paragraphs WHERE participant = :participant),
    busy AS (
        SELECT text_id, count(*) AS people FROM paragraphs INDEXED BY open_paragraphs
        WHERE next_word IS NOT NULL AND touched > :since GROUP BY text_id
    )
    SELECT id FROM texts LEFT JOIN busy ON busy.text_id = id
    WHERE in_use AND text IS NOT NULL AND id NOT IN own
    ORDER BY
        coalesce(genre, '') IN (SELECT coalesce(genre, '') FROM texts WHERE id IN own AND text IS NOT NULL),
        finished + coalesce(people, 0), finished, random()
    LIMIT 1
"""


def least_answered(db: sqlite3.Connection, participant: str, since: float) -> int | None:
    """Among the genres that they have not had, and after that among all. Work untouched `since` is given up."""
    row = db.execute(_LEAST_ANSWERED, {"participant": participant, "since": since}).fetchone()
    return row[0] if row else None
