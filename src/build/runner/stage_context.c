#include "wheelyard/build/runner/stage_context.h"

#include "wheelyard/compat/doctor/failure.h"
#include "wheelyard/util/base/embedded.h"

#include <glib/gstdio.h>

bool wy_stage_is_windows(const WyStageContext *context)
{
    return wy_equal(context->spec->target.os, "windows");
}

bool wy_stage_has_official_torch(const WyStageContext *context)
{
    return !context->config->python && !context->spec->target.torch_source;
}

char *wy_stage_path(const WyStageContext *context, const char *name)
{
    return wy_path(context->attempt->folder, name);
}

void wy_stage_prepend(WyStageContext *context, const char *variable, const char *folder)
{
    const char *rest = g_hash_table_lookup(context->env, variable);
    g_autofree char *joined = g_strjoin(G_SEARCHPATH_SEPARATOR_S, folder, rest, NULL);
    wy_map_set(context->env, variable, joined);
}

void wy_stage_use_python(WyStageContext *context, const char *python)
{
    g_autofree char *programs = g_path_get_dirname(python);
    wy_set(&context->python, python);
    wy_stage_prepend(context, "PATH", programs);
}

void wy_stage_adjust(WyStageContext *context, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    wy_take(&text, wy_text_redact(text));
    wy_take(&text, wy_text_one_line(text));
    g_autofree char *sentence = g_strdup_printf("%s (build.adjust.%s)", text, key);
    if (wy_strings_add_once(context->result->environment->adjustments, sentence))
        wy_attempt_say("adjusted: %s", sentence);
}

bool wy_stage_run(WyStageContext *context, const WyStep *step, const GPtrArray *argv,
                  GError **error)
{
    const char *folder = step->folder ? step->folder : context->attempt->folder;
    g_autoptr(WyExit) exit =
        wy_command_run(&(WyCommand){argv, context->env, folder, step->timeout_s, true}, error);
    if (!exit || wy_exit_ok(exit))
        return exit;

    if (exit->timed_out) {
        g_autofree char *limit = wy_text_duration(step->timeout_s);
        return wy_result_fail(context->result, step->fault, "%s timed out after %s", step->what,
                              limit);
    }
    if (exit->signal) {
        g_autofree char *how = wy_exit_describe(exit);
        g_autofree char *thrown = wy_capture("(?m)^ +what\\(\\): +(.+)", exit->log->str);
        return wy_result_fail(context->result, step->fault, "%s %s%s%s", step->what, how,
                              thrown ? ": " : "", thrown ? thrown : "");
    }
    g_autofree char *cause = wy_failure_explain(exit->log->str);
    return wy_result_fail(context->result, step->fault, "%s failed: %s", step->what, cause);
}

json_t *wy_stage_ask(WyStageContext *context, const WyStep *step, const char *name,
                     const char *action, const json_t *question, GError **error)
{
    g_autofree char *embedded = g_strdup_printf("workers/%s.py", name);
    g_autofree char *script = g_strdup_printf("%s/wheelyard_%s.py", context->attempt->folder, name);
    g_autofree char *asked = wy_stage_path(context, "question.json");
    g_autofree char *answered = wy_stage_path(context, "answer.json");
    g_autofree char *text = question ? wy_json_text(question) : g_strdup("{}");
    g_remove(answered);
    if (!wy_file_write(script, wy_embedded(embedded)->data, -1, error) ||
        !wy_file_write(asked, text, -1, error))
        return NULL;

    g_autoptr(GPtrArray) argv =
        wy_strings_of(context->python, "-u", script, action, asked, answered);
    if (!wy_stage_run(context, step, argv, error))
        return NULL;
    json_t *answer = json_load_file(answered, 0, NULL);
    if (!answer)
        wy_result_set_fault(context->result, step->fault,
                            "%s ended the interpreter before it was done", step->what);
    return answer;
}

bool wy_stage_ask_for_variables(WyStageContext *context, const WyStep *step, const char *name,
                                const char *action, const json_t *question, GError **error)
{
    g_autoptr(json_t) variables = wy_stage_ask(context, step, name, action, question, error);
    const char *variable;
    const json_t *value;
    json_object_foreach (variables, variable, value)
        wy_map_set(context->env, variable, json_string_value(value));
    return variables;
}
