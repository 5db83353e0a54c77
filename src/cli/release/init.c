#include "wheelyard/cli/release/commands.h"

#include "wheelyard/build/source/argument.h"
#include "wheelyard/cli/release/release.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/base/file.h"

/* The relative path from one folder to another. Both are absolute. */
static char *relative_path(const char *from, const char *to)
{
    g_autoptr(GPtrArray) up = wy_strings_split(from, "/" G_DIR_SEPARATOR_S);
    g_autoptr(GPtrArray) down = wy_strings_split(to, "/" G_DIR_SEPARATOR_S);
    guint shared = 0;
    while (shared < MIN(up->len, down->len) && g_str_equal(up->pdata[shared], down->pdata[shared]))
        shared++;
    if (shared == 0)
        return g_strdup(to);
    g_ptr_array_remove_range(down, 0, shared);
    for (guint i = shared; i < up->len; i++)
        g_ptr_array_insert(down, 0, g_strdup(".."));
    return down->len ? wy_strings_join(down, "/") : g_strdup(".");
}

/* The one cell to try first: of the newest torch, with the Python that most of its users have. */
static char *first_cell(const char *path)
{
    g_autoptr(WyMatrix) matrix = wy_matrix_load(path, NULL);
    g_autoptr(GPtrArray) plan = matrix ? wy_cli_plan_only(matrix, NULL, NULL) : NULL;
    const char *id = NULL;
    if (plan)
        WY_EACH (const WyPlannedCell, cell, plan)
            if (!cell->skipped &&
                (!id || wy_equal(cell->target.python, wy_torch_usual_python(cell->target.torch))))
                id = cell->id;
    return g_strdup(id);
}

static void print_next_step(const char *path)
{
    g_autofree char *word = wy_text_shell_word(path);
    g_autofree char *cell = first_cell(path);
    wy_cli_print("Wrote %s. Look it over, then try one cell:\n  wheelyard build %s --only %s\n",
                 path, word, cell ? cell : "CELL");
}

/* A matrix names local files from its own folder, so that the two can be moved together. */
static char *infer(WyOpenSource *source, const char *output, GError **error)
{
    g_autofree char *file = g_canonicalize_filename(output, NULL);
    g_autofree char *beside = g_path_get_dirname(file);
    WySourceSpec *spec = &source->spec;
    if (spec->path)
        wy_take(&spec->path, relative_path(beside, spec->path));
    if (wy_source_sdist_is_file(spec))
        wy_take(&spec->sdist, relative_path(beside, spec->sdist));
    return wy_matrix_init(&(WyInitRequest){source->root, spec, source->version}, error);
}

WyExitStatus wy_cli_init(WyCli *cli, GError **error)
{
    g_autofree char *output = NULL, *ref = NULL, *subdir = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write it here, or with - to standard output (matrix.yaml, in SOURCE if that is a folder)",
         "FILE"},
        {"ref", 0, 0, G_OPTION_ARG_STRING, &ref, "Read this tag, branch or commit", "REF"},
        {"subdir", 0, 0, G_OPTION_ARG_FILENAME, &subdir,
         "The project is in this folder of the source", "DIR"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_PLAIN, options, 0, 1, error))
        return WY_EXIT_ERROR;
    const char *given = wy_cli_argument(cli, 0) ? wy_cli_argument(cli, 0) : ".";
    if (!output)
        output = wy_path(wy_file_is_folder(given) ? given : "", "matrix.yaml");
    bool to_file = !g_str_equal(output, "-");
    if (to_file && wy_file_exists(output))
        return wy_cli_fail(error, WY_ERROR_INPUT, "%s exists; remove it, or give another --output",
                           output);

    g_autoptr(WyOpenSource) source = wy_source_open(given, ref, subdir, WY_CLONE_AS_COMMIT, error);
    g_autofree char *text = source ? infer(source, output, error) : NULL;
    if (!text || (to_file && !wy_file_write(output, text, -1, error)))
        return WY_EXIT_ERROR;

    g_autoptr(json_t) json = json_pack("{so so}", "file", wy_json_string(to_file ? output : NULL),
                                       "matrix", wy_json_string(text));
    if (cli->json)
        wy_cli_print_json(json);
    else if (to_file)
        print_next_step(output);
    else
        wy_cli_print("%s", text);
    return WY_EXIT_YES;
}
