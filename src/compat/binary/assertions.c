/* The messages that torch's internal assertions leave among a binary's constants. */
#include "cursor.h"

#define PREFIX "INTERNAL ASSERT FAILED at "
#define MAX_ASSERTIONS 1024
#define MAX_PLACE_BYTES 512

/* What follows the prefix: "/usr/torch/include/ATen/core/ivalue.h":652, please report a bug... */
static char *place_at(WyCursor text)
{
    char start[MAX_PLACE_BYTES] = "";
    for (size_t i = 0; i < MIN(text.size, sizeof start - 1); i++)
        start[i] = (char)wy_cursor_u8(text, i);
    g_autoptr(GPtrArray) parts = wy_captures("^\"[^\"]*?(\\w{1,64}\\.h)\"(:\\d{1,6}),", start);
    return parts ? g_strconcat(parts->pdata[1], parts->pdata[2], NULL) : NULL;
}

void wy_assertions_read(WyCursor constants, GPtrArray *places)
{
    for (int count = 0; count < MAX_ASSERTIONS && wy_cursor_seek(&constants, PREFIX); count++) {
        char *place = place_at(constants);
        if (place)
            g_ptr_array_add(places, place);
    }
    wy_strings_sort(places);
}
