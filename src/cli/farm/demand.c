#include "wheelyard/cli/farm/demand.h"

#include "wheelyard/cli/common/local.h"
#include "wheelyard/server/web/misses.h"

#include <inttypes.h>

#define DEFAULT_TOP 20

typedef struct {
    GPtrArray *wanted; /* WyMiss */
    int64_t next;      /* the offset of the next page; 0 after the last */
} Page;
WY_DECLARE_RECORD(Page, demand_page);
static const WyField demand_page_fields[] = {
    WY_RECORDS(Page, wanted, wy_miss_type), WY_FIELD(Page, next), {0}};
WY_DEFINE_RECORD(Page, demand_page);

static GPtrArray *read_wanted(WyClient *client, guint top, GError **error)
{
    g_autoptr(GPtrArray) wanted = wy_record_list(&wy_miss_type);
    int64_t offset = 0;
    do {
        g_autoptr(json_t) reply = wy_client_get(client, error, "/demand?offset=%" PRId64, offset);
        g_autoptr(Page) page = reply ? wy_record_from_json(&demand_page_type, reply, error) : NULL;
        if (!page)
            return NULL;
        while (page->wanted->len && wanted->len < top)
            g_ptr_array_add(wanted, g_ptr_array_steal_index(page->wanted, 0));
        offset = page->next > offset ? page->next : 0;
    } while (offset && wanted->len < top);
    return g_steal_pointer(&wanted);
}

static void print_miss(const WyMiss *miss)
{
    const char *const parts[][2] = {
        {"torch ", miss->torch},   {"cuda ", miss->cuda},
        {"Python ", miss->python}, {"", miss->os},
        {"", miss->variant},       {"GPU ", miss->gpu},
        {"driver ", miss->driver}, {"glibc ", miss->glibc},
    };
    wy_cli_print("%6" PRId64 "  %s%s", miss->count, miss->project,
                 miss->version ? miss->version : "");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i][1])
            wy_cli_print("%s %s%s", i ? "," : " on", parts[i][0], parts[i][1]);
    wy_cli_print("\n");
    if (miss->advice)
        wy_cli_print("        %s%s\n", miss->advice, miss->line ? ":" : "");
    if (miss->line)
        wy_cli_print("          %s\n", miss->line);
    WY_EACH (const char, note, miss->notes)
        wy_cli_print("        %s\n", note);
}

WyExitStatus wy_cli_demand(WyCli *cli, GError **error)
{
    int top = DEFAULT_TOP;
    const GOptionEntry options[] = {
        {"top", 0, 0, G_OPTION_ARG_INT, &top,
         "Show this many stacks (" G_STRINGIFY(DEFAULT_TOP) ")", "N"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER, options, 0, 0, error))
        return WY_EXIT_ERROR;
    if (top < 1)
        return wy_cli_fail(error, WY_ERROR_INPUT, "--top takes a number from 1 up");

    /* As a writer would, so that a running coordinator is asked: it has the latest counts. */
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_WRITE, error);
    g_autoptr(GPtrArray) wanted = client ? read_wanted(client, (guint)top, error) : NULL;
    if (!wanted)
        return WY_EXIT_ERROR;
    if (cli->json) {
        g_autoptr(json_t) json =
            json_pack("{so}", "wanted", wy_records_to_json(&wy_miss_type, wanted));
        wy_cli_print_json(json);
        return WY_EXIT_YES;
    }
    wy_cli_print(wanted->len ? " ASKED  FOR\n"
                             : "Nobody has asked for a wheel that the farm lacks.\n");
    WY_EACH (const WyMiss, miss, wanted)
        print_miss(miss);
    return WY_EXIT_YES;
}
