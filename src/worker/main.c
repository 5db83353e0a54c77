#include "deadline.h"
#include "wheelyard/build/launcher/launcher.h"
#include "wheelyard/util/base/log.h"
#include "wheelyard/util/base/text_file.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/net/token.h"
#include "wheelyard/util/os/signals.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/worker/agent.h"
#include "wheelyard/worker/commands.h"

#include <stdlib.h>

#define TOKEN_VARIABLE "WHEELYARD_WORKER_TOKEN"
#define MAX_TOKEN_FILE_BYTES WY_MIB

static const char summary[] =
    "Build and test cells for the coordinator at HOST:PORT (" WY_DEFAULT_WORKER_ADDRESS ").\n"
    "For another machine or user, " TOKEN_VARIABLE
    " or --token-file gives what `wheelyard token create` printed.\n\n"
    "  check [CELL]  Describe this machine, and compile one kernel to prove it\n"
    "  gc            Remove what was least recently used from the cache";

static const char examples[] = "Example:\n"
                               "  wheelyard-worker --slots 2 " WY_DEFAULT_WORKER_ADDRESS "\n"
                               "  wheelyard-worker check torch2.13.0-cu130-py3.12\n"
                               "  wheelyard-worker gc --max-size 50G\n";

/* Each flag may give several, as a file's key may. */
static bool add_words(GPtrArray *list, GStrv flags, WyTextParser parse, GError **error)
{
    g_autofree char *text = flags ? g_strjoinv(",", flags) : g_strdup("");
    g_autoptr(GPtrArray) words = wy_strings_split(text, " ,;");
    if (flags && words->len == 0)
        return wy_fail(error, WY_ERROR_INPUT, "--labels and --projects each need a value");
    WY_EACH (const char, word, words) {
        g_autofree char *parsed = parse(word, error);
        if (!parsed)
            return false;
        wy_strings_add_once(list, parsed);
    }
    return true;
}

static WyWorkerConfig *read_options(int *argc, char ***argv, GError **error)
{
    g_auto(WyWorkerFlags) flags = {0};
    g_autofree char *token_file = NULL;
    g_autofree char *idle_exit = NULL;
    g_autofree char *max_size = NULL;
    g_autofree char *deadline = NULL;
    g_auto(GStrv) labels = NULL;
    g_auto(GStrv) projects = NULL;
    gboolean smoke_only = false;
    const GOptionEntry own[] = {
        {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &token_file,
         "Read the token here; - is standard input", "FILE"},
        {"smoke-only", 0, 0, G_OPTION_ARG_NONE, &smoke_only, "Take no builds, as on a GPU machine"},
        {"idle-exit", 0, 0, G_OPTION_ARG_STRING, &idle_exit, "Exit after this long with no work",
         "TIME"},
        {"deadline", 0, 0, G_OPTION_ARG_STRING, &deadline,
         "Hand jobs over and exit within this long, such as 5h50m", "TIME"},
        {"labels", 0, 0, G_OPTION_ARG_STRING_ARRAY, &labels,
         "Have these labels, which a matrix may ask for", "A,B"},
        {"projects", 0, 0, G_OPTION_ARG_STRING_ARRAY, &projects, "Work only for these projects",
         "A,B"},
        {"max-size", 0, 0, G_OPTION_ARG_STRING, &max_size, "Keep the cache under this size",
         "SIZE"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[HOST:PORT | check [CELL] | gc]");
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, wy_worker_flags_entries(&flags), NULL);
    g_option_context_add_main_entries(context, own, NULL);

    g_autoptr(WyWorkerConfig) config = g_option_context_parse(context, argc, argv, error)
                                           ? wy_worker_config_from_flags(&flags, error)
                                           : NULL;
    if (!config || (idle_exit && !wy_text_parse_duration(idle_exit, &config->idle_exit, error)) ||
        (deadline && !wy_text_parse_duration(deadline, &config->deadline, error)) ||
        (max_size && !wy_text_parse_size(max_size, &config->max_cache, error)) ||
        !add_words(config->labels, labels, wy_parse_label, error) ||
        !add_words(config->projects, projects, wy_project_parse, error))
        return NULL;
    if (token_file)
        wy_set(&config->token_file, token_file);
    config->smoke_only |= smoke_only;
    return g_steal_pointer(&config);
}

/* Sets `token` to NULL if there is none. */
static bool read_token(const WyWorkerConfig *config, char **token, GError **error)
{
    g_autofree char *text = wy_environment_take_secret(TOKEN_VARIABLE);
    const char *path = config->token_file;
    g_autoptr(GString) file =
        path ? wy_text_file_read(path, path, MAX_TOKEN_FILE_BYTES, error) : NULL;
    if (path && !file)
        return false;
    if (!file && !(text && *text))
        return true;
    *token = wy_capture("(wy_[\\w.-]+)", file ? file->str : text);
    g_autofree char *pin = wy_token_pin(*token);
    return pin ||
           wy_fail(error, WY_ERROR_INPUT,
                   "what %s holds is not a worker's token; `wheelyard token create NAME` makes one",
                   path ? path : TOKEN_VARIABLE);
}

typedef struct {
    WyAgent *agent;
    WySignals signals;
    WyDeadline deadline;
    GError **error;
} Service;

static void on_done(void *context, const GError *error)
{
    Service *service = context;
    if (error)
        g_propagate_error(service->error, g_error_copy(error));
    else
        wy_log("stopping");
    wy_signals_close(&service->signals);
    wy_deadline_close(&service->deadline);
    wy_agent_stop(service->agent);
}

static void on_signal(void *service)
{
    on_done(service, NULL);
}

static void on_deadline_near(void *service)
{
    wy_log("the deadline is near, so no new job is taken");
    wy_agent_wind_down(((Service *)service)->agent);
}

static void work(WyWorkerConfig *settings, const char *address, GError **error)
{
    g_autoptr(WyWorkerConfig) config = settings;
    g_autofree char *token = NULL;
    Service service = {.error = error};
    WyDial dial = {.done = on_done, .context = &service};
    if (address || !config->coordinator)
        wy_set(&config->coordinator, address ? address : WY_DEFAULT_WORKER_ADDRESS);
    if (!read_token(config, &token, error) ||
        !wy_address_parse(config->coordinator, &dial.address, error))
        return;
    if (!(dial.token = token) && !wy_address_is_loopback(&dial.address)) {
        wy_error_set(error, WY_ERROR_INPUT,
                     "a coordinator on another machine needs a token; run `wheelyard token create "
                     "NAME` there");
        return;
    }

    uv_loop_t *loop = uv_default_loop();
    wy_deadline_init(&service.deadline, config->deadline);
    g_autoptr(WyAgent) agent = service.agent = wy_agent_new(loop, g_steal_pointer(&config), error);
    if (!agent)
        return;
    wy_signals_watch(&service.signals, loop, on_signal, &service);
    wy_log_enable();
    wy_deadline_watch(&service.deadline, loop, on_deadline_near, on_signal, &service);
    wy_agent_dial(agent, &dial);
    uv_run(loop, UV_RUN_DEFAULT);
}

/* Returns whether the answer is yes. */
static bool run(int argc, char **argv, GError **error)
{
    g_autoptr(WyWorkerConfig) config = read_options(&argc, &argv, error);
    const char *first = argc > 1 ? argv[1] : NULL;
    bool yes = true;
    if (!config || !wy_system_prepare_to_build(error))
        return false;
    if (argc > 2 + wy_equal(first, "check"))
        wy_error_set(error, WY_ERROR_INPUT, "too many arguments; see --help");
    else if (wy_equal(first, "check"))
        yes = wy_worker_check(g_steal_pointer(&config), argc > 2 ? argv[2] : NULL, error);
    else if (wy_equal(first, "gc") && !config->max_cache)
        wy_error_set(error, WY_ERROR_INPUT, "gc needs --max-size, or max_cache in the settings");
    else if (wy_equal(first, "gc"))
        wy_worker_gc(config->max_cache);
    else
        work(g_steal_pointer(&config), first, error);
    return yes;
}

int main(int argc, char **argv)
{
    wy_system_init();
    if (wy_launcher_is_called(argc, argv))
        return wy_launcher_main(argc, argv);
    if (argc == 3 && g_str_equal(argv[1], "attempt"))
        return wy_agent_attempt(argv[2]);
    if (argc == 3 && g_str_equal(argv[1], "survey"))
        return wy_agent_detect(argv[2]);
    if (argc == 2 && g_str_equal(argv[1], "--version"))
        return puts("wheelyard-worker " WY_VERSION) < 0;

    g_autoptr(GError) error = NULL;
    bool yes = run(argc, argv, &error);
    if (!error)
        return yes ? EXIT_SUCCESS : EXIT_FAILURE;
    fprintf(stderr, "wheelyard-worker: %s\n", error->message);
    return wy_error_is_input(error) ? 2 : 3;
}
