-- A helper compiles some files of a build into the farm's cache. It never decides the job.
ALTER TABLE attempts ADD COLUMN helps INTEGER NOT NULL DEFAULT 0;
