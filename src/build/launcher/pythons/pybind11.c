/*
 * GCC emits the vtable of pybind11::error_already_set into every file that includes pybind11.h, and
 * with it hundreds of functions that nothing calls and that differ by Python. `#pragma interface`
 * tells it that the classes of a header are emitted elsewhere, and #line says which header.
 */
#include "../cache/cache.h"

/* #line must spell it as the preprocessor does, which may be pybind11/detail/../pytypes.h. */
#define PYBIND11_TYPES "\\s([\\w@%+=:,./-]*/pybind11/([\\w./]*/)?pytypes\\.h)\\s"

/* Otherwise GCC keeps pybind11's unused static tables too, and they would need those classes. */
static bool optimises(const WyCompilerCommand *command)
{
    bool last = false;
    WY_EACH (const char, word, command->words)
        if (g_str_has_prefix(word, "-O"))
            last = !g_str_equal(word, "-O0");
    return last;
}

WyCompilerCommand *wy_command_without_pybind11(const WyCompilerCommand *command,
                                               const char *scratch)
{
    if (command->driver != WY_DRIVER_GCC || !command->header_list || !optimises(command))
        return NULL;
    g_autoptr(GString) rule = wy_file_read(command->header_list, WY_MAX_METADATA_BYTES, NULL);
    g_autofree char *types = rule ? wy_capture(PYBIND11_TYPES, rule->str) : NULL;
    if (!types)
        return NULL;

    g_autofree char *path = wy_path(scratch, "without_pybind11.h");
    g_autofree char *text =
        g_strdup_printf("#ifndef __clang__\n#line 1 \"%s\"\n#pragma interface\n#endif\n", types);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL))
        return NULL;
    g_autoptr(GPtrArray) argv = wy_compiler_command_argv(command);
    g_ptr_array_insert(argv, 1, g_strdup("-include"));
    g_ptr_array_insert(argv, 2, g_steal_pointer(&path));
    WyCompilerCommand *trimmed = wy_compiler_command_parse(argv);
    wy_take(&trimmed->header_list, wy_path(scratch, "without_pybind11.d"));
    return trimmed;
}
