/* Runs `wheelyard sync` from time to time, in a child, since it waits for git and an index (I7). */
#pragma once

#include "wheelyard/server/db/store.h"
#include "wheelyard/util/formats/yaml.h"

#include <uv.h>

/* `recipes` in a coordinator's settings. */
typedef struct {
    char *folder, *git; /* exactly one */
    char *ref, *subdir;
    char *torch_index;
    int64_t every; /* seconds from the end of one sync to the next */
    int64_t max_cells;
} WyRecipesConfig;
WY_DECLARE_RECORD(WyRecipesConfig, wy_recipes_config);

/* Checks what was read from `node`, and makes its paths absolute. Both may be NULL. */
bool wy_recipes_config_check(WyRecipesConfig *config, const WyYaml *node, GError **error);

typedef struct WySyncSchedule WySyncSchedule;

/* The first sync starts at once. `program` reaches the coordinator as any command does. */
WySyncSchedule *wy_sync_schedule_start(uv_loop_t *loop, WyStore *store,
                                       const WyRecipesConfig *config, const char *program);
/* Kills a sync that is running. The schedule frees itself as the loop runs dry. */
void wy_sync_schedule_stop(WySyncSchedule *schedule);
