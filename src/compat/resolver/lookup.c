#include "lookup.h"

#include "wheelyard/compat/sources/download.h"
#include "wheelyard/compat/stack/cuda.h"
#include "wheelyard/util/base/limits.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/http.h"

#include <string.h>

#define MAX_DOUBTFUL 3

WyLookup *wy_lookup_new(const WySourceChoice *choice, WyProfileSet *profile_set, WyQuery query,
                        const WyStack *stack, GHashTable *failed)
{
    WyLookup *lookup = g_new(WyLookup, 1);
    *lookup = (WyLookup){choice,
                         failed,
                         .wanted = wy_wanted_on(stack, profile_set, choice->table),
                         .catalog = wy_memory_catalog_new(),
                         .fetched = g_array_new(false, false, sizeof(WyFetchedWheel)),
                         .tried = g_ptr_array_new(),
                         .rejected = wy_record_list(&wy_rejection_type)};
    lookup->wanted.version = query.version;
    lookup->wanted.pre = wy_query_wants_prereleases(&query);
    query.maintainer = true; /* a URL's query is the user's own */
    lookup->question = (WyQuestion){lookup->catalog, profile_set, query, stack, .same_torch = true};
    lookup->search = wy_search_new(choice, query.project, &lookup->wanted);
    return lookup;
}

void wy_lookup_free(WyLookup *lookup)
{
    g_clear_pointer(&lookup->best, wy_candidate_free);
    wy_question_clear(&lookup->question);
    wy_search_free(lookup->search);
    wy_memory_catalog_free(lookup->catalog);
    g_array_unref(lookup->fetched);
    g_ptr_array_unref(lookup->tried);
    g_ptr_array_unref(lookup->rejected);
    g_clear_error(&lookup->unfetched);
    g_free(lookup);
}

/* Trying one wheel. */

static WyManifest *read_wheel(const WyPublicWheel *listed, const char *path, GError **error)
{
    g_autoptr(WyManifest) manifest = wy_manifest_read_cached(path, error);
    if (!manifest)
        return NULL;
    g_autofree char *version = manifest->version ? wy_version_public(manifest->version) : NULL;
    if (!manifest->version || !wy_equal(manifest->project, listed->name->project) ||
        wy_version_compare(version, listed->version) != 0)
        return wy_fail_null(error, WY_ERROR_INPUT, "inside, it is %s %s, not what its name says",
                            manifest->project ? manifest->project : "nameless",
                            version ? version : "with no version");
    /* Many builders add the label to the file's name alone, and the verdict has to see it. */
    if (!strchr(manifest->version, '+'))
        wy_set(&manifest->version, listed->name->version);
    return g_steal_pointer(&manifest);
}

static WyCandidate *fetch(WyLookup *lookup, const WyPublicWheel *listed, GError **error)
{
    const WyDownloadOptions options = {.refresh = lookup->choice->refresh};
    g_autoptr(WyLocalWheel) local = wy_wheel_link_fetch(listed->link, options, error);
    if (!local && !lookup->unfetched)
        lookup->unfetched = g_error_copy(*error);
    const char *failure =
        local && lookup->failed ? g_hash_table_lookup(lookup->failed, local->sha256) : NULL;
    if (failure)
        return wy_fail_null(error, WY_ERROR_INPUT, "%s", failure);
    WyManifest *manifest = local ? read_wheel(listed, local->path, error) : NULL;
    if (!manifest)
        return NULL;

    WyWheel *wheel = wy_wheel_new();
    wy_wheel_set_name(wheel, listed->name);
    wheel->filename = g_strdup(listed->link->filename);
    wheel->sha256 = g_strdup(local->sha256);
    wheel->origin = wy_url_without_user(listed->link->url);
    wy_memory_catalog_add(lookup->catalog, wheel, manifest);
    g_array_append_vals(lookup->fetched, &(WyFetchedWheel){listed, wheel, manifest}, 1);
    return wy_candidate_load(lookup->catalog, wheel->id);
}

static bool blames_torch(const WyCandidate *candidate, const WyStack *stack)
{
    g_autofree char *torch = wy_stack_describe_torch(stack);
    const char *floor =
        wy_cuda_is_version(stack->cuda)
            ? wy_cuda_driver_for_runtime(stack->cuda, wy_equal(stack->os, "windows"))
            : NULL;
    WY_EACH (const WyFinding, obstacle, candidate->obstacles)
        if ((wy_equal(obstacle->part, "gpu") && g_str_has_prefix(obstacle->text, torch)) ||
            (wy_equal(obstacle->part, "driver") && floor && wy_equal(obstacle->floor, floor)))
            return true;
    return false;
}

static void keep_the_better(WyLookup *lookup, WyCandidate *candidate)
{
    bool wins = !lookup->best || candidate->flaws < lookup->best->flaws;
    g_autoptr(WyCandidate) loser = wins ? lookup->best : candidate;
    lookup->best = wins ? candidate : lookup->best;
    if (loser)
        g_ptr_array_add(lookup->rejected, wy_candidate_pass_over(loser, lookup->best->flaws));
}

static void try_wheel(WyLookup *lookup, const WyPublicWheel *listed)
{
    const WyQuestion *question = &lookup->question;
    g_autoptr(GError) problem = NULL;
    g_ptr_array_add(lookup->tried, (void *)listed->source);
    g_autoptr(WyCandidate) candidate = fetch(lookup, listed, &problem);
    if (!candidate) {
        WyRejection *rejection = wy_rejection_new();
        rejection->wheel = g_strdup(listed->link->filename);
        wy_strings_add(rejection->reasons, problem->message);
        g_ptr_array_add(lookup->rejected, rejection);
    } else if (wy_candidate_judge(candidate, question, question->stack)) {
        candidate->flaws = wy_candidate_flaws(candidate, question) & ~WY_FLAW_PRERELEASE;
        lookup->doubtful += !(candidate->flaws & WY_FLAW_CPU_ONLY);
        keep_the_better(lookup, g_steal_pointer(&candidate));
    } else {
        g_ptr_array_add(lookup->rejected, wy_candidate_reject(candidate));
        lookup->hopeless |= listed->distance == 0 && blames_torch(candidate, question->stack);
    }
}

/* Trying them in turn. */

/* A doubt about one wheel often holds for the next, and always if there is no torch to read. */
static bool is_settled(const WyLookup *lookup)
{
    return lookup->hopeless || (lookup->best && lookup->best->verdict->verdict >= WY_LINKS) ||
           lookup->doubtful >= (lookup->question.stack->profile ? MAX_DOUBTFUL : 1);
}

static bool may_try(const WyLookup *lookup, const WyWheelSource *source)
{
    guint count = 0;
    WY_EACH (const WyWheelSource, tried, lookup->tried)
        count += tried == source;
    return count < WY_MAX_TRIES_OF_SOURCE && lookup->tried->len < WY_MAX_TRIES;
}

void wy_lookup_try_near(WyLookup *lookup)
{
    for (const WyPublicWheel *listed;
         !is_settled(lookup) && (listed = wy_search_next(lookup->search));)
        if (may_try(lookup, listed->source))
            try_wheel(lookup, listed);
        else
            lookup->skipped++;
}

/* The smallest change that makes one of the downloaded wheels fit, or NULL. */
static WyNearest *find_nearest(WyLookup *lookup)
{
    for (guint i = 0; i < lookup->fetched->len; i++) {
        const WyFetchedWheel *fetched = &g_array_index(lookup->fetched, WyFetchedWheel, i);
        WyWheel *wheel = fetched->wheel;
        if (fetched->listed->distance > 0 && !wheel->target)
            wheel->target = wy_public_wheel_config(fetched->listed, lookup->question.stack);
        if (!wheel->target && wheel->ruled_out->len == 0)
            g_ptr_array_extend_and_steal(wheel->ruled_out, wy_catalog_ruled_out(fetched->manifest));
    }
    g_autoptr(WyAnswer) miss = wy_answer_new();
    wy_question_clear(&lookup->question);
    if (wy_question_narrow(&lookup->question))
        wy_answer_explain_miss(miss, &lookup->question);
    return g_steal_pointer(&miss->nearest);
}

WyNearest *wy_lookup_try_far(WyLookup *lookup)
{
    g_autoptr(WyNearest) nearest = NULL;
    for (int tries = 0; !lookup->best && !lookup->hopeless && tries < WY_MAX_FAR_TRIES; tries++) {
        const WyPublicWheel *listed = wy_search_next_far(lookup->search);
        if (!listed || (nearest && !wy_public_wheel_may_fit(listed)))
            break;
        try_wheel(lookup, listed);
        wy_nearest_free(nearest);
        nearest = lookup->best ? NULL : find_nearest(lookup);
    }
    return nearest || lookup->best ? g_steal_pointer(&nearest) : find_nearest(lookup);
}
