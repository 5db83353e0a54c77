/* Takes a request of ccache's, or an entry of the result store, which is also packed as parts. */
#include "target.h"

#include "../../src/build/results/ccache_remote.h"
#include "../../src/build/results/entry.h"
#include "wheelyard/build/results/folder.h"
#include "wheelyard/util/base/hash.h"

#include <string.h>

static void read_request(const char *data, size_t size)
{
    g_autofree char *head = g_strndup(data, MIN(size, WY_MAX_CCACHE_HEAD_BYTES));
    WyCcacheRequest request = {0};
    if (wy_ccache_request_parse(head, "secret", &request) != 0) {
        g_assert_null(request.key);
        return;
    }
    g_assert_nonnull(strstr(head, " secret\r\n"));
    g_assert_true(wy_hash_is_valid(request.key));
    g_assert_true(request.body_size >= 0 && request.body_size <= WY_MAX_CACHE_ENTRY_BYTES);
    g_free(request.key);
}

static void assert_round_trip(const GPtrArray *parts)
{
    g_autoptr(GString) entry = wy_entry_pack(parts);
    g_autoptr(GPtrArray) again = wy_entry_unpack(entry->str, entry->len, parts->len);
    WY_EACH (GBytes, part, parts)
        g_assert_true(g_bytes_equal(part, again->pdata[part_index]));
    g_assert_null(wy_entry_unpack(entry->str, entry->len, parts->len + 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_request((const char *)data, size);
    g_autoptr(GPtrArray) unpacked = wy_entry_unpack((const char *)data, size, 1);
    g_autoptr(GPtrArray) parts = fuzz_split(data, size);
    assert_round_trip(unpacked ? unpacked : parts);
    return 0;
}
