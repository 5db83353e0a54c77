/* --verify-cache. Whatever kind a hit is of, it ends in an object, so that is what is compared. */
#include "cache.h"

#include <glib/gstdio.h>

#define ONE_IN 10

bool wy_verify_chooses(const WyLauncherPlan *plan, const WyCompilerCommand *command, WyHit hit)
{
    g_autofree char *marks = wy_path(plan->root, "verified");
    g_autofree char *mark =
        g_strdup_printf("%s/%s-%d", marks, wy_hit_names[hit], (int)command->language);
    bool is_first = wy_folder_make(marks, NULL) && g_mkdir(mark, 0777) == 0;
    return is_first || g_random_int_range(0, ONE_IN) == 0;
}

static char *digest_of(const char *object, bool any_order)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(object, false, NULL);
    if (!file)
        return NULL;
    const char *data = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    return any_order ? wy_object_unordered_digest(data, size) : wy_object_digest(data, size);
}

/* Returns the digest; or NULL, if the compiler refuses what the cache had an object for. */
static char *compile_anew(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                          const char *object, bool any_order)
{
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(command);
    g_ptr_array_insert(argv, 0, wy_path(plan->root, "bin", WY_MISS_STAND_IN));
    g_unsetenv(WY_MISS_NOTES);
    g_remove(object); /* which ccache may have linked to its own copy */
    return wy_run_inheriting(argv, NULL) == 0 ? digest_of(object, any_order) : NULL;
}

static WyVerification compare(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                              const char *object, bool any_order)
{
    g_autofree char *cached = digest_of(object, any_order);
    g_autofree char *first = compile_anew(plan, command, object, any_order);
    if (wy_equal(cached, first))
        return WY_VERIFIED;

    /* An nvcc that takes no seed may not repeat itself, and a compile may be killed. */
    g_autofree char *second = compile_anew(plan, command, object, any_order);
    if (wy_equal(cached, second))
        return WY_VERIFIED;
    if (!wy_equal(first, second))
        return WY_UNREPEATABLE;
    fprintf(stderr, "wheelyard: error: the cached object of %s differs from a new one\n",
            (char *)command->sources->pdata[0]);
    return WY_MISMATCH;
}

static bool reads_python(const WyCompilerCommand *command)
{
    g_autoptr(GString) rule = wy_file_read(command->header_list, WY_MAX_METADATA_BYTES, NULL);
    return rule && wy_matches("\\.\\./python/", rule->str);
}

WyVerification wy_verify_object(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                                const char *scratch)
{
    g_autofree char *object = wy_compiler_command_object(command, command->sources->pdata[0]);
    if (!command->header_list || !reads_python(command) || wy_object_file_may_use_python(object))
        return compare(plan, command, object, false);

    /*
     * It may be another Python's, and GCC's order of functions depends on unused declarations too.
     * If the file does use pybind11, the new object has its symbols even when trimmed, and differs.
     */
    g_autoptr(WyCompilerCommand) trimmed = wy_command_without_pybind11(command, scratch);
    return compare(plan, trimmed ? trimmed : command, object, true);
}
