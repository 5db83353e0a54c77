#include "which.h"

#include "wheelyard/cli/user/commands.h"

#include "wheelyard/util/formats/version.h"

#include <string.h>

json_t *wy_cli_ask_which(WyCli *cli, const WyQuery *query, const WyStack *stack, GError **error)
{
    const char *specifier = strpbrk(query->project, "<>=!~");
    g_autofree char *name = wy_substitute("\\s*[<>=!~].*", query->project, "");
    g_autofree char *project = wy_project_parse(name, error);
    g_autoptr(WyClient) client = project ? wy_client_open(cli, WY_CLIENT_READ, error) : NULL;
    if (!client)
        return NULL;
    json_t *question = json_pack("{so so so sb}", "stack", wy_record_to_json(&wy_stack_type, stack),
                                 "variant", wy_json_string(query->variant), "version",
                                 wy_json_string(specifier), "pre", query->pre);
    return wy_client_post(client, question, error, "/which/%s", project);
}

/* Where only an install line is printed, these warnings go to standard error. */
static void warn_of(const WyMatch *match)
{
    if (match->cpu_only)
        fprintf(stderr, "warning: %s has no GPU code\n", match->wheel);
    for (guint i = 0; match->verdict == WY_UNKNOWN && i < match->reasons->len; i++)
        fprintf(stderr, "warning: %s\n", (char *)match->reasons->pdata[i]);
}

char *wy_cli_install_line(WyCli *cli, const char *project, const WyStack *stack)
{
    g_autoptr(json_t) reply = wy_cli_ask_which(cli, &(WyQuery){.project = project}, stack, NULL);
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, NULL) : NULL;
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
    if (answer->nearest)
        wy_cli_print("\nThe smallest change: %s.\n  Then %s is %s.\n", answer->nearest->advice,
                     answer->nearest->wheel,
                     answer->nearest->verdict == WY_LINKS
                         ? "one that links"
                         : wy_verdict_names[answer->nearest->verdict]);
    if (answer->matrix_row)
        wy_cli_print("\nTo build one, add this to the matrix:\n  include:\n    - %s\n",
                     answer->matrix_row);
    WY_EACH (const char, note, answer->notes)
        wy_cli_print("note: %s\n", note);
}

/* The stack is printed as the reply has it, which includes what the resolver assumed. */
void wy_cli_print_answer(const json_t *reply, const WyAnswer *answer)
{
    g_autoptr(WyStack) stack =
        wy_record_from_json(&wy_stack_type, json_object_get(reply, "stack"), NULL);
    if (stack)
        wy_cli_print_stack(stack);
    if (answer->match)
        print_choice(answer);
    else
        print_miss(answer);
}

WyExitStatus wy_cli_which(WyCli *cli, GError **error)
{
    g_autofree char *format = NULL, *variant = NULL;
    gboolean pre = false;
    const GOptionEntry options[] = {
        WY_QUERY_OPTIONS(&variant, &pre),
        {"format", 0, 0, G_OPTION_ARG_STRING, &format,
         "Print only pip's install line, or uv's pyproject.toml block", "pip|uv"},
        {0},
    };
    if (!wy_cli_parse(cli, WY_CLI_SERVER | WY_CLI_STACK, options, 1, 1, error))
        return WY_EXIT_ERROR;
    if (format && !wy_matches("^(pip|uv)$", format))
        return wy_cli_fail(error, WY_ERROR_INPUT, "--format takes pip or uv");
    g_autoptr(WyStack) stack = wy_cli_stack(cli, error);
    const WyQuery query = {.project = wy_cli_argument(cli, 0), .variant = variant, .pre = pre};
    g_autoptr(json_t) reply = stack ? wy_cli_ask_which(cli, &query, stack, error) : NULL;
    g_autoptr(WyAnswer) answer = reply ? wy_record_from_json(&wy_answer_type, reply, error) : NULL;
    if (!answer)
        return WY_EXIT_ERROR;

    const WyMatch *match = answer->match;
    if (cli->json)
        wy_cli_print_json(reply);
    else if (match && format)
        print_format(match, format);
    else
        wy_cli_print_answer(reply, answer);
    if (match && !cli->json && !format)
        wy_cli_print("\nInstall it with either of:\n  %s\n  %s\n", match->install,
                     match->install_uv);
    return match && match->verdict >= WY_LINKS ? WY_EXIT_YES : WY_EXIT_NO;
}
