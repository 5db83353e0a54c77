#include "wheelyard/compat/install/install.h"

#include "installed.h"
#include "undo.h"
#include "wheelyard/compat/doctor/failure.h"
#include "wheelyard/compat/wheel/name.h"
#include "wheelyard/util/base/embedded.h"
#include "wheelyard/util/base/hash.h"
#include "wheelyard/util/formats/version.h"
#include "wheelyard/util/os/process.h"
#include "wheelyard/util/os/system.h"
#include "wheelyard/util/os/tree.h"

#include <signal.h>
#include <string.h>

#define IMPORT_TIMEOUT_S 600
#define FIRST_PIP_WITH_REPORT "22.2"

static const char *const installer_names[] = {"pip", "uv", NULL};

static const WyField wy_planned_wheel_fields[] = {
    WY_FIELD(WyPlannedWheel, project), WY_FIELD(WyPlannedWheel, extras),
    WY_FIELD(WyPlannedWheel, path),    WY_FIELD(WyPlannedWheel, sha256),
    WY_FIELD(WyPlannedWheel, url),     {0},
};
WY_DEFINE_RECORD(WyPlannedWheel, wy_planned_wheel);

static const WyField wy_install_plan_fields[] = {
    WY_RECORDS(WyInstallPlan, wheels, wy_planned_wheel_type),
    WY_FIELD(WyInstallPlan, requirements),
    WY_FIELD(WyInstallPlan, reinstalls),
    WY_FIELD(WyInstallPlan, index),
    WY_FIELD(WyInstallPlan, imports),
    WY_FIELD(WyInstallPlan, may_change_torch),
    WY_FIELD(WyInstallPlan, keep),
    WY_ENUM(WyInstallPlan, installer, installer_names),
    WY_RECORDS(WyInstallPlan, changes, wy_change_type),
    {0},
};
WY_DEFINE_RECORD(WyInstallPlan, wy_install_plan);

static const char *installed_version(const WyProbe *probe, const char *project)
{
    WY_EACH (const WyPackage, package, probe->stack.packages)
        if (g_str_equal(package->name, project))
            return package->version;
    return NULL;
}

bool wy_install_has_pip(const WyProbe *probe)
{
    WY_EACH (const char, site, probe->sites) {
        g_autofree char *path = wy_path(site, "pip", "__main__.py");
        if (wy_file_exists(path))
            return true;
    }
    return false;
}

/* Commands. */

static void add_wheels(GPtrArray *argv, const WyInstallPlan *plan)
{
    WY_EACH (const WyPlannedWheel, wheel, plan->wheels) {
        g_autofree char *path = g_canonicalize_filename(wheel->path, NULL);
        g_autofree char *url = g_filename_to_uri(path, NULL, NULL);
        wy_strings_addf(argv, "%s%s @ %s#sha256=%s", wheel->project,
                        wheel->extras ? wheel->extras : "", url, wheel->sha256);
    }
}

static char *project_of(const char *requirement)
{
    return wy_capture("^([\\w.-]+)", requirement);
}

static GPtrArray *command_of(const WyInstallPlan *plan, const WyProbe *probe, GError **error)
{
    bool is_uv = plan->installer == WY_INSTALLER_UV;
    g_autofree char *uv = is_uv ? wy_system_find_uv(error) : NULL;
    if (is_uv && !uv) {
        g_prefix_error(error, "%s has no pip " FIRST_PIP_WITH_REPORT " or newer, and ",
                       probe->interpreter);
        return NULL;
    }
    GPtrArray *argv =
        is_uv ? wy_strings_of(uv, "pip", "install", "--color=never", "--python", probe->interpreter)
              : wy_strings_of(probe->interpreter, "-m", "pip", "install");
    WY_EACH (const WyPlannedWheel, wheel, plan->wheels)
        if (is_uv)
            wy_strings_addf(argv, "--reinstall-package=%s", wheel->project);
    WY_EACH (const char, requirement, plan->reinstalls) {
        g_autofree char *project = project_of(requirement);
        if (is_uv)
            wy_strings_addf(argv, "--reinstall-package=%s", project);
    }
    add_wheels(argv, plan);
    wy_strings_extend(argv, plan->reinstalls);
    wy_strings_extend(argv, plan->requirements);
    wy_installer_add_index(plan->installer, argv, plan->index);
    return argv;
}

static void show_output(const WyExit *exit)
{
    g_autofree char *log = wy_text_redact(exit->log->str);
    fputs(log, stderr);
}

/* Resolving. */

static void add_change(WyInstallPlan *plan, const WyProbe *probe, const char *name, const char *to)
{
    g_autofree char *project = wy_project_normalise(name);
    WY_EACH (const WyChange, known, plan->changes)
        if (g_str_equal(known->part, project))
            return;
    WyChange *change = wy_change_new();
    change->from = g_strdup(installed_version(probe, project));
    change->to = to && *to ? g_strdup(to) : NULL;
    change->part = g_steal_pointer(&project);
    g_ptr_array_add(plan->changes, change);
}

static bool read_pips_report(WyInstallPlan *plan, const WyProbe *probe, const char *path,
                             GError **error)
{
    g_autoptr(GString) text = wy_file_read(path, G_MAXINT, error);
    g_autoptr(json_t) report = text ? wy_json_parse(text->str, text->len, error) : NULL;
    const json_t *items = json_object_get(report, "install");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *metadata = json_object_get(json_array_get(items, i), "metadata");
        const char *name = wy_json_get_string(metadata, "name");
        if (name)
            add_change(plan, probe, name, wy_json_get_string(metadata, "version"));
    }
    return report;
}

static void read_uvs_report(WyInstallPlan *plan, const WyProbe *probe, const char *log)
{
    g_autoptr(GPtrArray) lines = wy_capture_all("(?m)^ [+~] (.+)", log);
    WY_EACH (const char, line, lines) {
        g_autoptr(GPtrArray) parts = wy_captures("^([\\w.-]+)(?:==(\\S+))?", line);
        if (parts)
            add_change(plan, probe, parts->pdata[1], parts->pdata[2]);
    }
}

static bool ask_installer(WyInstallPlan *plan, const WyProbe *probe, GError **error)
{
    const char *name = installer_names[plan->installer];
    g_autoptr(WyScratch) scratch = wy_scratch_new(error);
    g_autoptr(GPtrArray) argv = scratch ? command_of(plan, probe, error) : NULL;
    if (!argv)
        return false;
    g_autofree char *report = wy_path(scratch, "report.json");
    wy_strings_add(argv, "--dry-run");
    if (plan->installer == WY_INSTALLER_PIP)
        wy_strings_add_all(argv, (const char *const[]){"--quiet", "--report", report, NULL});
    /* A quiet uv would seem to change nothing. */
    g_autoptr(GHashTable) env = wy_environment_current();
    g_hash_table_remove(env, "UV_QUIET");

    fprintf(stderr, "Resolving the requirements with %s\n", name);
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv, env}, error);
    if (!exit)
        return false;
    if (!wy_exit_ok(exit)) {
        show_output(exit);
        return wy_fail(error, WY_ERROR_FAILED,
                       "%s cannot meet the requirements, for the reason above; nothing was changed",
                       name);
    }
    if (plan->installer == WY_INSTALLER_PIP)
        return read_pips_report(plan, probe, report, error);
    read_uvs_report(plan, probe, exit->log->str);
    return true;
}

bool wy_install_resolve(WyInstallPlan *plan, const WyProbe *probe, GError **error)
{
    if (!probe->interpreter)
        return wy_fail(error, WY_ERROR_INPUT,
                       "that folder has no Python to install with; give --env an interpreter");
    const char *pip = installed_version(probe, "pip");
    bool is_old = pip && wy_version_compare(pip, FIRST_PIP_WITH_REPORT) < 0;
    plan->installer = wy_install_has_pip(probe) && !is_old ? WY_INSTALLER_PIP : WY_INSTALLER_UV;
    g_ptr_array_set_size(plan->changes, 0);
    WY_EACH (const WyPlannedWheel, wheel, plan->wheels) {
        g_autofree char *filename = g_path_get_basename(wheel->path);
        g_autoptr(WyWheelName) name = wy_wheel_name_parse(filename, NULL);
        add_change(plan, probe, wheel->project, name ? name->version : NULL);
    }
    WY_EACH (const char, requirement, plan->reinstalls) {
        g_autofree char *project = project_of(requirement);
        add_change(plan, probe, project, installed_version(probe, project));
    }
    if (!ask_installer(plan, probe, error))
        return false;

    WY_EACH (const WyChange, change, plan->changes)
        if (g_str_equal(change->part, "torch") && probe->torch_site && !plan->may_change_torch)
            return wy_fail(error, WY_ERROR_FAILED,
                           "%s would install torch %s in place of the one in %s, so nothing was "
                           "changed; to install the wheel alone, add --no-deps to the line that "
                           "`wheelyard which` prints",
                           installer_names[plan->installer], change->to ? change->to : "anew",
                           probe->torch_site);
    return true;
}

/* Applying. */

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    interrupted = true;
    signal(number, on_signal);
}

/* A quiet pip still warns, and it would list every package of torch's as already satisfied. */
static bool run(WyInstaller installer, GPtrArray *argv, GError **error)
{
    if (installer == WY_INSTALLER_PIP)
        wy_strings_add(argv, "--quiet");
    g_autoptr(WyExit) exit = wy_command_run(&(WyCommand){argv}, error);
    if (!exit)
        return false;
    if (installer == WY_INSTALLER_PIP || !wy_exit_ok(exit))
        show_output(exit);
    g_autofree char *how = wy_exit_describe(exit);
    return wy_exit_ok(exit) ||
           wy_fail(error, WY_ERROR_FAILED, "%s %s", installer_names[installer], how);
}

/* Wheels for different stacks may share a version, and pip then keeps the one that is installed. */
static bool run_installer(const WyInstallPlan *plan, const WyProbe *probe, GError **error)
{
    g_autoptr(GPtrArray) argv = command_of(plan, probe, error);
    if (!argv || !run(plan->installer, argv, error))
        return false;
    bool replaces = plan->reinstalls->len > 0;
    WY_EACH (const WyPlannedWheel, wheel, plan->wheels)
        replaces |= installed_version(probe, wheel->project) != NULL;
    if (!replaces || plan->installer != WY_INSTALLER_PIP)
        return true;
    g_autoptr(GPtrArray) again =
        wy_strings_of(probe->interpreter, "-m", "pip", "install", "--force-reinstall", "--no-deps");
    add_wheels(again, plan);
    wy_strings_extend(again, plan->reinstalls);
    wy_installer_add_index(plan->installer, again, plan->index);
    return run(plan->installer, again, error);
}

/* Returns why the import fails, or NULL. It leaves no .pyc behind. */
static char *try_import(const WyInstallPlan *plan, const WyProbe *probe)
{
    g_autoptr(GPtrArray) argv =
        wy_strings_of(probe->interpreter, "-B", "-c", wy_embedded("workers/verify.py")->data);
    wy_strings_extend(argv, plan->imports);
    g_autoptr(GError) error = NULL;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, .timeout_s = IMPORT_TIMEOUT_S}, &error);
    if (exit && wy_exit_ok(exit))
        return NULL;
    return !exit          ? g_strdup(error->message)
           : exit->status ? wy_failure_explain(exit->log->str)
                          : wy_exit_describe(exit);
}

static bool put_back(WyUndo *undo, const WyProbe *probe, GError **error)
{
    g_autoptr(WyProbe) now = wy_probe_run(probe->interpreter, NULL, NULL);
    return wy_undo_apply(undo, now ? now->sites : probe->sites, error);
}

static bool apply(const WyInstallPlan *plan, const WyProbe *probe, WyUndo *undo, char **problem,
                  GError **error)
{
    g_autoptr(GError) failure = NULL;
    fprintf(stderr, "Installing with %s, and trying the import\n",
            installer_names[plan->installer]);
    if (run_installer(plan, probe, &failure) && !interrupted)
        *problem = try_import(plan, probe);
    if (interrupted) {
        g_clear_error(&failure);
        wy_error_set(&failure, WY_ERROR_FAILED, "interrupted");
    }
    if (!failure && (!*problem || plan->keep)) {
        WY_EACH (const WyPlannedWheel, wheel, plan->wheels)
            if (wheel->url)
                wy_installed_set_origin(probe->sites, wheel->project, wheel->url, wheel->sha256);
        return true;
    }
    return put_back(undo, probe, error) &&
           (!failure ||
            wy_fail(error, WY_ERROR_FAILED, "%s; the environment is as it was", failure->message));
}

bool wy_install_apply(const WyInstallPlan *plan, const WyProbe *probe, char **problem,
                      GError **error)
{
    g_autofree char *folder = wy_system_cache_path("undo");
    g_autofree char *key = wy_hash_bytes(probe->interpreter, strlen(probe->interpreter));
    g_autofree char *lock_path = wy_path(folder, key);
    g_autoptr(WyLock) lock =
        wy_folder_make(folder, error) ? wy_lock_take(lock_path, true, error) : NULL;
    g_autoptr(WyUndo) undo = lock ? wy_undo_new(plan, probe, error) : NULL;
    if (!undo)
        return false;

    /* Ctrl-C reaches the installer too. This process stays, to undo what that one had done. */
    void (*on_interrupt)(int) = signal(SIGINT, on_signal);
    void (*on_terminate)(int) = signal(SIGTERM, on_signal);
    bool done = apply(plan, probe, undo, problem, error);
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_terminate);
    return done;
}
