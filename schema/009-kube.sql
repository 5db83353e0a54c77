-- Why a pool is starting no workers. `status` reads it here, even without asking the coordinator.
CREATE TABLE pool_troubles (pool TEXT PRIMARY KEY, trouble TEXT NOT NULL) STRICT;
