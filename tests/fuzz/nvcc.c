/* What nvcc and cicc write: bitcode, or else a dry run and PTX. */
#include "target.h"

#include "../../src/build/nvcc/private.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    g_autofree char *hash = wy_bitcode_hash(data, size, names);
    g_assert_true(!hash || wy_hash_is_valid(hash));

    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(WyDryRun) dry_run = wy_dry_run_parse(text->str, "/keep");
    g_assert_true(!dry_run || dry_run->steps->len >= 4);

    g_autoptr(GPtrArray) from = wy_strings_of("$str", "$str$1", "table$12");
    g_autoptr(GPtrArray) to = wy_strings_of("$str$1", "$str", "table$7");
    g_autoptr(GString) renamed = wy_ptx_rename(text, from, to);
    g_autoptr(GString) restored = renamed ? wy_ptx_rename(renamed, to, from) : NULL;
    g_assert_true(!renamed || (restored && g_string_equal(restored, text)));
    return 0;
}
