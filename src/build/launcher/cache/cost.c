#include "cache.h"

#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/os/usage.h"

#include <string.h>

typedef struct {
    int64_t cell; /* the one that compiled it */
    int64_t cost_ms, saved_ms;
} Cost;

static const WyField cost_fields[] = {
    WY_FIELD(Cost, cell), WY_FIELD(Cost, cost_ms), WY_FIELD(Cost, saved_ms), {0}};
static const WyRecordType cost_type = {sizeof(Cost), cost_fields};

/* ccache keeps its own keys to itself, so the object's bytes serve as one. */
static char *key_of(const WyCompilerCommand *command)
{
    g_autofree char *object = wy_compiler_command_object(command, command->sources->pdata[0]);
    g_autofree char *content = wy_hash_file(object, NULL);
    g_autofree char *text = g_strconcat("cost of ", content, NULL);
    return wy_hash_bytes(text, strlen(text));
}

void wy_cost_note(const WyLauncherPlan *plan, WyResultStore *store,
                  const WyCompilerCommand *command, int64_t cost_ms, int64_t saved_ms)
{
    g_autofree char *key = key_of(command);
    g_autofree char *text =
        wy_record_to_text(&cost_type, &(Cost){plan->sharing.cell, cost_ms, saved_ms});
    wy_result_store_write(store, key, text, strlen(text));
}

int64_t wy_cost_saved(const WyLauncherPlan *plan, WyResultStore *store,
                      const WyCompilerCommand *command)
{
    g_autofree char *key = key_of(command);
    g_autoptr(GString) text = wy_result_store_read(store, key);
    g_autofree Cost *cost = text ? wy_record_from_text(&cost_type, text->str, NULL) : NULL;
    if (!cost)
        return 0;
    /* What a helper or an earlier attempt of this cell compiled, the cell has paid for. */
    if (cost->cell == plan->sharing.cell)
        return cost->saved_ms;
    int64_t spent_ms = wy_usage_so_far().cpu_ms;
    return MAX(cost->cost_ms - spent_ms, 0);
}
