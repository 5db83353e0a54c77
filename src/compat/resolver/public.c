#include "wheelyard/compat/resolver/public.h"

#include "lookup.h"
#include "wheelyard/compat/stack/marker.h"
#include "wheelyard/util/formats/version.h"

/* A match. */

static bool is_installed(const WyStack *stack, const WyRequirement *requirement)
{
    WY_EACH (const WyPackage, package, stack->packages)
        if (g_str_equal(package->name, requirement->name))
            return wy_specifier_admits(requirement->specifier, package->version);
    return false;
}

static void add_undeclared(WyMatch *match, const WyPublicProject *project, const WyStack *stack)
{
    WY_EACH (const WyUndeclared, need, project->undeclared) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(need->requirement);
        if (!requirement || !wy_pin_admits(need->torch ? need->torch : "", stack) ||
            wy_marker_holds(requirement->marker, stack, WY_NO) != WY_YES)
            continue;
        char *text = g_strconcat(requirement->name, requirement->specifier, NULL);
        wy_set(&requirement->specifier, ""); /* the user's own choice of it stays */
        if (is_installed(stack, requirement) || wy_strings_has(match->requirements, text))
            g_free(text);
        else
            g_ptr_array_insert(match->requirements, (int)match->wheels->len, text);
    }
}

/* A wheel may also hold folders of scripts and tests, whose imports prove nothing. */
static void choose_imports(WyMatch *match, const WyManifest *manifest)
{
    g_autoptr(GPtrArray) chosen = wy_strings_new();
    WY_EACH (const char, module, match->imports) {
        g_autofree char *project = wy_project_normalise(module);
        bool counts = wy_equal(project, manifest->project);
        WY_EACH (const WyBinary, binary, manifest->binaries) {
            g_autofree char *top =
                wy_capture("^(?!lib)(\\w+)(?:/|(?:\\.[\\w-]+)?\\.(?:so|pyd)$)", binary->path);
            counts |= wy_equal(top, module);
        }
        if (counts)
            wy_strings_add(chosen, module);
    }
    if (chosen->len > 0) {
        g_ptr_array_set_size(match->imports, 0);
        wy_strings_extend(match->imports, chosen);
    }
}

/* `lookups` found the match's wheels, in the same order. */
static void describe_wheels(WyMatch *match, const GPtrArray *lookups)
{
    WY_EACH (WyDownload, download, match->wheels) {
        const WyLookup *lookup = lookups->pdata[download_index];
        for (guint i = 0; i < lookup->fetched->len; i++) {
            const WyFetchedWheel *fetched = &g_array_index(lookup->fetched, WyFetchedWheel, i);
            if (!g_str_equal(fetched->wheel->sha256, download->sha256) || download->publisher)
                continue;
            download->publisher = g_strdup(fetched->listed->source->publisher);
            download->source = g_strdup(fetched->listed->place);
            download->third_party = fetched->listed->publisher > WY_PUBLISHER_PROJECT;
            if (download_index == 0)
                choose_imports(match, fetched->manifest);
        }
        const WyPublicProject *project =
            wy_source_table_project(lookup->choice->table, download->project);
        if (project)
            add_undeclared(match, project, lookup->question.stack);
    }
}

/* Left to an installer, such a requirement is built from source, or comes for the wrong torch. */
static WyLookup *find_requirement(const WyLookup *top, const WyRequirement *requirement)
{
    const WyQuestion *question = &top->question;
    const WyPublicProject *project = wy_source_table_project(top->choice->table, requirement->name);
    if (!project || !g_str_equal(project->name, requirement->name) ||
        is_installed(question->stack, requirement))
        return NULL;
    const WyQuery query = {.project = project->name, .version = requirement->specifier};
    g_autoptr(WyLookup) lookup =
        wy_lookup_new(top->choice, question->profile_set, query, question->stack, NULL);
    wy_lookup_try_near(lookup);
    if (lookup->best && lookup->best->verdict->verdict >= WY_LINKS)
        return g_steal_pointer(&lookup);
    wy_strings_addf(top->best->verdict->notes,
                    "it requires %s, of which no public wheel fits, so the installer chooses that",
                    project->name);
    return NULL;
}

static WyMatch *match_of(WyLookup *top)
{
    const WyQuestion *question = &top->question;
    const WyStack *stack = question->stack;
    g_autoptr(GPtrArray) lookups = g_ptr_array_new_with_free_func((GDestroyNotify)wy_lookup_free);
    g_autoptr(GPtrArray) wanted = wy_strings_new();
    g_autoptr(GPtrArray) resolved = wy_strings_of(question->query.project);
    wy_requirements_select(wanted, top->best->summary->requires,
                           question->query.extras ? question->query.extras : "", stack);
    WY_EACH (const char, text, wanted) {
        g_autoptr(WyRequirement) requirement = wy_requirement_parse(text);
        WyLookup *lookup = wy_strings_add_once(resolved, requirement->name)
                               ? find_requirement(top, requirement)
                               : NULL;
        if (!lookup)
            continue;
        wy_requirements_select(wanted, lookup->best->summary->requires, text, stack);
        g_ptr_array_add(top->best->dependencies, g_steal_pointer(&lookup->best));
        g_ptr_array_add(lookups, lookup);
    }

    WyMatch *match = wy_candidate_match(top->best, question);
    g_ptr_array_insert(lookups, 0, top);
    describe_wheels(match, lookups);
    g_ptr_array_steal_index(lookups, 0);
    wy_match_write_lines(match, stack->profile, NULL);
    return match;
}

/* No match. */

char *wy_project_unsupported_gpu(const WyPublicProject *project, const char *version,
                                 const WyStack *stack)
{
    const WyGpuSupport *support = project ? project->gpus : NULL;
    if (!support || (support->except_version && version &&
                     wy_specifier_admits(version, support->except_version)))
        return NULL;
    WY_EACH (const WyGpu, gpu, stack->gpus) {
        if (!gpu->capability || wy_specifier_admits(support->capability, gpu->capability))
            continue;
        g_autofree char *needed =
            wy_substitute("^>=([\\d.]+)$", support->capability, "\\1 or more");
        return g_strdup_printf(
            "%s does not support this GPU: it needs compute capability %s, and %s has %s. No build "
            "of it can run there%s%s",
            support->title ? support->title : project->name, needed,
            wy_equal(gpu->name, gpu->capability) ? "the GPU" : gpu->name, gpu->capability,
            support->instead ? "; " : "", support->instead ? support->instead : "");
    }
    return NULL;
}

static void note_lack_of_torch(WyAnswer *answer, WyLookup *lookup)
{
    const WyPublicWheel *first = wy_search_next(lookup->search);
    const char *torch = first ? first->claim->torch : NULL;
    wy_strings_addf(answer->notes,
                    "a wheel has to fit one torch, and the stack has none; install torch first, or "
                    "name another environment with --env%s%s",
                    torch ? ". The newest wheel is named for torch " : "", torch ? torch : "");
}

static void note_unknown_project(WyAnswer *answer, const WySourceTable *table)
{
    g_autoptr(GPtrArray) names = wy_strings_new();
    WY_EACH (const WyPublicProject, project, table->projects)
        wy_strings_add(names, project->name);
    g_autofree char *hint = wy_text_suggest(answer->project, names);
    wy_strings_addf(answer->notes, "no source knows %s; %s", answer->project,
                    g_str_has_prefix(hint, "did") ? hint : "--source URL adds one");
}

static void explain_miss(WyAnswer *answer, const WyLookup *lookup)
{
    const WySearchReport *report = wy_search_report(lookup->search);
    const WyQuery *query = &lookup->question.query;
    const WyStack *stack = lookup->question.stack;
    if (!report->found)
        note_unknown_project(answer, lookup->choice->table);
    else if (lookup->tried->len == 0)
        wy_strings_addf(answer->notes, "its sources list no wheel%s%s for this OS and device",
                        query->version ? " of a version " : "",
                        query->version ? query->version : "");
    if (lookup->skipped)
        wy_strings_addf(answer->notes,
                        "older wheels whose names fit were not tried (%u); a version specifier, as "
                        "in \"%s<N\", reaches them",
                        lookup->skipped, answer->project);
    if (lookup->hopeless)
        wy_strings_add(answer->notes, "torch itself cannot use this GPU or this driver, so no "
                                      "wheel for it can; `wheelyard doctor` says what to change");

    g_autofree char *requirement = g_strconcat(answer->project, query->version, NULL);
    g_autofree char *word = wy_text_shell_word(requirement);
    bool has_compiler = wy_cuda_is_version(stack->cuda) || wy_equal(stack->cuda, "cpu");
    if (report->found && !lookup->hopeless && has_compiler && wy_equal(stack->os, "linux"))
        answer->build = g_strdup_printf("wheelyard install %s --build", word);
}

static bool check_reached(const WyLookup *lookup, GError **error)
{
    const WySearchReport *report = wy_search_report(lookup->search);
    if (report->asked > 0 && report->failed == report->asked) {
        g_autofree char *why = wy_strings_join(report->caveats, "\n  ");
        return wy_fail(error, WY_ERROR_FAILED,
                       "no source could be read; behind a firewall, WHEELYARD_MIRROR names a "
                       "mirror\n  %s",
                       why);
    }
    if (lookup->unfetched && lookup->rejected->len > 0 && lookup->fetched->len == 0)
        return wy_fail(error, WY_ERROR_FAILED, "%s", lookup->unfetched->message);
    return true;
}

WyAnswer *wy_which_public(const WySourceChoice *choice, WyProfileSet *profile_set,
                          const WyQuery *query, const WyStack *stack, GHashTable *failed,
                          GError **error)
{
    g_autoptr(WyAnswer) answer = wy_answer_new();
    answer->project = wy_project_normalise(query->project);
    const WyPublicProject *project = wy_source_table_project(choice->table, answer->project);
    if (project)
        wy_set(&answer->project, project->name);
    /* A source that the user names may have a port to other GPUs. */
    g_autofree char *unsupported = wy_project_unsupported_gpu(project, query->version, stack);
    if (unsupported && choice->named->len == 0) {
        answer->unsupported = g_steal_pointer(&unsupported);
        return g_steal_pointer(&answer);
    }

    WyQuery normal = *query;
    normal.project = answer->project;
    g_autoptr(WyLookup) lookup = wy_lookup_new(choice, profile_set, normal, stack, failed);
    if (stack->torch) {
        wy_lookup_try_near(lookup);
        answer->nearest = wy_lookup_try_far(lookup);
    } else {
        note_lack_of_torch(answer, lookup);
    }
    if (!check_reached(lookup, error))
        return NULL;

    if (lookup->best)
        answer->match = match_of(lookup);
    else if (unsupported)
        answer->unsupported = g_steal_pointer(&unsupported);
    else if (stack->torch)
        explain_miss(answer, lookup);
    g_ptr_array_extend_and_steal(answer->rejected, lookup->rejected);
    lookup->rejected = g_ptr_array_new();
    wy_strings_extend(answer->searched, wy_search_report(lookup->search)->places);
    wy_strings_extend(answer->notes, wy_search_report(lookup->search)->caveats);
    return g_steal_pointer(&answer);
}
