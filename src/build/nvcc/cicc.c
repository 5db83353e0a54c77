/*
 * cicc is a C++ front end, which makes LLVM IR and the host's registration stubs, and a back end,
 * which optimises that IR into PTX. The back end sees nothing but the IR and its options, so those
 * are its key, and whatever a header changes about the GPU code is in there: layouts, constants,
 * inlined bodies, the chosen overloads, and hints.
 *
 * The IR of two torches differs all the same, in ways that cannot reach the PTX:
 *
 * - It holds functions that nothing calls, such as the lambdas in the host's error checks. The back
 *   end starts by dropping them, and the same pass drops them before the IR is hashed.
 * - It holds the names of local values, and line numbers even when none are asked for.
 * - The front end numbers its variables as it goes, so any new declaration shifts their names.
 *   A variable that lasts into the PTX is given its new name there.
 * - It numbers the unnamed types too, and PTX has no names of types.
 *
 * The back end always gets the front end's own output, so a miss makes just what nvcc would.
 */
#include "private.h"

#include "wheelyard/util/base/file.h"

#include <string.h>

/* With any other option of the back end, such as -g, the key is the IR as it stands. */
#define OPTIMISES_AS_USUAL                                                                         \
    "^(-(nvvm-version|arch|ftz|prec-div|prec-sqrt|fma|maxreg)=[\\w-]+|-fast-math|--device-c|"      \
    "-generate-line-info|-extra-device-vectorization|-Werror)$"

/* Source lines are quoted with an indent. */
#define REPORTS_ERROR                                                                              \
    "(?mi)^(\\S.*: )?((catastrophic|internal|fatal) )?error\\b|^\\d+ .*errors? detected"

/* The program, the stage, its input, -o and its output come first in each stage's line. */
enum { STAGE_NAME = 1, STAGE_INPUT, STAGE_OUTPUT = 4, STAGE_OPTIONS };

void wy_cicc_stages_clear(WyCiccStages *stages)
{
    g_clear_pointer(&stages->front, g_ptr_array_unref);
    g_clear_pointer(&stages->back, g_ptr_array_unref);
}

bool wy_cicc_run(WyNvccRunner *runner, const WyNvccStep *step)
{
    return wy_runner_run(runner, step->argv, WY_CICC_FOLDER);
}

/* The stages. */

/* cicc prints a stage's words with no quoting, so any that need it are given stand-ins. */
static GPtrArray *question_for(const WyNvccStep *step, GHashTable *originals)
{
    GPtrArray *question = wy_strings_of(step->argv->pdata[0]);
    for (guint i = 1; i < step->argv->len; i++) {
        const char *word = step->argv->pdata[i];
        if (wy_matches("^[\\w=.,:+-]+$", word)) {
            wy_strings_add(question, word);
            continue;
        }
        wy_strings_addf(question, "word%u%s", i, g_str_equal(word, step->input) ? ".ii" : "");
        wy_map_set(originals, question->pdata[i], word);
    }
    wy_strings_add_all(question, (const char *[]){"-v", "-keep", "-dryrun", NULL});
    return question;
}

static GPtrArray *stage_of(const WyNvccStep *step, const char *line, const char *name,
                           GHashTable *originals)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL) || g_strv_length(words) < STAGE_OPTIONS ||
        !g_str_equal(words[STAGE_NAME], name) || !g_str_equal(words[STAGE_OUTPUT - 1], "-o"))
        return NULL;
    GPtrArray *stage = wy_strings_of(step->argv->pdata[0]);
    for (char **word = words + 1; *word; word++) {
        const char *original = g_hash_table_lookup(originals, *word);
        if (!g_str_equal(*word, "-keep") && !g_str_equal(*word, "-v"))
            wy_strings_add(stage, original ? original : *word);
    }
    return stage;
}

bool wy_cicc_ask_for_stages(WyNvccRunner *runner, const WyNvccStep *step, WyCiccStages *stages)
{
    g_autoptr(GHashTable) originals = wy_map_new();
    g_autoptr(GPtrArray) question = question_for(step, originals);
    WyNvccMark mark = wy_runner_mark(runner);
    bool answered = wy_runner_run_stage(runner, question);
    g_autoptr(GPtrArray) lines = wy_strings_split(runner->log->str + mark.log_length, "\n");
    wy_runner_rewind(runner, mark);
    if (!answered || lines->len != 2)
        return false;

    stages->front = stage_of(step, lines->pdata[0], "-lgenfe", originals);
    stages->back = stage_of(step, lines->pdata[1], "-libnvvm", originals);
    if (!stages->front || !stages->back ||
        !g_str_equal(stages->front->pdata[STAGE_INPUT], step->input) ||
        !g_str_equal(stages->back->pdata[STAGE_OUTPUT], step->output))
        return false;
    wy_setf((char **)&stages->front->pdata[STAGE_OUTPUT], "%s.bc", step->output);
    wy_setf((char **)&stages->back->pdata[STAGE_INPUT], "%s.bc", step->output);
    return true;
}

/* On its own, the front end exits with 0 whatever it finds. */
bool wy_cicc_run_front_end(WyNvccRunner *runner, const GPtrArray *front)
{
    size_t start = runner->log->len;
    return wy_runner_run(runner, front, WY_CICC_FOLDER) &&
           wy_file_exists(front->pdata[STAGE_OUTPUT]) &&
           !wy_matches(REPORTS_ERROR, runner->log->str + start);
}

/* The back end. */

/* The command that writes the IR to `path` with only what can reach the PTX; or NULL. */
static GPtrArray *reduction_of(const GPtrArray *back, const char *path)
{
    g_autoptr(GPtrArray) argv =
        wy_strings_of(back->pdata[0], "-opt", back->pdata[STAGE_INPUT], "-o", path, "-keep",
                      "-disable-verify", "-opt-discard-value-names=1");
    for (guint i = STAGE_OPTIONS; i < back->len; i++) {
        const char *option = back->pdata[i];
        if (!wy_matches(OPTIMISES_AS_USUAL, option))
            return NULL;
        if (g_str_has_prefix(option, "-nvvm-version="))
            wy_strings_add(argv, option);
        if (g_str_has_prefix(option, "-arch=compute_"))
            wy_strings_addf(argv, "-opt-arch=sm_%s", option + strlen("-arch=compute_"));
    }
    bool is_latest = wy_strings_has(back, "-nvvm-version=nvvm-latest");
    wy_strings_add(argv, is_latest ? "-passes=globaldce" : "-globaldce");
    if (!wy_strings_has(back, "-generate-line-info"))
        wy_strings_add(argv, "-strip-debug");
    return g_steal_pointer(&argv);
}

static char *reduced_hash(WyNvccRunner *runner, const GPtrArray *back, GPtrArray *names)
{
    g_autofree char *path = g_strconcat(back->pdata[STAGE_OUTPUT], ".reduced.bc", NULL);
    g_autoptr(GPtrArray) argv = reduction_of(back, path);
    WyNvccMark mark = wy_runner_mark(runner);
    /* An option that this toolkit lacks gets a message, but no failure. */
    bool made = argv && wy_runner_run_stage(runner, argv) && runner->log->len == mark.log_length;
    wy_runner_rewind(runner, mark);
    g_autoptr(GString) module = made ? wy_file_read(path, WY_MAX_INTERMEDIATE_BYTES, NULL) : NULL;
    return module ? wy_bitcode_hash(module->str, module->len, names) : NULL;
}

char *wy_cicc_back_end_key(WyNvccRunner *runner, const GPtrArray *back, GPtrArray *names)
{
    g_autofree char *reduced = reduced_hash(runner, back, names);
    g_autofree char *whole = reduced ? NULL : wy_hash_file(back->pdata[STAGE_INPUT], NULL);
    if (!reduced && !whole)
        return NULL;
    g_autoptr(GPtrArray) hashes =
        reduced ? wy_strings_of("reduced", reduced) : wy_strings_of("whole", whole);
    return wy_runner_key(runner, back, hashes);
}

/* Gives PTX from the store this compile's names. */
static bool adopt(const char *ptx_path, const char *names_path, const GPtrArray *names)
{
    g_autoptr(GString) ptx = wy_file_read(ptx_path, WY_MAX_INTERMEDIATE_BYTES, NULL);
    g_autoptr(GString) list = wy_file_read(names_path, WY_MAX_INTERMEDIATE_BYTES, NULL);
    if (!ptx || !list)
        return false;
    g_autoptr(GPtrArray) theirs = wy_strings_split(list->str, "\n");
    g_autoptr(GString) renamed = wy_ptx_rename(ptx, theirs, names);
    return renamed && wy_intermediate_write(ptx_path, renamed->str, (gssize)renamed->len, NULL);
}

static bool run_back_end(WyNvccRunner *runner, const GPtrArray *back, bool *hit)
{
    const char *ptx = back->pdata[STAGE_OUTPUT];
    g_autofree char *names_path = g_strconcat(ptx, ".names", NULL);
    g_autoptr(GPtrArray) paths = wy_strings_of(ptx, names_path), names = wy_strings_new();
    g_autofree char *key = wy_cicc_back_end_key(runner, back, names);
    WyNvccMark mark = wy_runner_mark(runner);
    *hit = key && wy_runner_load(runner, key, paths) && adopt(ptx, names_path, names);
    if (*hit)
        return true;

    wy_runner_rewind(runner, mark);
    if (!wy_runner_run(runner, back, WY_CICC_FOLDER))
        return false;
    g_autofree char *list = wy_strings_join(names, "\n");
    if (key && wy_intermediate_write(names_path, list, -1, NULL))
        wy_runner_save(runner, key, paths, mark);
    return true;
}

/* The whole step. */

/* If the front end finds a fault, cicc runs whole, and its own verdict holds. */
static bool run_in_stages(WyNvccRunner *runner, const WyNvccStep *step, bool *hit)
{
    g_auto(WyCiccStages) stages = {0};
    WyNvccMark mark = wy_runner_mark(runner);
    if (wy_cicc_ask_for_stages(runner, step, &stages) &&
        wy_cicc_run_front_end(runner, stages.front))
        return run_back_end(runner, stages.back, hit);
    if (runner->status > 128) /* it was killed, for want of memory as a rule */
        return false;
    wy_runner_rewind(runner, mark);
    return wy_cicc_run(runner, step);
}

/* The same in another attempt of the cell, or in a file that has no header of torch's. */
static char *text_key(const WyNvccRunner *runner, const WyNvccStep *step, const char *module_id)
{
    g_autofree char *text = wy_hash_file(step->input, NULL);
    g_autofree char *id = wy_hash_file(module_id, NULL);
    g_autoptr(GPtrArray) hashes = wy_strings_of(text, id);
    return text && id ? wy_runner_key(runner, step->argv, hashes) : NULL;
}

bool wy_cicc_run_cached(WyNvccRunner *runner, const WyNvccStep *step, bool *hit)
{
    const char *stubs = wy_option_value(step->argv, "--stub_file_name");
    const char *module_id = wy_option_value(step->argv, "--module_id_file_name");
    /* IR for link-time optimisation is one more output, with the names that the keys leave out. */
    if (!stubs || !module_id || wy_strings_has(step->argv, "-olto") ||
        wy_strings_has(step->argv, "-lto"))
        return wy_cicc_run(runner, step);

    /* Before CUDA 12, cicc may make the module id itself. The file is then not there yet. */
    g_autofree char *key = text_key(runner, step, module_id);
    g_autoptr(GPtrArray) paths = wy_strings_of(step->output, stubs);
    *hit = key && wy_runner_load(runner, key, paths);
    if (*hit)
        return true;

    WyNvccMark mark = wy_runner_mark(runner);
    bool made =
        runner->call->other_torches ? run_in_stages(runner, step, hit) : wy_cicc_run(runner, step);
    if (made && key)
        wy_runner_save(runner, key, paths, mark);
    return made;
}
