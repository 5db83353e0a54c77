/* `nvcc --dryrun` prints each variable that it would set and each line that it would run. */
#include "private.h"

#include "wheelyard/util/base/file.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/usage.h"

#include <stdlib.h>
#include <string.h>

/* These make nvcc print or keep more than the steps do, or read options that are not seen here. */
#define NEEDS_NVCC                                                                                 \
    "^--?(keep|keep-dir|save-temps|clean|clean-targets|v|verbose|time|dryrun|optf|options-file|"   \
    "fdevice-time-trace|src-in-ptx|source-in-ptx|odir|output-directory)(=|$)"
#define PASSES_ON_NEXT_WORD "^(-X\\w+|--\\w+-options)$"
#define THREADS "^(?:-t|--threads)=?(\\d*)$"

/* A line that the shell would only split into words. */
#define PLAIN_LINE "^(?:[\\w =.,:+/@%-]++|\"[^\"$`\\\\]*+\")*+$"

static const struct {
    const char *start;
    WyNvccStepKind kind;
} tools[] = {
    {"cudafe++ ", WY_NVCC_CUDAFE},          {"cicc ", WY_NVCC_CICC},
    {"\"$CICC_PATH/cicc\" ", WY_NVCC_CICC}, {"ptxas ", WY_NVCC_PTXAS},
    {"fatbinary ", WY_NVCC_FATBINARY},
};

char **wy_option_slot(const GPtrArray *argv, const char *option)
{
    for (guint i = argv->len; i > 1; i--)
        if (g_str_equal(argv->pdata[i - 2], option))
            return (char **)&argv->pdata[i - 1];
    return NULL;
}

const char *wy_option_value(const GPtrArray *argv, const char *option)
{
    char **slot = wy_option_slot(argv, option);
    return slot ? *slot : NULL;
}

bool wy_intermediate_write(const char *path, const char *data, gssize size, GError **error)
{
    return g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0666, error);
}

static void step_free(void *data)
{
    WyNvccStep *step = data;
    g_ptr_array_unref(step->argv);
    g_free(step->input);
    g_free(step->output);
    g_free(step);
}

void wy_dry_run_free(WyDryRun *dry_run)
{
    g_ptr_array_unref(dry_run->steps);
    g_hash_table_unref(dry_run->env);
    g_string_free(dry_run->messages, true);
    g_free(dry_run->folder);
    g_free(dry_run);
}

/* Takes the words. */
static WyNvccStep *add_step(WyDryRun *dry_run, WyNvccStepKind kind, GPtrArray *argv,
                            const char *output)
{
    WyNvccStep *step = g_new0(WyNvccStep, 1);
    *step = (WyNvccStep){kind, argv, .output = g_strdup(output)};
    g_ptr_array_add(dry_run->steps, step);
    return step;
}

static GPtrArray *words_of(const char *line)
{
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(line, NULL, &words, NULL)
               ? wy_strings_from((const char *const *)words)
               : NULL;
}

/* Such a file, a profile for instance, would decide the result and be in no key. */
static bool reads_other_files(const WyDryRun *dry_run, const GPtrArray *argv)
{
    for (guint i = 1; i < argv->len; i++) {
        const char *word = argv->pdata[i], *value = strchr(word, '=');
        if (!g_str_has_prefix(word, dry_run->folder) &&
            !g_str_has_prefix(argv->pdata[i - 1], "--orig_src_") &&
            g_file_test(value ? value + 1 : word, G_FILE_TEST_IS_REGULAR))
            return true;
    }
    return false;
}

static bool find_files(const WyDryRun *dry_run, WyNvccStep *step)
{
    const char *suffix = step->kind == WY_NVCC_CICC ? ".ii" : ".ptx";
    WY_EACH (const char, word, step->argv)
        if (g_str_has_prefix(word, dry_run->folder) && g_str_has_suffix(word, suffix))
            wy_set(&step->input, word);
    wy_set(&step->output, wy_option_value(step->argv, "-o"));
    bool has_place = step->output ? g_str_has_prefix(step->output, dry_run->folder)
                                  : step->kind == WY_NVCC_PTXAS;
    return step->input && has_place && !reads_other_files(dry_run, step->argv);
}

static bool add_tool(WyDryRun *dry_run, WyNvccStepKind kind, const char *line)
{
    GPtrArray *argv = wy_matches(PLAIN_LINE, strchr(line, ' ')) ? words_of(line) : NULL;
    if (!argv)
        return false;
    WyNvccStep *step = add_step(dry_run, kind, argv, NULL);
    if (*line == '"') {
        const char *folder = g_hash_table_lookup(dry_run->env, "CICC_PATH");
        if (!folder)
            return false;
        wy_take((char **)&argv->pdata[0], wy_path(folder, "cicc"));
    }
    return (kind != WY_NVCC_CICC && kind != WY_NVCC_PTXAS) || find_files(dry_run, step);
}

/* nvcc leaves the words of -Xcompiler to the shell, so the shell gets the line here too. */
static bool add_host_compiler(WyDryRun *dry_run, const char *line)
{
    g_autoptr(GPtrArray) words = words_of(line);
    const char *output = words ? wy_option_value(words, "-o") : NULL;
    if (!output || !wy_equal(wy_option_value(words, "-x"), "c++") ||
        wy_strings_has(words, "-E") == wy_strings_has(words, "-c"))
        return false;
    add_step(dry_run, wy_strings_has(words, "-E") ? WY_NVCC_PREPROCESS : WY_NVCC_HOST_COMPILE,
             wy_strings_of("/bin/sh", "-c", line), output);
    return true;
}

static bool add_line(WyDryRun *dry_run, const char *line)
{
    if (!g_str_has_prefix(line, "#$ ")) {
        g_string_append_printf(dry_run->messages, "%s\n", line);
        return wy_matches("^nvcc warning", line);
    }
    line += strlen("#$ ");
    g_autoptr(GPtrArray) variable = wy_captures("^(\\w+)=(.*)$", line);
    if (variable) {
        wy_map_set(dry_run->env, variable->pdata[1], variable->pdata[2]);
        return true;
    }
    g_autofree char *rule = wy_capture("^-- Filter Dependencies -- > (.+)$", line);
    if (rule)
        return add_step(dry_run, WY_NVCC_DEPENDENCIES, wy_strings_new(), rule);
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (g_str_has_prefix(line, tools[i].start))
            return add_tool(dry_run, tools[i].kind, line);
    return add_host_compiler(dry_run, line);
}

/* The steps that make GPU code come before fatbinary, and the one host compile ends it all. */
static bool has_known_shape(const WyDryRun *dry_run)
{
    int count[WY_NVCC_HOST_COMPILE + 1] = {0};
    const WyNvccStep *cicc = NULL;
    WY_EACH (const WyNvccStep, step, dry_run->steps) {
        if (step->kind != WY_NVCC_PTXAS)
            cicc = step->kind == WY_NVCC_CICC ? step : NULL;
        if (count[WY_NVCC_HOST_COMPILE] || (step->input && count[WY_NVCC_FATBINARY]) ||
            (step->kind == WY_NVCC_PTXAS && !(cicc && wy_equal(step->input, cicc->output))))
            return false;
        count[step->kind]++;
    }
    return count[WY_NVCC_CICC] && count[WY_NVCC_CUDAFE] == 1 && count[WY_NVCC_FATBINARY] == 1 &&
           count[WY_NVCC_HOST_COMPILE] == 1;
}

WyDryRun *wy_dry_run_parse(const char *text, const char *folder)
{
    g_autoptr(WyDryRun) dry_run = g_new0(WyDryRun, 1);
    *dry_run = (WyDryRun){g_ptr_array_new_with_free_func(step_free), wy_environment_current(),
                          g_string_new(NULL), g_strdup(folder), .threads = 1};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && !add_line(dry_run, *line))
            return NULL;
    return has_known_shape(dry_run) ? g_steal_pointer(&dry_run) : NULL;
}

/* The dry run of CUDA 12 fails with --threads, so the option is taken out and served here. */
static GPtrArray *without_threads(const GPtrArray *argv, int *threads)
{
    g_autoptr(GPtrArray) kept = wy_strings_new();
    for (guint i = 0; i < argv->len; i++) {
        const char *word = argv->pdata[i];
        bool is_own = i == 0 || !wy_matches(PASSES_ON_NEXT_WORD, argv->pdata[i - 1]);
        if (is_own && wy_matches(NEEDS_NVCC, word))
            return NULL;
        g_autofree char *number = is_own ? wy_capture(THREADS, word) : NULL;
        if (!number) {
            wy_strings_add(kept, word);
            continue;
        }
        const char *count = *number ? number : wy_list_at(argv, ++i);
        if (!count || !wy_matches("^\\d{1,4}$", count))
            return NULL;
        *threads = (int)strtol(count, NULL, 10);
    }
    return g_steal_pointer(&kept);
}

WyDryRun *wy_dry_run(const GPtrArray *argv, const char *scratch)
{
    int threads = 1;
    g_autoptr(GPtrArray) words = without_threads(argv, &threads);
    g_autofree char *folder = wy_path(scratch, "nvcc");
    if (!words || !g_path_is_absolute(words->pdata[0]) || !g_path_is_absolute(folder) ||
        !wy_folder_make(folder, NULL))
        return NULL;

    /* The files then have the same names in every run. */
    wy_strings_add_all(words, (const char *[]){"--dryrun", "--keep", "--keep-dir", folder, NULL});
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){words, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    if (!exit || !wy_exit_ok(exit) || exit->log->len >= WY_MAX_OUTPUT_BYTES)
        return NULL;
    WyDryRun *dry_run = wy_dry_run_parse(exit->log->str, folder);
    if (dry_run)
        dry_run->threads = threads ? threads : wy_usage_cores();
    return dry_run;
}
