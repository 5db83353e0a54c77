/* Where a wheel is looked for: in the catalog, and then in the public sources. */
#include "which.h"

#include "wheelyard/cli/common/local.h"
#include "wheelyard/compat/resolver/public.h"
#include "wheelyard/compat/stack/torch_versions.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/token.h"

#include <string.h>

static const WyField wy_project_spec_fields[] = {WY_FIELD(WyProjectSpec, project),
                                                 WY_FIELD(WyProjectSpec, extras),
                                                 WY_FIELD(WyProjectSpec, version),
                                                 {0}};
WY_DEFINE_RECORD(WyProjectSpec, wy_project_spec);

WyProjectSpec *wy_project_spec_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) parts =
        wy_captures("(?s)^(.*?)\\s*(\\[[\\w.,\\s-]+\\])?\\s*([<>=!~].*)?$", text);
    const char *extras = parts->pdata[2], *version = parts->pdata[3];
    if (*version && !wy_specifier_is_valid(version))
        return wy_fail_null(error, WY_ERROR_INPUT,
                            "\"%s\" is not a version specifier, such as ==1.2 or >=2,<3", version);
    char *project = wy_project_parse(parts->pdata[1], error);
    if (!project)
        return NULL;
    WyProjectSpec *spec = wy_project_spec_new();
    *spec = (WyProjectSpec){project, *extras ? wy_substitute("\\s", extras, "") : NULL,
                            *version ? g_strdup(version) : NULL};
    return spec;
}

void wy_find_flags_clear(WyFindFlags *flags)
{
    g_free(flags->variant);
    g_strfreev(flags->sources);
    g_strfreev(flags->trusted);
    g_clear_pointer(&flags->failed, g_hash_table_unref);
}

void wy_cli_complete_stack(WyStack *stack)
{
    if (!stack->os) {
        wy_stack_set(stack, "os", "linux", NULL);
        wy_strings_add(stack->notes, "the OS was not given, so Linux on x86_64 is assumed");
    }
    wy_stack_assume_pypi(stack, NULL);
}

bool wy_cli_has_server(const WyCli *cli)
{
    return cli->server && *cli->server;
}

static WyAnswer *ask_api(WyCli *cli, const WyQuery *query, const WyStack *stack, GError **error)
{
    g_autoptr(WyClient) client = wy_client_open(cli, WY_CLIENT_READ, error);
    if (!client)
        return NULL;
    json_t *question = json_pack("{so so so sb}", "stack", wy_record_to_json(&wy_stack_type, stack),
                                 "variant", wy_json_string(query->variant), "version",
                                 wy_json_string(query->version), "pre", query->pre);
    g_autoptr(json_t) reply = wy_client_post(client, question, error, "/which/%s", query->project);
    return reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
}

/* A static site is sought first, so that its host is sent neither the stack nor a token. */
bool wy_cli_open_site(const WyCli *cli, WySite **site, GError **no_site, GError **error)
{
    g_autofree char *url =
        g_strconcat(strstr(cli->server, "://") ? "" : "http://", cli->server, NULL);
    GError *problem = NULL;
    if ((*site = wy_site_open(url, &problem)))
        return true;

    /* A coordinator with a certificate of its own answers only those who have pinned it. */
    g_autofree char *pin = wy_token_pin(g_getenv("WHEELYARD_TOKEN"));
    bool has_answered = g_error_matches(problem, WY_ERROR, WY_ERROR_NOT_FOUND);
    bool may_be_coordinator = wy_url_is_remote(url) && (has_answered || pin);
    g_propagate_error(may_be_coordinator ? no_site : error, problem);
    return may_be_coordinator;
}

/*
 * A coordinator's answer is not signed, so nothing in it but its wheels may bring code. Nor may one
 * of those have a source, which would pass it off as a public wheel that needs no signature.
 */
static WyAnswer *confine(WyAnswer *answer)
{
    WyMatch *match = answer ? answer->match : NULL;
    if (!match || match->wheels->len == 0)
        return answer;
    WY_EACH (WyDownload, wheel, match->wheels)
        wy_set(&wheel->source, NULL);
    for (guint i = match->requirements->len; i-- > match->wheels->len;)
        if (!wy_matches("^torch==[\\w.+!*]+\\z", match->requirements->pdata[i]))
            g_ptr_array_remove_index(match->requirements, i);
    wy_take(&match->torch_index,
            match->torch_backend ? wy_torch_index_url(match->torch_backend) : NULL);
    return answer;
}

static WyAnswer *ask_catalog(WyCli *cli, const WyQuery *query, const WyStack *stack, GError **error)
{
    if (!wy_cli_has_server(cli))
        return ask_api(cli, query, stack, error);
    g_autoptr(WySite) site = NULL;
    g_autoptr(GError) no_site = NULL;
    if (!wy_cli_open_site(cli, &site, &no_site, error))
        return NULL;
    if (site)
        return wy_site_which(site, cli->profile_set, query, stack, error);

    g_autoptr(GError) problem = NULL;
    WyAnswer *answer = confine(ask_api(cli, query, stack, &problem));
    if (g_error_matches(no_site, WY_ERROR, WY_ERROR_NOT_FOUND) &&
        g_error_matches(problem, WY_ERROR, WY_ERROR_FAILED))
        wy_setf(&problem->message,
                "%s\nNor is it a site with a catalog: %s. A site from an older wheelyard has none "
                "until its owner exports it again",
                problem->message, no_site->message);
    if (problem)
        g_propagate_error(error, g_steal_pointer(&problem));
    return answer;
}

static bool is_proven(const WyAnswer *answer)
{
    return answer && answer->match && answer->match->verdict >= WY_LINKS;
}

static bool knows_project(const WyAnswer *answer)
{
    return answer && (answer->match || answer->rejected->len > 0);
}

static GPtrArray *parse_sources(GStrv texts, GError **error)
{
    g_autoptr(GPtrArray) sources = wy_record_list(&wy_wheel_source_type);
    for (char **text = texts; text && *text; text++) {
        WyWheelSource *source = wy_wheel_source_parse(*text, error);
        if (!source)
            return NULL;
        g_ptr_array_add(sources, source);
    }
    return g_steal_pointer(&sources);
}

/* Of the catalog's answer and the public one, the one that helps more. */
static WyAnswer *add_public(WyCli *cli, WyAnswer *own, const WyQuery *query, const WyStack *stack,
                            const WyFindFlags *flags, GError **error)
{
    g_autoptr(WyAnswer) listed = own;
    g_autoptr(WySourceTable) table = wy_source_table_load(error);
    g_autoptr(GPtrArray) named = table ? parse_sources(flags->sources, error) : NULL;
    if (!named)
        return NULL;
    /* Who names a farm wants its wheels, and its projects' names are nobody else's business. */
    if (wy_cli_has_server(cli)) {
        g_ptr_array_set_size(table->sources, 0);
        g_ptr_array_set_size(table->projects, 0);
    }
    bool is_public = wy_source_table_project(table, query->project) ||
                     (!knows_project(listed) && table->sources->len > 0);
    if (named->len == 0 && !is_public && listed)
        return g_steal_pointer(&listed);

    g_autoptr(GPtrArray) trusted = wy_strings_from((const char *const *)flags->trusted);
    const WySourceChoice choice = {table, named, trusted, flags->refresh};
    g_autoptr(GError) problem = NULL;
    g_autoptr(WyAnswer) public =
        wy_which_public(&choice, cli->profile_set, query, stack, flags->failed, &problem);
    if (!public && !knows_project(listed)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    bool has_usable = knows_project(listed) && listed->match && !listed->match->other_torch;
    if (!knows_project(listed) || is_proven(public) ||
        (public && !has_usable && (public->match || public->unsupported || public->nearest)))
        return g_steal_pointer(&public);
    wy_strings_add(listed->notes, public ? "no public wheel fits better" : problem->message);
    return g_steal_pointer(&listed);
}

static void add_extras(WyMatch *match, const char *extras)
{
    char **first = (char **)&match->requirements->pdata[0];
    const char *rest = strstr(*first, " @ ");
    if (rest)
        wy_setf(first, "%.*s%s%s", (int)(rest - *first), *first, extras, rest);
}

WyAnswer *wy_cli_find(WyCli *cli, const WyProjectSpec *spec, const WyStack *stack,
                      const char *interpreter, const WyFindFlags *flags, GError **error)
{
    const WyQuery query = {.project = spec->project,
                           .variant = flags->variant,
                           .version = spec->version,
                           .extras = spec->extras,
                           .pre = flags->pre};
    bool has_catalog = wy_cli_has_server(cli) || cli->local || flags->catalog_only;
    WyAnswer *answer = has_catalog ? ask_catalog(cli, &query, stack, error) : NULL;
    if (has_catalog && !answer)
        return NULL;
    /* Only a farm's wheels have variants. */
    bool is_settled = is_proven(answer) || flags->catalog_only || (answer && flags->variant);
    if (!is_settled && !(answer = add_public(cli, answer, &query, stack, flags, error)))
        return NULL;

    WyMatch *match = answer->match;
    if (match && match->requirements->len > 0) {
        if (spec->extras)
            add_extras(match, spec->extras);
        wy_match_write_lines(match, stack->profile, interpreter);
    }
    if (answer->build && cli->env) {
        g_autofree char *word = wy_interpreter_word(cli->env);
        wy_setf(&answer->build, "%s --env %s", answer->build, word);
    }
    return answer;
}
