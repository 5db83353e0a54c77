/* Takes text as `doctor`, `--from` and a failed cell do, and its first line as a STACK flag. */
#include "target.h"

#include "wheelyard/compat/doctor/diagnosis.h"
#include "wheelyard/compat/doctor/failure.h"
#include "wheelyard/compat/paste/paste.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

static void assert_cleaned(const char *text)
{
    g_autofree char *clean = wy_paste_clean(text, strlen(text), NULL);
    g_assert_true(g_utf8_validate(clean, -1, NULL));
    g_assert_null(strpbrk(clean, "\r\t\x1b"));

    g_autofree char *unix_text = wy_replace(text, "\r", "");
    g_autofree char *lines = wy_replace(unix_text, "\n", "\r\n");
    g_autofree char *windows_text = g_strconcat("\uFEFF", lines, NULL);
    g_autofree char *expected = wy_paste_clean(unix_text, strlen(unix_text), NULL);
    g_autofree char *actual = wy_paste_clean(windows_text, strlen(windows_text), NULL);
    g_assert_cmpstr(actual, ==, expected);
}

static void read_stack(const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WyStack) stack = wy_paste_stack(data, size, &error);
    g_assert_true(!stack != !error);
    if (stack)
        fuzz_judge_stack(stack, NULL);
}

static void read_flags(const char *text)
{
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    for (const char *const *part = wy_stack_parts; *part; part++) {
        g_autoptr(WyStack) stack = wy_stack_new();
        g_autoptr(GError) error = NULL;
        bool taken = wy_stack_set(stack, *part, line, &error);
        g_assert_true(taken == !error);
        g_assert_true(taken == !wy_stack_is_empty(stack) ||
                      wy_equal(*part, "gpu")); /* a part of a list */
        if (taken)
            fuzz_judge_stack(stack, NULL);
    }
}

static void diagnose(const char *data, size_t size)
{
    g_autoptr(WyProfileSet) profile_set = wy_profile_set_open(NULL);
    g_autoptr(WyDiagnosis) diagnosis = wy_diagnose(data, size, NULL, profile_set, NULL);
    g_assert_cmpuint(diagnosis->advice->len, >, 0);
    g_assert_cmpstr(diagnosis->cause, ==, wy_causes_decide(diagnosis->candidates));
    WY_EACH (const WyFix, fix, diagnosis->fixes)
        WY_EACH (const char, command, fix->commands)
            g_assert_null(strpbrk(command, "`\n"));
    WY_EACH (const WySymptom, symptom, diagnosis->symptoms) {
        g_assert_cmpint(symptom->causes, !=, 0);
        if (symptom->history)
            g_free(wy_history_describe(symptom->history));
    }
    g_autoptr(json_t) report = wy_diagnosis_report(diagnosis);
    g_assert_nonnull(wy_json_get_string(report, "cause"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    assert_cleaned(text);
    read_stack((const char *)data, size);
    read_flags(text);
    diagnose((const char *)data, size);

    g_autofree char *reason = wy_failure_explain(text);
    g_assert_true(g_utf8_validate(reason, -1, NULL) && !strchr(reason, '\n'));
    g_assert_cmpint(g_utf8_strlen(reason, -1), <=, WY_MAX_REASON_CHARS);
    return 0;
}
