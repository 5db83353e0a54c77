/*
 * For each project and build config, the page holds the wheels that fit, best first, each with its
 * minimum versions. Its script takes the first that the user's GPU, driver and glibc satisfy.
 */
#include "wheelyard/server/web/picker.h"

#include "wheelyard/compat/resolver/which.h"
#include "wheelyard/compat/stack/gpu.h"
#include "wheelyard/server/web/choices.h"
#include "wheelyard/server/web/minimum_versions.h"
#include "wheelyard/server/web/packages.h"
#include "wheelyard/server/web/site.h"

#include <string.h>

/* Each after those that it imports. */
static const char *const modules[] = {"dom.js",  "words.js",   "answer.js",   "form.js",
                                      "grid.js", "package.js", "packages.js", "picker.js"};

typedef struct {
    WyStore *store;
    WyProfileSet *profile_set;
    GHashTable *links;
    json_t *values;   /* every distinct wheel, answer and set of minimum versions, once */
    json_t *indexes;  /* the text of each, to its index there */
    json_t *minimums; /* what decides a set of minimum versions, to its index */

    const WyStack *stack; /* the build config at hand, */
    json_t *fits;         /* and its wheels so far */
} Table;

/* Takes the value, and gives its index. */
static json_t *intern(Table *table, json_t *value)
{
    g_autoptr(json_t) owned = value;
    g_autofree char *text = wy_json_text(owned);
    if (!json_object_get(table->indexes, text)) {
        json_object_set_new(table->indexes, text,
                            json_integer((json_int_t)json_array_size(table->values)));
        json_array_append(table->values, owned);
    }
    return json_object_get(table->indexes, text);
}

/* They take a verdict for each GPU, so wheels that differ only in Python share them. */
static json_t *intern_minimums(Table *table, const WyListedWheel *listed)
{
    const WyWheel *wheel = listed->wheel;
    const WyManifest *manifest = listed->summary;
    const WyStack *stack = table->stack;
    g_autofree char *needs = wy_record_to_text(&wy_needs_type, &manifest->needs);
    g_autofree char *key = g_strjoin(" ", stack->torch, stack->cuda, wy_stack_platform(stack),
                                     strrchr(wheel->tags, '-'), needs, NULL);
    if (!json_object_get(table->minimums, key)) {
        g_autoptr(WyMinimumVersions) minimum =
            wy_minimum_versions_find(manifest, stack, table->profile_set);
        json_object_set(table->minimums, key,
                        intern(table, wy_record_to_json(&wy_minimum_versions_type, minimum)));
    }
    return json_object_get(table->minimums, key);
}

/* Only the page knows where it lies, so it puts each wheel's URL in. */
static json_t *line_json(const char *line, const WyMatch *match)
{
    g_autofree char *blank = g_strdup(line);
    WY_EACH (const WyDownload, download, match->wheels)
        wy_take(&blank, wy_replace(blank, download->url, "{url}"));
    return json_string(blank);
}

static json_t *answer_json(const WyMatch *match)
{
    return json_pack("{ss so so so sb sb sb so so}", "verdict", wy_verdict_names[match->verdict],
                     "reasons", wy_json_strings(match->reasons), "notes",
                     wy_json_strings(match->notes), "unchecked", wy_json_strings(match->unchecked),
                     "other_torch", match->other_torch, "cpu_only", match->cpu_only, "gpu_untested",
                     match->gpu_untested, "install", line_json(match->install, match), "install_uv",
                     line_json(match->install_uv, match));
}

/* A fit is a list of indexes: these, and then the minimums and the file of each wheel. */
enum { FIT_VARIANT, FIT_ANSWER, FIT_MINIMUMS, FIT_FILE, FIT_SIZE_ALONE };

static json_t *intern_variant(Table *table, const WyWheel *wheel)
{
    return intern(table, wy_json_string(wheel->target->variant));
}

/* A wheel is never chosen after one that has the same minimums and variant and needs no other. */
static bool is_wanted(const WyListedWheel *listed, void *context)
{
    Table *table = context;
    const WyWheel *wheel = listed->wheel;
    const char *url = wheel->published_at ? g_hash_table_lookup(table->links, wheel->sha256) : NULL;
    for (size_t i = 0; url && i < json_array_size(table->fits); i++) {
        const json_t *ahead = json_array_get(table->fits, i);
        if (json_array_size(ahead) == FIT_SIZE_ALONE &&
            json_array_get(ahead, FIT_MINIMUMS) == intern_minimums(table, listed) &&
            json_array_get(ahead, FIT_VARIANT) == intern_variant(table, wheel))
            return false;
    }
    return url;
}

/* What makes the verdict unknown as soon as any GPU is named; or null. */
static json_t *gpu_doubt(const Table *table, const WyListedWheel *listed)
{
    const WyNeeds *needs = &listed->summary->needs;
    g_autoptr(WyManifest) manifest = needs->os && wy_gpu_code_is_empty(&needs->gpu_code)
                                         ? wy_store_manifest(table->store, listed->wheel->id)
                                         : NULL;
    if (!manifest)
        return json_null();
    g_autoptr(WyStack) stack = wy_record_copy(&wy_stack_type, table->stack);
    wy_stack_add_gpu(stack, "any", NULL);
    g_autoptr(WyVerdict) verdict =
        wy_verdict_judge(manifest, stack, listed->wheel->evidence, table->profile_set);
    WY_EACH (const WyFinding, finding, verdict->findings)
        if (finding->weight == WY_FINDING_DOUBT && wy_equal(finding->part, "gpu"))
            return wy_json_string(finding->text);
    return json_null();
}

static void add_fit(const WyMatch *match, const WyListedWheel *wheels, void *context)
{
    Table *table = context;
    if (!is_wanted(wheels, table))
        return;
    g_autoptr(json_t) fit =
        json_pack("[OO]", intern_variant(table, wheels->wheel), intern(table, answer_json(match)));
    for (guint i = 0; i < match->wheels->len; i++) {
        const WyWheel *wheel = wheels[i].wheel;
        const char *url = g_hash_table_lookup(table->links, wheel->sha256);
        if (!url)
            return;
        json_array_append(fit, intern_minimums(table, &wheels[i]));
        json_t *file = json_pack("{ss ss ss so}", "wheel", wheel->filename, "url", url, "sha256",
                                 wheel->sha256, "gpu_doubt", gpu_doubt(table, &wheels[i]));
        json_array_append(fit, intern(table, file));
    }
    json_array_append(table->fits, fit);
}

static json_t *fits_by_config(Table *table, const char *project, const GPtrArray *configs)
{
    const WyCatalog catalog = wy_store_catalog(table->store);
    json_t *all = json_object();
    WY_EACH (const WyBuildConfig, config, configs) {
        g_autoptr(WyStack) stack = wy_stack_of_build_config(config);
        g_autoptr(json_t) fits = json_array();
        table->stack = stack;
        table->fits = fits;
        wy_which_visit(&catalog, table->profile_set, project, stack,
                       &(WyFitVisitor){is_wanted, add_fit, table});
        g_autofree char *key =
            g_strjoin(" ", config->torch, config->cuda, config->python, config->os, NULL);
        if (json_array_size(fits) > 0)
            json_object_set(all, key, fits);
    }
    return all;
}

/* The GPUs with which too old a driver is a doubt, and no obstacle. */
static json_t *cuda_compat_json(void)
{
    json_t *names = json_array();
    WY_EACH (const WyGpuGeneration, generation, wy_gpu_generations())
        WY_EACH (const char, name, generation->names)
            if (wy_gpu_takes_cuda_compat(name))
                json_array_append_new(names, json_string(name));
    return names;
}

/* The page offers only published wheels, so a project that was merely imported is not judged. */
static GPtrArray *published_projects(WyStore *store)
{
    GPtrArray *projects = wy_strings_new();
    g_autoptr(GPtrArray) channels = wy_store_channels(store);
    WY_EACH (const char, channel, channels)
        g_ptr_array_extend_and_steal(projects, wy_store_channel_projects(store, channel));
    wy_strings_sort(projects);
    return projects;
}

/*
 * What /api/v1/packages/NAME says of each, less the hashes, which only the coordinator's page uses.
 */
static json_t *packages_json(WyStore *store, GHashTable *links)
{
    json_t *packages = json_array();
    g_autoptr(GPtrArray) cards = wy_package_cards(store, NULL, links);
    WY_EACH (const WyPackageCard, card, cards) {
        g_autoptr(GPtrArray) wheels = wy_package_wheels(store, card->project, links);
        WY_EACH (WyPackageWheel, wheel, wheels)
            wy_set(&wheel->sha256, NULL);
        json_t *package = wy_record_to_json(&wy_package_card_type, card);
        json_object_set_new(package, "files", wy_records_to_json(&wy_package_wheel_type, wheels));
        json_array_append_new(packages, package);
    }
    return packages;
}

static char *table_text(WyStore *store, WyProfileSet *profile_set, GHashTable *links)
{
    g_autoptr(json_t) values = json_array();
    g_autoptr(json_t) indexes = json_object();
    g_autoptr(json_t) minimums = json_object();
    Table table = {.store = store,
                   .profile_set = profile_set,
                   .links = links,
                   .values = values,
                   .indexes = indexes,
                   .minimums = minimums};

    g_autoptr(GPtrArray) configs = wy_choices_build_configs(store);
    g_autoptr(GPtrArray) projects = published_projects(store);
    g_autoptr(GPtrArray) covered = wy_strings_new();
    json_t *fits = json_object();
    WY_EACH (const char, project, projects) {
        g_autoptr(json_t) own = fits_by_config(&table, project, configs);
        if (json_object_size(own) == 0)
            continue;
        wy_strings_add(covered, project);
        json_object_set(fits, project, own);
    }

    g_autoptr(json_t) json =
        json_pack("{so so so so sO}", "packages", packages_json(store, links), "cuda_compat",
                  cuda_compat_json(), "choices", wy_choices_json(store, covered, configs), "fits",
                  fits, "values", values);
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

GString *wy_picker_render(WyStore *store, WyProfileSet *profile_set, GHashTable *links,
                          const WySiteSettings *settings)
{
    g_autofree char *style =
        g_strconcat(wy_site_file("style.css")->data, wy_site_file("site.css")->data, NULL);
    g_autofree char *script = script_text();
    g_autofree char *style_hash = policy_hash(style), *script_hash = policy_hash(script);
    g_autofree char *policy = g_strdup_printf(
        WY_SITE_POLICY_BASE "; img-src data:; style-src 'sha256-%s'; script-src 'sha256-%s'",
        style_hash, script_hash);

    g_autoptr(GHashTable) markup = wy_map_new();
    wy_map_set(markup, "policy", policy);
    wy_map_set(markup, "style", style);
    wy_map_set(markup, "script", script);
    g_hash_table_insert(markup, g_strdup("logo"), wy_site_logo_url(settings));
    g_hash_table_insert(markup, g_strdup("table"), table_text(store, profile_set, links));
    return wy_site_render(settings, "picker", markup);
}
