-- The places that wheels are sent to. The configuration says what each is; this, how far it is.
CREATE TABLE targets (
    name        TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    place       TEXT NOT NULL,
    identity    TEXT NOT NULL,    -- all that decides where a file goes; receipts hold for only one
    url         TEXT,
    wheels_at   TEXT,
    configured  INTEGER NOT NULL, -- one that is not keeps its receipts, in case it comes back
    wanted      INTEGER NOT NULL DEFAULT 1, -- counts the changes that it must be told of
    done        INTEGER NOT NULL DEFAULT 0, -- and those that were delivered, or given up on
    wheels      INTEGER NOT NULL DEFAULT 0,
    pending     INTEGER NOT NULL DEFAULT 0,
    failures    INTEGER NOT NULL DEFAULT 0, -- deliveries in a row that got nowhere
    problem     TEXT,
    retry_at    INTEGER NOT NULL DEFAULT 0, -- our own back-off, which `publish` may cut short
    quiet_until INTEGER NOT NULL DEFAULT 0, -- its rate limit, which nothing may
    synced_at   INTEGER
) STRICT;

CREATE TABLE receipts (
    target  TEXT NOT NULL REFERENCES targets,
    path    TEXT NOT NULL,
    mark    TEXT NOT NULL,
    url     TEXT,
    problem TEXT,
    PRIMARY KEY (target, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX refusals ON receipts (target, problem) WHERE problem IS NOT NULL;

-- Whatever changes the offer queues the targets, in the same transaction.
CREATE TRIGGER a_changed_offer_queues_the_targets AFTER UPDATE ON wheels
WHEN (new.published_at IS NOT NULL OR new.origin IS NOT NULL)
 AND (new.published_at, new.yanked, new.origin, new.evidence, new.torch_pin, new.ruled_out)
     IS NOT (old.published_at, old.yanked, old.origin, old.evidence, old.torch_pin, old.ruled_out)
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

CREATE TRIGGER a_new_offer_queues_the_targets AFTER INSERT ON wheels
WHEN new.published_at IS NOT NULL OR new.origin IS NOT NULL
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

CREATE TRIGGER a_lost_offer_queues_the_targets AFTER DELETE ON wheels
WHEN old.published_at IS NOT NULL OR old.origin IS NOT NULL
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

-- A wheel that is already on offer may come to cover another cell.
CREATE TRIGGER a_published_cell_queues_the_targets AFTER UPDATE OF state ON cells
WHEN new.state = 'published' AND old.state != 'published' AND NOT new.reused
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

-- Releases whose wheels wait for `promote`.
CREATE TABLE holds (release INTEGER PRIMARY KEY REFERENCES releases ON DELETE CASCADE) STRICT;

CREATE INDEX cells_of_a_wheel ON cells (wheel);
