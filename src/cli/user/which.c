#include "which.h"

#include "wheelyard/cli/user/commands.h"

#include "wheelyard/compat/install/environment.h"

#include <string.h>

/* Where only an install line is printed, these warnings go to standard error. */
static void warn_of(const WyMatch *match)
{
    WY_EACH (const WyDownload, wheel, match->wheels)
        if (wheel->third_party)
            fprintf(stderr, "warning: %s was built by %s, a third party\n", wheel->wheel,
                    wheel->publisher);
    if (match->cpu_only)
        fprintf(stderr, "warning: %s has no GPU code\n", match->wheel);
    for (guint i = 0; match->verdict == WY_UNKNOWN && i < match->reasons->len; i++)
        fprintf(stderr, "warning: %s\n", (char *)match->reasons->pdata[i]);
}

char *wy_cli_install_line(WyCli *cli, const char *project, const WyStack *stack)
{
    g_autoptr(WyProjectSpec) spec = project ? wy_project_spec_parse(project, NULL) : NULL;
    g_autoptr(WyAnswer) answer =
        spec ? wy_cli_find(cli, spec, stack, NULL, &(WyFindFlags){.catalog_only = true}, NULL)
             : NULL;
    if (!answer || !answer->match || answer->match->verdict < WY_LINKS)
        return NULL;
    warn_of(answer->match);
    return g_strdup(answer->match->install);
}

static void print_rejections(const GPtrArray *rejected)
{
    WY_EACH (const WyRejection, rejection, rejected) {
        wy_cli_print("  %s\n", rejection->wheel);
        WY_EACH (const char, reason, rejection->reasons)
            wy_cli_print("    - %s\n", reason);
    }
}

static void print_choice(const WyAnswer *answer)
{
    const WyMatch *match = answer->match;
    wy_cli_print("%s: %s%s\n", match->wheel, wy_verdict_names[match->verdict],
                 match->cpu_only ? ", and it has no GPU code" : "");
    wy_cli_print_verdict(&(WyVerdict){.verdict = match->verdict,
                                      .reasons = match->reasons,
                                      .notes = match->notes,
                                      .unchecked = match->unchecked});
    WY_EACH (const WyDownload, wheel, match->wheels) {
        if (wheel_index > 0 && wheel->publisher)
            wy_cli_print("  with %s\n  ", wheel->wheel);
        if (wheel->third_party)
            wy_cli_print("  built by %s, a third party: %s\n", wheel->publisher, wheel->source);
        else if (wheel->publisher)
            wy_cli_print("  from %s\n", wheel->source);
    }
    WY_EACH (const char, note, answer->notes)
        wy_cli_print("  note: %s\n", note);
    if (answer->rejected->len > 0)
        wy_cli_print("Passed over:\n");
    print_rejections(answer->rejected);
}

static void print_format(const WyMatch *match, const char *format)
{
    if (g_str_equal(format, "uv"))
        wy_cli_print("%s", match->pyproject);
    else
        wy_cli_print("%s\n", match->install);
    warn_of(match);
}

static void print_miss(const WyAnswer *answer)
{
    wy_cli_print("No wheel of %s fits this stack.\n", answer->project);
    print_rejections(answer->rejected);
    if (answer->unsupported)
        wy_cli_print("\n%s.\n", answer->unsupported);
    if (answer->nearest)
        wy_cli_print("\nThe smallest change: %s.\n  Then %s is %s.\n", answer->nearest->advice,
                     answer->nearest->wheel,
                     answer->nearest->verdict == WY_LINKS
                         ? "one that links"
                         : wy_verdict_names[answer->nearest->verdict]);
    if (answer->matrix_row)
        wy_cli_print("\nTo build one, add this to the matrix:\n  include:\n    - %s\n",
                     answer->matrix_row);
    if (answer->build)
        wy_cli_print("\nTo build it from source for this stack and GPU:\n  %s\n", answer->build);
    WY_EACH (const char, place, answer->searched)
        wy_cli_print("%s %s\n", place_index ? "         " : "\nSearched:", place);
    WY_EACH (const char, note, answer->notes)
        wy_cli_print("note: %s\n", note);
}

void wy_cli_print_environment(const WyStack *stack, const WyProbe *probe)
{
    wy_cli_print_stack(stack);
    if (probe && probe->interpreter)
        wy_cli_print("Environment: %s\n", probe->interpreter);
    fflush(stdout);
}

void wy_cli_print_answer(const WyAnswer *answer)
{
    if (answer->match)
        print_choice(answer);
    else
        print_miss(answer);
    fflush(stdout);
}

void wy_cli_print_uv_add(const WyMatch *match, const WyProbe *probe)
{
    g_autofree char *project =
        probe && probe->interpreter ? wy_environment_uv_project(probe->interpreter) : NULL;
    if (!project)
        return;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder = wy_replace(project, G_DIR_SEPARATOR_S, "/");
    g_autoptr(GPtrArray) words = wy_strings_of("uv", "add");
    if (!g_str_equal(project, here))
        wy_strings_add_all(words, (const char *const[]){"--project", folder, NULL});
    /* uv refuses a fragment among a project's sources. It keeps the hash in its lock file. */
    WY_EACH (const char, requirement, match->requirements)
        g_ptr_array_add(words, g_strndup(requirement, strcspn(requirement, "#")));
    g_autofree char *line = wy_text_shell_line(words);
    wy_cli_print(
        "\nThis is a uv project, and `uv sync` removes what it does not list. To list it:\n"
        "  %s\n",
        line);
}

json_t *wy_cli_answer_json(const WyAnswer *answer, const WyStack *stack, const WyProbe *probe)
{
    json_t *json = json_pack("{so}", "stack", wy_stack_report(stack));
    if (probe)
        json_object_set_new(json, "interpreter", wy_json_string(probe->interpreter));
    json_object_update_new(json, wy_record_to_json(&wy_answer_type, answer));
    return json;
}

static void print_lines(const WyMatch *match, const WyProbe *probe)
{
    if (probe && probe->interpreter && !wy_install_has_pip(probe))
        wy_cli_print("\nInstall it with:\n  %s\n", match->install_uv);
    else
        wy_cli_print("\nInstall it with either of:\n  %s\n  %s\n", match->install,
                     match->install_uv);
    wy_cli_print_uv_add(match, probe);
}

WyExitStatus wy_cli_which(WyCli *cli, GError **error)
{
    g_autofree char *format = NULL;
    g_auto(WyFindFlags) flags = {0};
    const GOptionEntry options[] = {
        WY_FIND_OPTIONS(&flags),
        {"format", 0, 0, G_OPTION_ARG_STRING, &format,
         "Print only pip's install line, or uv's pyproject.toml block", "pip|uv"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, options, 1, 1, error))
        return WY_EXIT_ERROR;
    if (format && !wy_matches("^(pip|uv)$", format))
        return wy_cli_fail(error, WY_ERROR_INPUT, "--format takes pip or uv");
    g_autoptr(WyProjectSpec) spec = wy_project_spec_parse(wy_cli_argument(cli, 0), error);
    bool probes = cli->env || !wy_cli_stack_was_given(cli);
    g_autoptr(WyProbe) probe = spec && probes ? wy_cli_probe(cli, cli->env, error) : NULL;
    g_autoptr(WyStack) stack =
        spec && (probe || !probes) ? wy_cli_stack_over(cli, probe, error) : NULL;
    if (!stack)
        return WY_EXIT_ERROR;
    wy_cli_complete_stack(stack);
    if (!cli->json && !format)
        wy_cli_print_environment(stack, probe);

    g_autoptr(WyAnswer) answer =
        wy_cli_find(cli, spec, stack, probe ? probe->interpreter : NULL, &flags, error);
    if (!answer)
        return WY_EXIT_ERROR;
    const WyMatch *match = answer->match;
    g_autoptr(json_t) json = cli->json ? wy_cli_answer_json(answer, stack, probe) : NULL;
    if (json)
        wy_cli_print_json(json);
    else if (match && format)
        print_format(match, format);
    else
        wy_cli_print_answer(answer);
    if (match && !json && !format)
        print_lines(match, probe);
    return match && match->verdict >= WY_LINKS ? WY_EXIT_YES : WY_EXIT_NO;
}
