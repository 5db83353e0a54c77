/*
 * What the pipeline's files share. Each file calls only those above it here. A function that
 * changes the cell that it is given leaves saving that cell to the caller.
 */
#pragma once

#include "wheelyard/matrix/matrix.h"
#include "wheelyard/server/pipeline/pipeline.h"

/* reuse_keys.c */

/* Sets the cell's build_key, share_key and key, once the release has its snapshot. */
void wy_keys_set(const WyRelease *release, WyCell *cell);
/* Equal for stamps that would give the same bytes. `narrow` is for the cell's Python alone. */
char *wy_keys_stamp(const WyCell *cell, bool narrow);
/* Equal for the cells of a release whose builds differ in nothing but their Python. */
char *wy_keys_cache_group(const WyCell *cell);

/*
 * waits.c. A cell that cannot go on before another has passed or finished stays queued, with no
 * job. It waits for one cell at a time, and is checked again when that wait is over.
 */

/* False, with nothing changed, if `awaited` waits for this cell, however indirectly. */
bool wy_waits_begin(WyStore *store, WyCell *cell, int64_t awaited, const char *reason);
/* Fails the cell until the project that it needs has new work, which queues it again. */
void wy_waits_block(WyStore *store, WyCell *cell, const char *project);
void wy_waits_forget(WyStore *store, const WyCell *cell);
/* The project has new work, so the cells that depend on it are to be checked again. */
void wy_waits_alert(WyStore *store, const char *project);
/* The ids of the cells that are to be checked again. They no longer wait. */
GArray *wy_waits_take_due(WyStore *store);
/* The cells of a release that wait for those of another. */
GPtrArray *wy_waits_on_other_releases(WyStore *store, int64_t release);

/*
 * dependencies.c. Workers see no channel, so the job spec brings them the farm's own wheels.
 * `stage` is WY_STAGE_BUILD or, for a cell whose wheel has been audited, WY_STAGE_SMOKE.
 */

/* Fails, naming them, if the matrix and the unfinished releases need each other in a cycle. */
bool wy_dependencies_check_cycle(WyStore *store, const WyMatrix *matrix, GError **error);
/*
 * Makes the cell wait if the farm is still building something that the stage needs, or blocks it if
 * a recipe wants that built and it is not. Either way, the stage is not to start.
 */
bool wy_dependencies_await(WyStore *store, WyCell *cell, WyStage stage);
/* Notes in the cell the best wheel in its channel for each requirement, direct or indirect. */
void wy_dependencies_resolve(WyStore *store, WyCell *cell, WyStage stage);
/* Whether the stage has the same wheels in both cells. */
bool wy_dependencies_equal(const WyCell *a, const WyCell *b, WyStage stage);
/* Adds the wheels that were last noted for the job's stage to its inputs. */
void wy_dependencies_add(WyJobSpec *spec, const WyCell *cell);

/* transitions.c */

/* Queues the job of a stage, or has the cell wait for a dependency of that stage. */
void wy_transition_to(WyStore *store, WyCell *cell, WyStage stage);
/* Forgets the cell's wheel, and queues a build of its own. */
void wy_transition_build(WyStore *store, WyCell *cell);
/* Gives the cell the raw wheel of another, with all that is known of it. */
void wy_transition_adopt_build(WyCell *cell, const WyCell *from);
/* The same, with the stamped wheel and what that was tested with. */
void wy_transition_adopt_wheel(WyCell *cell, const WyCell *from);
/* Before a retry or a promotion: gives the release precedence, as if it were new. */
void wy_transition_reopen(WyStore *store, WyRelease *release);

/*
 * stamping.c (I9). An abi3 or py3 tag offers one file to many Pythons, and a channel cannot leave
 * one of them out. So once a build fails on one, it is narrowed: each of the others gets a stamp
 * with the tags of that Python alone.
 *
 * A failure counts against every wheel with the same share key, until a wheel with that key passes
 * on that Python. Against the very build that failed, it counts until that build passes there.
 */

/* Whether these tags, as WyWheel has them, can admit more than one Python. */
bool wy_stamp_is_wide(const char *tags);
/* Whether the cell's build, with these tags, would be offered to another Python where it failed. */
bool wy_stamp_must_narrow(WyStore *store, const WyCell *cell, const char *tags);
/* A Python that a wheel of a channel admits although it failed there; or NULL. */
char *wy_stamp_failed_python(WyStore *store, const WyWheel *wheel);
/* Whether a stamped wheel needs a new name, with a higher build number, to be chosen there. */
bool wy_stamp_is_behind(WyStore *store, const WyWheel *wheel, const WyBuildConfig *config);
/* Reserves a name for the cell's raw wheel, unless the same stamp has one that is not behind. */
void wy_stamp_queue(WyStore *store, WyCell *cell);
/* Whether gc has left what another stamp of the cell's wheel needs. */
bool wy_stamp_can_repeat(WyStore *store, const WyRelease *release, const WyCell *cell,
                         const WyWheel *wheel);
/* Stamps the cell's wheel again, with the tags of the cell's Python alone. */
void wy_stamp_queue_narrow(WyStore *store, WyCell *cell, const WyWheel *wheel);

/* yanking.c, which publication.c calls */

/* Unlike a person's yank, this one says nothing against the build, which may be stamped again. */
void wy_yank_automatically(WyStore *store, int64_t wheel, const char *reason);
/*
 * Yanks each wheel that shares the cell's key and admits a Python where it failed. The Pythons that
 * it served are stamped anew in the cell's release, which gains a cell for each that it lacks. The
 * cell itself is left to the caller.
 */
void wy_yank_failed_builds(WyStore *store, const WyRelease *release, WyCell *cell);

/*
 * build_reuse.c. A cell may reuse the raw wheel of another with the same share key and build
 * dependencies, if that wheel's ABI range covers its torch and Python. It is then stamped, audited
 * and tested like any other. If it fails there, although it passed in the cell that built it, the
 * cell is built from source.
 */

/* Starts a cell once its release has a snapshot, and skips what has already been done. */
void wy_reuse_start_cell(WyStore *store, const WyRelease *release, WyCell *cell);
/* Gives the cell a raw wheel that is already built, if there is one for it. */
bool wy_reuse_take_build(WyStore *store, const WyRelease *release, WyCell *cell);
/* Cancels the builds of the cells that can use this one's new raw wheel, and gives it to them. */
void wy_reuse_share_build(WyStore *store, const WyCell *builder);
/* Rebuilds the cells in which a reused wheel failed. Call it once `ended` has been saved. */
void wy_reuse_rebuild_failed(WyStore *store, const WyCell *ended);

/* stages.c, which dispatch.c calls with the scheduler's decisions */

/* Sets the job's cells to running, and chooses the farm's own wheels that the job is given. */
void wy_pipeline_start(WyStore *store, int64_t job);
/* Ends the job with its result, whose outputs are stored, and moves its cells on. */
void wy_pipeline_finish(WyStore *store, int64_t job, int64_t attempt, const WyResult *result);
/* Ends a job that no worker will ever take: a build is skipped, and anything later fails. */
void wy_pipeline_give_up(WyStore *store, int64_t job, const char *reason);
