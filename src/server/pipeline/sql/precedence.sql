-- Both of these leave out the tags of one other Python, and the rest of the sifting to the caller.

-- name: rivals
SELECT id, filename, tags, build, origin,
       (SELECT json_extract(outline, '$.requires_python') FROM manifests WHERE wheel = wheels.id)
           AS requires_python
FROM wheels INDEXED BY sibling_wheels
WHERE project = :project AND version IN (SELECT value FROM json_each(:versions))
  AND channel = :channel AND published_at IS NOT NULL AND yanked IS NULL AND filename != :filename
  AND (tags NOT GLOB 'cp3*-cp3*' OR instr(tags, 'cp3' || :minor));

-- name: rivals_in_a_variant
SELECT id, filename, tags, build, origin,
       (SELECT json_extract(outline, '$.requires_python') FROM manifests WHERE wheel = wheels.id)
           AS requires_python
FROM wheels INDEXED BY sibling_wheels
WHERE project = :project AND version IN (SELECT value FROM json_each(:versions))
  AND channel = :channel AND json_extract(target, '$.variant') = :variant
  AND published_at IS NOT NULL AND yanked IS NULL AND filename != :filename
  AND (tags NOT GLOB 'cp3*-cp3*' OR instr(tags, 'cp3' || :minor));
