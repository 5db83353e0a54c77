-- Where a wheel's smoke test failed by the package's own fault. It may be on offer all the same:
-- one file can serve several Pythons, and an imported one needs no test.
CREATE TABLE failed_tests (
    wheel  INTEGER NOT NULL REFERENCES wheels ON DELETE CASCADE,
    python TEXT NOT NULL,
    torch  TEXT NOT NULL,
    cuda   TEXT NOT NULL,
    reason TEXT,
    PRIMARY KEY (wheel, python, torch, cuda)
) STRICT;

INSERT OR REPLACE INTO failed_tests
SELECT wheels.id, json_extract(demand, '$.target.python'), json_extract(demand, '$.target.torch'),
       json_extract(demand, '$.target.cuda'), json_extract(result, '$.reason')
FROM attempts JOIN jobs ON jobs.id = job
     JOIN wheels ON sha256 = json_extract(result, '$.inputs.":wheel"')
WHERE outcome = 'failed' AND json_extract(demand, '$.stage') = 'smoke'
  AND json_extract(result, '$.fault') = 'package'
ORDER BY attempts.id;

CREATE TRIGGER a_failed_test_queues_the_targets AFTER INSERT ON failed_tests
WHEN (SELECT published_at FROM wheels WHERE id = new.wheel) IS NOT NULL
BEGIN
    UPDATE targets SET wanted = wanted + 1;
END;
