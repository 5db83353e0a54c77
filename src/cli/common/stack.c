/* STACK: the options that describe a machine, and how a stack and its verdict are shown. */
#include "wheelyard/cli/common/cli.h"

#include "wheelyard/compat/install/environment.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/util/base/limits.h"

static gboolean on_part(const char *option, const char *value, void *context, GError **error)
{
    WyCli *cli = context;
    const char *part = option + 2;
    if (!g_hash_table_contains(cli->parts, part))
        g_hash_table_insert(cli->parts, g_strdup(part), wy_strings_new());
    wy_strings_add(g_hash_table_lookup(cli->parts, part), value);
    return true;
}

GOptionGroup *wy_cli_stack_options(WyCli *cli)
{
#define PART(name, description, example)                                                           \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_CALLBACK, G_GNUC_EXTENSION(void *) on_part, description, example  \
    }
    const GOptionEntry options[] = {
        PART("torch", "Stack: torch's version; alone, it means PyPI's build", "2.10.0"),
        PART("cuda", "Stack: torch's CUDA build, or cpu; not nvcc's or the driver's", "12.8"),
        PART("python", "Stack: Python's version", "3.12"),
        PART("os", "Stack: linux, linux-aarch64, windows or macos", "OS"),
        PART("glibc", "Stack: glibc's version", "2.35"),
        PART("libstdcxx", "Stack: libstdc++'s newest GLIBCXX version", "3.4.30"),
        PART("driver", "Stack: the NVIDIA driver's version", "550.54.14"),
        PART("gpu", "Stack: a GPU's name or compute capability; may be repeated", "GPU"),
        PART("profile", "Stack: the exact torch, as `wheelyard torch list` names it", "NAME"),
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &cli->from,
         "Stack: read it from pasted text; - is standard input", "FILE"},
        {"env", 0, 0, G_OPTION_ARG_FILENAME, &cli->env,
         "Stack: probe this interpreter or environment", "PYTHON"},
        {0},
    };
#undef PART
    cli->parts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, cli, NULL);
    g_option_group_add_entries(group, options);
    return group;
}

bool wy_cli_stack_was_given(const WyCli *cli)
{
    return g_hash_table_size(cli->parts) > 0 || cli->from || cli->env;
}

WyProbe *wy_cli_probe(WyCli *cli, const char *python, GError **error)
{
    g_autofree char *found = python ? NULL : wy_environment_find_python();
    if (!python && !found)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                            "no Python environment is active, in this folder or on PATH; name one "
                            "with --env");
    WyProbe *probe = wy_probe_run(python ? python : found, NULL, error);
    if (!probe || !probe->torch_site || wy_equal(probe->stack.os, "macos"))
        return probe;

    g_autoptr(GError) problem = NULL;
    const WyProfile *profile =
        wy_profile_set_add_probed(cli->profile_set, probe->torch_site, &problem);
    if (profile)
        probe->stack.profile = g_strdup(profile->key);
    else
        wy_strings_addf(probe->stack.notes, "the installed torch cannot be read: %s",
                        problem->message);
    return probe;
}

static WyStack *stack_of_flags(WyCli *cli, GError **error)
{
    g_autoptr(WyStack) stack = wy_stack_new();
    for (const char *const *part = wy_stack_parts; *part; part++) {
        const GPtrArray *values = g_hash_table_lookup(cli->parts, *part);
        for (guint i = 0; values && i < values->len; i++)
            if (!wy_stack_set(stack, *part, values->pdata[i], error))
                return NULL;
    }
    if (!stack->profile)
        return g_steal_pointer(&stack);

    const WyProfile *profile = wy_profile_set_named(cli->profile_set, stack->profile);
    if (!profile)
        return wy_fail_null(error, WY_ERROR_NOT_FOUND,
                            "there is no profile \"%s\"; `wheelyard torch list` names them",
                            stack->profile);
    wy_set(&stack->profile, profile->key);
    wy_set(&stack->torch, profile->torch);
    wy_set(&stack->cuda, profile->cuda);
    stack->foreign = !profile->official;
    return wy_stack_set(stack, "os", profile->os, error) ? g_steal_pointer(&stack) : NULL;
}

static WyStack *stack_of_paste(const char *path, GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, WY_MAX_PASTE_BYTES, error);
    return text ? wy_paste_stack(text->str, text->len, error) : NULL;
}

WyStack *wy_cli_stack_over(WyCli *cli, const WyProbe *probe, GError **error)
{
    g_autoptr(WyStack) flags = stack_of_flags(cli, error);
    g_autoptr(WyStack) pasted = flags && cli->from ? stack_of_paste(cli->from, error) : NULL;
    if (!flags || (cli->from && !pasted))
        return NULL;

    WyStack *stack = wy_stack_new();
    if (probe)
        wy_stack_overlay(stack, &probe->stack);
    if (pasted)
        wy_stack_overlay(stack, pasted);
    wy_stack_overlay(stack, flags);
    return stack;
}

WyStack *wy_cli_stack(WyCli *cli, GError **error)
{
    if (!cli->env && wy_cli_stack_was_given(cli))
        return wy_cli_stack_over(cli, NULL, error);
    g_autoptr(WyProbe) probe = wy_cli_probe(cli, cli->env, error);
    return probe ? wy_cli_stack_over(cli, probe, error) : NULL;
}

void wy_cli_print_stack(const WyStack *stack)
{
    g_autofree char *description = wy_stack_describe(stack);
    wy_cli_print("Stack: %s\n", description);
    WY_EACH (const char, note, stack->notes)
        wy_cli_print("  note: %s\n", note);
}

void wy_cli_print_verdict(const WyVerdict *verdict)
{
    WY_EACH (const char, reason, verdict->reasons)
        wy_cli_print("  - %s\n", reason);
    WY_EACH (const char, note, verdict->notes)
        wy_cli_print("  note: %s\n", note);
    g_autofree char *unchecked = wy_strings_join(verdict->unchecked, ", ");
    if (*unchecked)
        wy_cli_print("  not checked, because not given: %s\n", unchecked);
}
