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

static char *digest_of(const char *object)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(object, false, NULL);
    return file ? wy_object_digest(g_mapped_file_get_contents(file), g_mapped_file_get_length(file))
                : NULL;
}

/* Returns the digest; or NULL, if the compiler refuses what the cache had an object for. */
static char *compile_anew(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                          const char *object)
{
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(command);
    g_ptr_array_insert(argv, 0, wy_path(plan->root, "bin", WY_MISS_STAND_IN));
    g_unsetenv(WY_MISS_NOTES);
    g_remove(object); /* which ccache may have linked to its own copy */
    return wy_run_inheriting(argv, NULL) == 0 ? digest_of(object) : NULL;
}

static WyVerification compare(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                              const char *object)
{
    g_autofree char *cached = digest_of(object);
    g_autofree char *first = compile_anew(plan, command, object);
    if (wy_equal(cached, first))
        return WY_VERIFIED;

    /* An nvcc that takes no seed may not repeat itself, and a compile may be killed. */
    g_autofree char *second = compile_anew(plan, command, object);
    if (wy_equal(cached, second))
        return WY_VERIFIED;
    if (!wy_equal(first, second))
        return WY_UNREPEATABLE;
    fprintf(stderr, "wheelyard: error: the cached object of %s differs from a new one\n",
            (char *)command->sources->pdata[0]);
    return WY_MISMATCH;
}

WyVerification wy_verify_object(const WyLauncherPlan *plan, const WyCompilerCommand *command,
                                const char *scratch)
{
    /* If the file does use pybind11, the new object has its symbols even so, and differs. */
    g_autofree char *object = wy_compiler_command_object(command, command->sources->pdata[0]);
    g_autoptr(WyCompilerCommand) trimmed = wy_object_file_may_use_python(object)
                                               ? NULL
                                               : wy_command_without_pybind11(command, scratch);
    return compare(plan, trimmed ? trimmed : command, object);
}
