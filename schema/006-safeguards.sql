-- Secrets.

-- The log of a stage that ran on a worker before workers masked their secrets is for maintainers.
ALTER TABLE attempts ADD COLUMN unmasked INTEGER NOT NULL DEFAULT 0;
UPDATE attempts SET unmasked = 1
WHERE job IN (SELECT id FROM jobs WHERE json_extract(demand, '$.stage') IN ('build', 'smoke'));

-- Reasons are public, and those of such attempts may quote a variable or a URL's query.
CREATE TEMP TABLE secrets (value TEXT NOT NULL);
CREATE TEMP TRIGGER a_secret_leaves_the_reasons AFTER INSERT ON secrets
BEGIN
    UPDATE cells SET reason = replace(reason, new.value, '***') WHERE instr(reason, new.value);
    UPDATE failed_tests SET reason = replace(reason, new.value, '***')
    WHERE instr(reason, new.value);
    UPDATE workers SET quarantined = replace(quarantined, new.value, '***')
    WHERE instr(quarantined, new.value);
    UPDATE attempts
    SET result = json_set(result, '$.reason',
                          replace(json_extract(result, '$.reason'), new.value, '***'))
    WHERE outcome = 'failed' AND instr(json_extract(result, '$.reason'), new.value);
END;
WITH variables AS (
    SELECT value FROM cells, json_each(recipe, '$.build.env')
    UNION SELECT value FROM attempts, json_each(result, '$.environment.variables')),
reasons AS (
    SELECT reason AS text FROM cells UNION SELECT json_extract(result, '$.reason') FROM attempts)
INSERT INTO secrets
SELECT value FROM (
    SELECT value FROM variables
    WHERE length(value) > 5 AND value GLOB '*[^0-9.;, ]*'
      AND value NOT GLOB '/*/*' AND value NOT GLOB '?:\*'
    UNION SELECT substr(value, instr(value, '?') + 1) FROM releases, json_each(source)
    WHERE value GLOB '*://*[?]?*'
    -- uv quotes all that a dependency's build printed, which had the worker's whole environment.
    UNION SELECT substr(text, instr(text, 'Failed to build') + 16) FROM reasons
    WHERE text GLOB '*uv could not*Failed to build ??????*')
ORDER BY length(value) DESC;
DROP TABLE secrets;

-- The page cache.

-- Counts the changes that can alter a channel's page. The server keeps pages until it moves.
CREATE TABLE channel_changes (count INTEGER NOT NULL) STRICT;
INSERT INTO channel_changes VALUES (0);

CREATE TRIGGER a_new_wheel_changes_the_channels AFTER INSERT ON wheels
WHEN new.published_at IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

CREATE TRIGGER a_changed_wheel_changes_the_channels AFTER UPDATE ON wheels
WHEN coalesce(new.published_at, old.published_at) IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

CREATE TRIGGER a_lost_wheel_changes_the_channels AFTER DELETE ON wheels
WHEN old.published_at IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

CREATE TRIGGER a_manifest_changes_the_channels AFTER INSERT ON manifests
WHEN (SELECT published_at FROM wheels WHERE id = new.wheel) IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

CREATE TRIGGER a_failed_test_changes_the_channels AFTER INSERT ON failed_tests
WHEN (SELECT published_at FROM wheels WHERE id = new.wheel) IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

CREATE TRIGGER a_lost_failure_changes_the_channels AFTER DELETE ON failed_tests
WHEN (SELECT published_at FROM wheels WHERE id = old.wheel) IS NOT NULL
BEGIN UPDATE channel_changes SET count = count + 1; END;

-- Targets.

-- A copy of a state folder changes no target until `publish` has resumed that target.
ALTER TABLE farm ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE targets ADD COLUMN resumed INTEGER NOT NULL DEFAULT 0;

-- The last hour's writes to services that ration them.
CREATE TABLE target_writes (
    service TEXT NOT NULL,
    target  TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;

-- A site's catalog lists imported wheels, with the tests that they failed.
CREATE TRIGGER a_failed_import_queues_the_targets AFTER INSERT ON failed_tests
WHEN (SELECT published_at IS NULL AND origin IS NOT NULL FROM wheels WHERE id = new.wheel)
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

CREATE TRIGGER a_yank_ends_the_back_off AFTER UPDATE OF yanked ON wheels
WHEN new.published_at IS NOT NULL AND new.yanked IS NOT old.yanked
BEGIN
    UPDATE targets SET retry_at = 0, failures = 0;
END;

-- The programs of format 3 left out this trigger of 003-publishing.sql.
CREATE TRIGGER IF NOT EXISTS a_published_cell_queues_the_targets AFTER UPDATE OF state ON cells
WHEN new.state = 'published' AND old.state != 'published' AND NOT new.reused
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;

-- Garbage collection.

-- When each release that has not expired ended; the end of time while it has work.
DROP VIEW IF EXISTS release_turns;
CREATE VIEW release_ends AS
SELECT releases.id,
       iif(max(open) OR releases.id IN (SELECT release FROM cells
                                        WHERE state IN ('queued', 'running', 'held')),
           0x7fffffffffffffff,
           max(created_at, ifnull(max(ifnull(finished_at, started_at)), 0))) AS ended
FROM releases LEFT JOIN jobs ON release = releases.id LEFT JOIN attempts ON job = jobs.id
WHERE NOT expired GROUP BY releases.id;

-- Which wheel installers choose.

-- Of two releases of one version, the one that was last submitted, promoted or retried wins.
ALTER TABLE releases ADD COLUMN precedence INTEGER NOT NULL DEFAULT 0;
UPDATE releases SET precedence = id;
CREATE INDEX releases_by_precedence ON releases (precedence);
CREATE INDEX releases_by_project ON releases (project);

-- Which build a wheel was stamped from, so that a failed test counts against its other stamps too.
ALTER TABLE wheels ADD COLUMN share_key TEXT;
ALTER TABLE wheels ADD COLUMN built_by INTEGER;
UPDATE wheels SET share_key = cells.share_key, built_by = cells.built_by
FROM cells WHERE cells.wheel = wheels.id;
CREATE INDEX wheels_by_share_key ON wheels (share_key, channel);

-- The reason with which the farm itself last yanked it. Any other in `yanked` is a person's.
ALTER TABLE wheels ADD COLUMN auto_yanked TEXT;
UPDATE wheels SET auto_yanked = yanked WHERE yanked GLOB 'replaced by *.whl';

-- Dependencies from the same farm.

-- The wheels that a cell's build and its smoke test were given. JSON: file name to sha256.
ALTER TABLE cells ADD COLUMN build_dependencies TEXT NOT NULL DEFAULT '{}';
ALTER TABLE cells ADD COLUMN smoke_dependencies TEXT NOT NULL DEFAULT '{}';
ALTER TABLE cells ADD COLUMN requires TEXT NOT NULL DEFAULT '[]'; -- JSON: what its job needs
CREATE INDEX unfinished_cells ON cells (release, name) WHERE state IN ('queued', 'running');

-- Queued cells that wait for another cell, and have no job meanwhile.
CREATE TABLE waits (
    cell    INTEGER PRIMARY KEY REFERENCES cells ON DELETE CASCADE,
    awaited INTEGER REFERENCES cells ON DELETE SET NULL -- NULL once the wait is over
) STRICT;
CREATE INDEX waits_by_awaited ON waits (awaited);
