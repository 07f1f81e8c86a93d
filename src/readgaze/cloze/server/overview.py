"""How far the collection has got."""

import time
from typing import Any

from readgaze.cloze.server.database import opened, transaction
from readgaze.cloze.server.exports import moment
from readgaze.cloze.server.folder import Folder

LATEST = 200  # participants who are listed


def overview(folder: Folder) -> dict[str, Any]:
    since = time.time() - 60 * folder.settings.hold_minutes
    with opened(folder.path) as db, transaction(db, "DEFERRED"):
        paragraphs = db.execute(
            "SELECT text, genre, in_use, finished, coalesce(busy, 0), coalesce(open - busy, 0) FROM texts LEFT JOIN "
            "(SELECT text_id, count(*) AS open, sum(touched > ?) AS busy FROM paragraphs WHERE next_word IS NOT NULL "
            "GROUP BY text_id) ON text_id = id WHERE text IS NOT NULL AND (in_use OR finished OR open) ORDER BY id",
            [since],
        ).fetchall()
        sites = db.execute("SELECT site, count(*), count(finished) FROM participants GROUP BY site").fetchall()
        latest = db.execute(
            "SELECT participant, site, started, code, "
            "(SELECT count(*) FROM paragraphs AS p WHERE p.participant = own.participant AND place "
            "AND next_word IS NULL), participant IN (SELECT participant FROM people) "
            "FROM participants AS own ORDER BY started DESC LIMIT ?",
            [LATEST],
        ).fetchall()
        answers = db.execute("SELECT count(*) FROM answers WHERE place").fetchone()[0]
    return {
        "answers": answers,
        "paragraphs": paragraphs,
        "sites": dict.fromkeys(folder.settings.sites or [""], (0, 0)) | {site: rest for site, *rest in sites},
        "latest": [(participant, site, moment(started), *rest) for participant, site, started, *rest in latest],
        "started": sum(row[1] for row in sites),
        "finished": sum(row[2] for row in sites),
    }
