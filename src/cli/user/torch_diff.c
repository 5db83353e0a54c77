/* `wheelyard torch diff A B`: what B lacks of A, and which wheels of the catalog that breaks. */
#include "torch.h"

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/util/os/system.h"

#include <string.h>

#define SYMBOLS_SHOWN 10

static const WyProfile *find_profile(WyCli *cli, const char *name, const char *os, GError **error)
{
    const WyProfile *profile = wy_profile_set_named(cli->profile_set, name);
    g_autoptr(WyStack) stack = wy_stack_new();
    if (!wy_stack_set(stack, "os", os ? os : wy_system_os(), error))
        return NULL;
    if (!profile && wy_stack_set(stack, "torch", name, NULL)) {
        wy_stack_assume_pypi(stack, NULL);
        profile = wy_profile_set_find(cli->profile_set, stack, wy_stack_platform(stack));
    }
    if (!profile)
        wy_error_set(error, WY_ERROR_NOT_FOUND,
                     "there is no profile of %s; `wheelyard torch add %s` makes one", name, name);
    return profile;
}

/* The items of a sorted list that another sorted list lacks. */
static GPtrArray *subtract(const GPtrArray *a, const GPtrArray *b)
{
    GPtrArray *rest = wy_strings_new();
    guint j = 0;
    WY_EACH (const char, item, a) {
        while (j < b->len && strcmp(b->pdata[j], item) < 0)
            j++;
        if (!wy_equal(wy_list_at(b, j), item))
            wy_strings_add(rest, item);
    }
    return rest;
}

static GPtrArray *loaded_libraries(const WyProfile *profile)
{
    GPtrArray *names = wy_strings_new();
    WY_EACH (const WyLibrary, library, profile->libraries)
        if (library->loaded)
            wy_strings_add(names, library->name);
    wy_strings_sort(names);
    return names;
}

typedef struct {
    GPtrArray *removed, *added, *libraries_removed, *libraries_added;
} Difference;
WY_DECLARE_RECORD(Difference, torch_difference);

static const WyField torch_difference_fields[] = {
    WY_FIELD(Difference, removed),
    WY_FIELD(Difference, added),
    WY_FIELD(Difference, libraries_removed),
    WY_FIELD(Difference, libraries_added),
    {0},
};
WY_DEFINE_RECORD(Difference, torch_difference);

static Difference *compare(const WyProfile *a, const WyProfile *b)
{
    g_autoptr(GPtrArray) old = wy_profile_exports_from(a, "");
    g_autoptr(GPtrArray) new = wy_profile_exports_from(b, "");
    g_autoptr(GPtrArray) old_libraries = loaded_libraries(a);
    g_autoptr(GPtrArray) new_libraries = loaded_libraries(b);
    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){.removed = subtract(old, new),
                               .added = subtract(new, old),
                               .libraries_removed = subtract(old_libraries, new_libraries),
                               .libraries_added = subtract(new_libraries, old_libraries)};
    return difference;
}

static int compare_lengths(const void *a, const void *b)
{
    return (int)strlen(a) - (int)strlen(b);
}

/* Unless all are wanted, shows the shortest of torch's own: the long ones are inner templates. */
static void print_symbols(const char *verb, GPtrArray *symbols, bool all)
{
    if (!all)
        wy_list_sort(symbols, compare_lengths);
    wy_cli_print("%u export%s %s\n", symbols->len, wy_plural(symbols->len), verb);
    guint shown = 0;
    WY_EACH (const char, symbol, symbols) {
        if (!all && (shown == SYMBOLS_SHOWN || !wy_symbol_is_torch(symbol)))
            continue;
        g_autofree char *name = wy_symbol_demangle(symbol);
        wy_cli_print("  %s\n", name);
        shown++;
    }
    if (shown < symbols->len)
        wy_cli_print("  and %u more, which --symbols lists\n", symbols->len - shown);
}

static void print_difference(const WyProfile *a, const WyProfile *b, const Difference *difference,
                             bool all)
{
    wy_cli_print("From %s to %s:\n", a->name, b->name);
    if (a->string_abi != b->string_abi && a->string_abi && b->string_abi)
        wy_cli_print("the C++ ABI becomes %s\n", wy_string_abi_describe(b->string_abi));
    WY_EACH (const char, name, difference->libraries_removed)
        wy_cli_print("no longer loads %s\n", name);
    WY_EACH (const char, name, difference->libraries_added)
        wy_cli_print("now loads %s\n", name);
    print_symbols("removed", difference->removed, all);
    print_symbols("added", difference->added, all);
}

static void print_broken(const GPtrArray *broken)
{
    wy_cli_print("%u wheel%s of the catalog would break\n", broken->len, wy_plural(broken->len));
    WY_EACH (const WyRejection, wheel, broken)
        wy_cli_print("  %s: %s\n", wheel->wheel, (char *)wheel->reasons->pdata[0]);
}

WyExitStatus wy_cli_torch_diff(WyCli *cli, const WyTorchOptions *options, GError **error)
{
    const WyProfile *a = find_profile(cli, wy_cli_argument(cli, 1), options->os, error);
    const WyProfile *b = a ? find_profile(cli, wy_cli_argument(cli, 2), options->os, error) : NULL;
    if (!b)
        return WY_EXIT_ERROR;
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) broken = cli->local ? cli->local->would_break(cli, a, b, &problem) : NULL;
    if (problem && !g_error_matches(problem, WY_ERROR, WY_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return WY_EXIT_ERROR;
    }

    g_autoptr(Difference) difference = compare(a, b);
    if (cli->json) {
        g_autoptr(json_t) json = json_pack("{ssss}", "from", a->name, "to", b->name);
        json_object_update_new(json, wy_record_to_json(&torch_difference_type, difference));
        json_object_set_new(json, "breaks",
                            broken ? wy_records_to_json(&wy_rejection_type, broken) : json_null());
        wy_cli_print_json(json);
        return WY_EXIT_YES;
    }
    print_difference(a, b, difference, options->symbols);
    if (broken)
        print_broken(broken);
    else if (problem)
        wy_cli_print("note: %s\n", problem->message);
    else
        wy_cli_print("note: this program has no catalog; to see which wheels would break, run this "
                     "command on the coordinator's machine\n");
    return WY_EXIT_YES;
}
