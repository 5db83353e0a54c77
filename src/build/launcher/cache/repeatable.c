/* A cached object can only be checked against a new one if neither holds anything by chance. */
#include "cache.h"

#include <string.h>

/* The words by which two compiles of one file differ. Not those that torch's builder adds. */
#define VARIANT_WORD "^(?!-D(PYBIND11_|_GLIBCXX_|__CUDA_NO_|TORCH_API_))(-[DUI]|[^-])"

static bool accepts(GHashTable *env, GPtrArray *words)
{
    g_autoptr(GPtrArray) argv = words;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, env, .timeout_s = WY_ASK_TIMEOUT_S}, NULL);
    return exit && wy_exit_ok(exit);
}

void wy_repeatable_note(WyLauncherPlan *plan, GHashTable *env)
{
    const char *nvcc = g_hash_table_lookup(plan->compilers, "nvcc");
    const char *host = g_hash_table_lookup(plan->compilers, "c++");
    /* With --version, nvcc would take any option. */
    plan->takes_seed = nvcc && host &&
                       accepts(env, wy_strings_of(nvcc, "--frandom-seed=1", "-ccbin", host,
                                                  "--dryrun", "-c", "-x", "cu", "/dev/null"));
    /* nvcc would split the option at a comma or a space. */
    plan->maps_paths =
        host && wy_matches("^[\\w@%+:./-]+$", plan->cache) &&
        accepts(env, wy_strings_of(host, "-fmacro-prefix-map=a=b", "-E", "-x", "c++", "-"));
}

char *wy_repeatable_seed(const WyLauncherPlan *plan, const WyCompilerCommand *command)
{
    /* ccache serves an object under any name, so the name cannot be a part of this. */
    g_autoptr(WyCompilerCommand) plain = wy_compiler_command_until(command, "-c", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    WY_EACH (const char, word, plain->words)
        if (wy_matches(VARIANT_WORD, word) && !strstr(word, plan->cache))
            g_string_append_printf(text, "%s\n", word);
    return g_strdup_printf("%u", g_string_hash(text));
}

static bool names_seed(const WyCompilerCommand *command)
{
    WY_EACH (const char, word, command->words)
        if (wy_matches("^--?frandom-seed", word))
            return true;
    return false;
}

void wy_repeatable_make(const WyLauncherPlan *plan, WyCompilerCommand *command, const char *seed)
{
    bool is_nvcc = command->driver == WY_DRIVER_NVCC;
    if (plan->takes_seed && command->language == WY_LANGUAGE_CUDA && !names_seed(command))
        wy_strings_addf(command->words, "--frandom-seed=%s", seed);

    /* __FILE__ in a toolkit's header would name this worker's cache. */
    const char *host = is_nvcc ? command->host : command->program;
    if (plan->maps_paths && wy_equal(host, g_hash_table_lookup(plan->compilers, "c++")))
        wy_strings_addf(command->words, "%s-fmacro-prefix-map=%s/toolkits=toolkits",
                        is_nvcc ? "-Xcompiler=" : "", plan->cache);
}
