/*
 * The result store keeps what compilers have made, by a key. It looks in this worker's cache first,
 * and then in the farm's, which the coordinator serves. No fault of either cache is an error: a
 * lookup misses, or a result is not kept, and that only costs time.
 *
 * A key is a SHA-256 in hex. Other workers have other folders, so it must hash no absolute path.
 */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

typedef struct WyResultStore WyResultStore;

/* For the stage, once: lets every process that knows the attempt's folder open the store. */
bool wy_result_store_prepare(WyStageContext *context, GError **error);

/* Lets idle workers help: the build is about to compile this many files, or is thought to be. */
bool wy_result_store_expect(WyStageContext *context, int64_t files, GError **error);

/* `root` is that folder. Never NULL: if the cell uses no cache, the store keeps nothing. */
WyResultStore *wy_result_store_open(const char *root);
void wy_result_store_close(WyResultStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyResultStore, wy_result_store_close)

/* Keeps files as one entry. They are known by their order, and not by their names. */
void wy_result_store_put(WyResultStore *store, const char *key, const GPtrArray *paths);
/* Writes all the files of an entry, or none. An entry that is damaged is a miss. */
bool wy_result_store_get(WyResultStore *store, const char *key, const GPtrArray *paths);

/*
 * The same for a small entry that changes, such as a list of candidates. The last writer wins, so
 * the farm is asked first. A miss is NULL.
 */
void wy_result_store_write(WyResultStore *store, const char *key, const void *data, size_t size);
GString *wy_result_store_read(WyResultStore *store, const char *key);

/* Sets this process's variables so that ccache uses the farm's cache, beside any of the user's. */
void wy_result_store_lead_ccache(const WyResultStore *store);

/*
 * The workers of one cell share out its compiles. Call this before any lookup, with a name that is
 * the same on each of them. The claim lasts until the store is closed.
 *
 * The worker that links always gets true, once no helper is compiling the file. A helper gets false
 * for a file that another worker has, and then has nothing to do.
 */
bool wy_result_store_claim(WyResultStore *store, const char *name);
