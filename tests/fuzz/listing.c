/* Takes a page of links, as a source of wheels and as torch's index, or an installer's settings. */
#include "target.h"

#include "../../src/build/source/torch_index.h"
#include "../../src/compat/sources/remote.h"
#include "../../src/compat/sources/user_index.h"
#include "wheelyard/compat/sources/shortlist.h"

#include <string.h>

static const WySourceTable *public_sources(void)
{
    static WySourceTable *table;
    g_unsetenv("WHEELYARD_SOURCES");
    return table ? table : (table = wy_source_table_load(NULL));
}

static void shortlist(const WyListing *listing, const WyWheelSource *source, bool far)
{
    g_autoptr(WyStack) stack =
        wy_stack_of_build_config(&(WyBuildConfig){"2.13.0", "13.0", "3.12", "linux"});
    const WyWanted wanted = {stack, WY_STRING_ABI_CXX11, .labels = public_sources()->labels};
    const WyListingRequest request = {source, "ops", stack->torch, stack->cuda};
    g_autoptr(GPtrArray) wheels = g_ptr_array_new_with_free_func(wy_public_wheel_free);
    wy_shortlist_add(wheels, &request, listing, WY_PUBLISHER_PROJECT, &wanted, far);
    WY_EACH (const WyPublicWheel, wheel, wheels) {
        g_assert_true(far == (wheel->distance > 0));
        g_autoptr(WyBuildConfig) config = wy_public_wheel_config(wheel, stack);
        g_assert_true(!config || (config->torch && config->cuda));
    }
}

static void read_page(GString *page)
{
    g_autoptr(WyListing) listing = wy_listing_new();
    const WyHttpReply reply = {200, "https://example.org/simple/ops/", .body = page};
    wy_wheel_links_add_page(listing->links, &reply, "ops", false);
    WY_EACH (const WyWheelLink, link, listing->links)
        g_assert_true(wy_url_is_remote(link->url) && !strchr(link->filename, '/'));

    const GPtrArray *sources = public_sources()->sources;
    const WyWheelSource *source = sources->pdata[page->len % sources->len];
    shortlist(listing, source, false);
    shortlist(listing, source, true);
}

static void read_torch_index(const GString *page)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_free(fuzz_write(folder, "torch/index.html", page->str, page->len));
    g_setenv("WHEELYARD_CACHE", folder, true);
    g_autoptr(GPtrArray) cudas = wy_strings_of("13.0", "cpu");
    WyTorchIndex *index = wy_torch_index_new(folder);
    g_assert_true(wy_torch_index_read(index, cudas, false, NULL));
    g_autoptr(GPtrArray) builds = wy_torch_index_builds(index, cudas, true, NULL);
    for (guint i = 0; builds && i < builds->len; i++) {
        const WyBuildConfig *build = builds->pdata[i];
        g_assert_true(build->torch && build->cuda && build->python && build->os);
    }
    wy_torch_index_free(index);
}

static void read_settings(const GString *text)
{
    g_autoptr(WyScratch) folder = wy_scratch_new(NULL);
    g_autofree char *path = fuzz_write(folder, "settings", text->str, text->len);
    g_unsetenv("UV_DEFAULT_INDEX");
    g_unsetenv("UV_INDEX_URL");
    g_unsetenv("PIP_INDEX_URL");
    g_setenv("UV_CONFIG_FILE", path, true);
    g_setenv("PIP_CONFIG_FILE", path, true);
    g_autofree char *url = wy_user_index();
    g_assert_true(!url || strstr(url, "://"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    if (*text->str == '[')
        read_settings(text);
    else if (strstr(text->str, "torch-"))
        read_torch_index(text);
    else
        read_page(text);
    return 0;
}
