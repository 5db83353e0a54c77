/*
 * For each project and target, the page holds the wheels that fit, from the best, each with its
 * floors. Its script takes the first whose floors the user's GPU, driver and glibc meet.
 */
#include "wheelyard/web/picker.h"

#include "wheelyard/index/ranking.h"
#include "wheelyard/web/choices.h"
#include "wheelyard/web/floors.h"
#include "wheelyard/web/site.h"

#include <string.h>

/* Each after those that it imports. */
static const char *const modules[] = {"dom.js", "words.js", "answer.js", "form.js", "picker.js"};

typedef struct {
    WyShelf *shelf;
    WyLocator locate;
    void *context;
    json_t *values; /* every distinct wheel, answer and set of floors, once */
    json_t *places; /* the text of each, to its index there */
    json_t *floors; /* what decides a set of floors, to its index */

    const WyStack *stack; /* the target at hand, */
    json_t *fits;         /* and its wheels so far */
} Table;

/* Takes the value, and gives its index. */
static json_t *intern(Table *table, json_t *value)
{
    g_autoptr(json_t) owned = value;
    g_autofree char *text = wy_json_text(owned);
    if (!json_object_get(table->places, text)) {
        json_object_set_new(table->places, text,
                            json_integer((json_int_t)json_array_size(table->values)));
        json_array_append(table->values, owned);
    }
    return json_object_get(table->places, text);
}

/* Finding floors takes a verdict for each GPU, and a release's wheels differ mostly in Python. */
static json_t *intern_floors(Table *table, const WyWheel *wheel, const WyManifest *manifest)
{
    const WyStack *stack = table->stack;
    g_autofree char *needs = wy_record_to_text(&wy_needs_type, &manifest->needs);
    g_autofree char *key = g_strjoin(" ", stack->torch, stack->cuda, wy_stack_platform(stack),
                                     strrchr(wheel->tags, '-'), needs, NULL);
    if (!json_object_get(table->floors, key)) {
        g_autoptr(WyFloors) floors = wy_floors_find(manifest, stack, table->shelf);
        json_object_set(table->floors, key,
                        intern(table, wy_record_to_json(&wy_floors_type, floors)));
    }
    return json_object_get(table->floors, key);
}

/* Only the page knows where it lies, so it puts the wheel's URL in. */
static json_t *answer_json(const WyMatch *match)
{
    g_autofree char *pip = wy_replace(match->install, match->url, "{url}");
    g_autofree char *uv = wy_replace(match->install_uv, match->url, "{url}");
    return json_pack("{ss so so so ss ss}", "verdict", wy_verdict_names[match->verdict], "reasons",
                     wy_json_strings(match->reasons), "notes", wy_json_strings(match->notes),
                     "unchecked", wy_json_strings(match->unchecked), "install", pip, "install_uv",
                     uv);
}

/* Behind a wheel with the same floors and variant, another would never be the answer. */
static bool is_wanted(const WyWheel *wheel, const WyManifest *manifest, void *context)
{
    Table *table = context;
    g_autofree char *url = wheel->published_at ? table->locate(wheel, table->context) : NULL;
    for (size_t i = 0; url && i < json_array_size(table->fits); i++) {
        const json_t *ahead = json_array_get(table->fits, i);
        if (json_array_get(ahead, 0) == intern_floors(table, wheel, manifest) &&
            json_array_get(ahead, 1) == intern(table, wy_json_string(wheel->target->variant)))
            return false;
    }
    return url;
}

static void add_fit(const WyWheel *wheel, const WyManifest *manifest, const WyMatch *match,
                    void *context)
{
    Table *table = context;
    if (!is_wanted(wheel, manifest, table))
        return;
    g_autofree char *url = table->locate(wheel, table->context);
    json_t *fit = json_array();
    json_array_append(fit, intern_floors(table, wheel, manifest));
    json_array_append(fit, intern(table, wy_json_string(wheel->target->variant)));
    json_array_append(fit, intern(table, json_pack("{ss ss ss}", "wheel", wheel->filename, "url",
                                                   url, "sha256", wheel->sha256)));
    json_array_append(fit, intern(table, answer_json(match)));
    json_array_append_new(table->fits, fit);
}

static json_t *fits_by_target(Table *table, WyStore *store, const char *project,
                              const GPtrArray *targets)
{
    json_t *all = json_object();
    WY_EACH (const WyTarget, target, targets) {
        g_autoptr(WyStack) stack = wy_stack_of_target(target);
        g_autoptr(json_t) fits = json_array();
        table->stack = stack;
        table->fits = fits;
        wy_ranking_visit(store, table->shelf, project, stack,
                         &(WyFitVisitor){is_wanted, add_fit, table});
        g_autofree char *key =
            g_strjoin(" ", target->torch, target->cuda, target->python, target->os, NULL);
        if (json_array_size(fits) > 0)
            json_object_set(all, key, fits);
    }
    return all;
}

static char *table_text(WyStore *store, WyShelf *shelf, WyLocator locate, void *context)
{
    g_autoptr(json_t) values = json_array();
    g_autoptr(json_t) places = json_object();
    g_autoptr(json_t) floors = json_object();
    Table table = {shelf, locate, context, values, places, floors};

    g_autoptr(GPtrArray) targets = wy_choices_targets(store);
    g_autoptr(GPtrArray) projects = wy_store_offered_projects(store);
    g_autoptr(GPtrArray) covered = wy_strings_new();
    json_t *fits = json_object();
    wy_strings_sort(projects);
    WY_EACH (const char, project, projects) {
        g_autoptr(json_t) own = fits_by_target(&table, store, project, targets);
        if (json_object_size(own) == 0)
            continue;
        wy_strings_add(covered, project);
        json_object_set(fits, project, own);
    }

    g_autoptr(json_t) json =
        json_pack("{so so sO}", "choices", wy_choices_json(store, covered, targets), "fits", fits,
                  "values", values);
    g_autofree char *text = wy_json_text(json);
    return wy_replace(text, "<", "\\u003c"); /* so that no text can end its element */
}

/* One module, since a page that was opened from a disk may import none. */
static char *script_text(void)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        g_string_append(all, wy_site_file(modules[i])->data);
    return wy_substitute("(?m)^import [^;]*;\\n|^export ", all->str, "");
}

static char *policy_hash(const char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

GString *wy_picker_page(WyStore *store, WyShelf *shelf, WyLocator locate, void *context)
{
    const char *style = wy_site_file("style.css")->data;
    g_autofree char *script = script_text();
    g_autofree char *style_hash = policy_hash(style), *script_hash = policy_hash(script);
    g_autofree char *policy = g_strdup_printf(
        WY_SITE_POLICY_BASE "; img-src data:; style-src 'sha256-%s'; script-src 'sha256-%s'",
        style_hash, script_hash);
    g_autofree char *table = table_text(store, shelf, locate, context);

    GString *page = g_string_new(wy_site_file("picker.html")->data);
    g_string_replace(page, "{{policy}}", policy, 1);
    g_string_replace(page, "{{style}}", style, 1);
    g_string_replace(page, "{{main}}", wy_site_file("find.html")->data, 1);
    g_string_replace(page, "{{script}}", script, 1);
    g_string_replace(page, "{{table}}", table, 1); /* last, since it holds users' text */
    return page;
}
