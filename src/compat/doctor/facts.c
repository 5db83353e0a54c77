#include "facts_store.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/util/formats/version.h"

#include <string.h>

static void paste_clear(void *pointer)
{
    WyFactsOfPaste *paste = pointer;
    g_hash_table_unref(paste->found);
    g_clear_pointer(&paste->packages, g_hash_table_unref);
    g_clear_pointer(&paste->wheels, g_hash_table_unref);
}

static WyFacts *facts_new(WyFactsOfPaste *paste)
{
    WyFacts facts = {paste, wy_map_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    wy_map_update(facts.values, paste->diagnosis->facts);
    return g_memdup2(&facts, sizeof facts);
}

WyFacts *wy_facts_start(const WyDiagnosis *diagnosis, WyFactReader read_built_in)
{
    WyFactsOfPaste paste = {diagnosis, read_built_in, wy_map_new()};
    return facts_new(g_rc_box_dup(sizeof paste, &paste));
}

WyFacts *wy_facts_with(const WyFacts *paste, GHashTable *given)
{
    WyFacts *facts = facts_new(g_rc_box_acquire(paste->paste));
    wy_map_update(facts->values, given);
    return facts;
}

void wy_facts_free(WyFacts *facts)
{
    g_rc_box_release_full(facts->paste, paste_clear);
    g_hash_table_unref(facts->values);
    g_hash_table_unref(facts->commands);
    g_free(facts);
}

const char *wy_facts_text(const WyFacts *facts)
{
    const char *text = facts->paste->diagnosis->text;
    return text ? text : "";
}

void wy_facts_put(WyFacts *facts, const char *name, char *value)
{
    if (value && !g_hash_table_lookup(facts->values, name))
        g_hash_table_insert(facts->values, g_strdup(name), value);
    else
        g_free(value);
}

/* The facts of the data. */

static char *search(const char *text, const char *pattern, bool last)
{
    g_autofree char *found = last ? wy_paste_last(text, pattern) : wy_paste_first(text, pattern);
    if (!found && wy_paste_has(text, pattern))
        return g_strdup("");
    return found ? g_utf8_make_valid(found, -1) : NULL;
}

/* The first group of the pattern in a fact: "" if it has none, and NULL if it does not match. */
static char *search_in(WyFacts *facts, const char *name, const char *pattern, bool last)
{
    if (!wy_equal(name, "text")) {
        const char *value = wy_facts_get(facts, name);
        return value ? search(value, pattern, last) : NULL;
    }
    GHashTable *found = facts->paste->found;
    g_autofree char *key = g_strconcat(last ? "last " : "first ", pattern, NULL);
    if (!g_hash_table_contains(found, key))
        g_hash_table_insert(found, g_strdup(key), search(wy_facts_text(facts), pattern, last));
    return g_strdup(g_hash_table_lookup(found, key));
}

static char *value_of(WyFacts *facts, const WyFactRow *row)
{
    if (!wy_facts_meet(facts, &row->conditions))
        return NULL;
    if (row->command)
        return wy_facts_fill_command(facts, row->command);
    if (row->value)
        return wy_facts_fill(facts, row->value);
    if (row->pattern)
        return search_in(facts, row->in ? row->in : "text", row->pattern, row->last);
    const char *key = row->in ? wy_facts_get(facts, row->in) : NULL;
    return key ? g_strdup(g_hash_table_lookup(row->table, key)) : NULL;
}

static void work_out(WyFacts *facts, const char *name)
{
    facts->paste->read_built_in(facts, name);
    WY_EACH (const WyFactRow, row, wy_doctor_facts()) {
        if (!g_str_equal(row->name, name) || g_hash_table_lookup(facts->values, name))
            continue;
        char *value = value_of(facts, row);
        if (value && row->command)
            g_hash_table_add(facts->commands, row->name);
        wy_facts_put(facts, name, value);
    }
}

const char *wy_facts_get(WyFacts *facts, const char *name)
{
    if (!g_hash_table_contains(facts->values, name)) {
        /* A fact that is defined by itself finds this, and is unknown. */
        g_hash_table_insert(facts->values, g_strdup(name), NULL);
        work_out(facts, name);
    }
    return g_hash_table_lookup(facts->values, name);
}

/* Conditions. */

static bool passes(WyFacts *facts, const char *name, const char *test)
{
    if (wy_equal(test, "known"))
        return wy_facts_get(facts, name) != NULL;
    if (!wy_test_is_specifier(test)) {
        g_autofree char *found = search_in(facts, name, test, false);
        return found != NULL;
    }
    /* A fact may hold several versions, of which each must pass. */
    const char *value = wy_facts_get(facts, name);
    g_autofree char *specifier = value ? wy_facts_fill(facts, test) : NULL;
    if (!specifier || !wy_specifier_is_valid(specifier))
        return false;
    g_autoptr(GPtrArray) versions = wy_strings_split(value, " ");
    WY_EACH (const char, version, versions) {
        g_autofree char *release = wy_capture("^(\\d+(?:\\.\\d+)*)", version);
        if (!release || !wy_specifier_admits(specifier, release))
            return false;
    }
    return versions->len > 0;
}

static bool all_give(WyFacts *facts, GHashTable *tests, bool result)
{
    g_autoptr(GPtrArray) names = wy_map_keys(tests);
    WY_EACH (const char, name, names)
        if (passes(facts, name, g_hash_table_lookup(tests, name)) != result)
            return false;
    return true;
}

bool wy_facts_meet(WyFacts *facts, const WyConditions *conditions)
{
    return all_give(facts, conditions->when, true) && all_give(facts, conditions->unless, false);
}

/* Sentences and commands. */

/*
 * Double quotes mean the same to sh, cmd and PowerShell, as long as nothing in them expands. No
 * value may pass for an option, or be quoted where the command has opened quotes of its own.
 */
static char *shell_word(const char *value, bool in_quotes, bool windows)
{
    if (wy_matches(windows ? "^-|[\"$`!%\\x01-\\x1f\\x7f]|\\\\$" : "^-|[\"$`!\\\\\\x01-\\x1f\\x7f]",
                   value))
        return NULL;
    if (in_quotes || wy_matches("^[\\w@+=:./\\\\-]*$", value))
        return g_strdup(value);
    return g_strdup_printf("\"%s\"", value);
}

static bool ends_in_quotes(const char *text)
{
    bool open = false;
    for (const char *at = text; *at; at++)
        open ^= *at == '"';
    return open;
}

static char *fill(WyFacts *facts, const char *text, bool for_shell)
{
    bool windows = wy_equal(facts->paste->diagnosis->stack.os, "windows");
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *at = text; *at;) {
        g_autofree char *name = *at == '{' ? wy_capture("^\\{([a-z][\\w:-]*)\\}", at) : NULL;
        if (!name) {
            g_string_append_c(filled, *at++);
            continue;
        }
        const char *value = wy_facts_get(facts, name);
        g_autofree char *word = value && for_shell && !g_hash_table_contains(facts->commands, name)
                                    ? shell_word(value, ends_in_quotes(filled->str), windows)
                                    : g_strdup(value);
        if (!word)
            return NULL;
        if (!*word && g_str_has_suffix(filled->str, " "))
            g_string_truncate(filled, filled->len - 1);
        g_string_append(filled, word);
        at += strlen(name) + 2;
    }
    return g_strdup(filled->str);
}

char *wy_facts_fill(WyFacts *facts, const char *sentence)
{
    return fill(facts, sentence, false);
}

char *wy_facts_fill_command(WyFacts *facts, const char *command)
{
    return fill(facts, command, true);
}
