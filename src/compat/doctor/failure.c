#include "wheelyard/compat/doctor/failure.h"

#include "signature.h"
#include "wheelyard/util/base/limits.h"

#include <string.h>

#define LINE "(.{1,2000})"

/* Of GCC and Clang, nvcc, MSVC and the linkers. A line that only sums them up is left out. */
static const char compiler_error[] =
    "^ {0,20}(?!collect2|\\S{0,200}: error: linker command)(?=\\S{1,1000}+(?<=:) (?:fatal |"
    "catastrophic )?error\\b|.{1,300}?\\) ?: (?:fatal )?error [A-Z]|.{1,300}?: (?:fatal )?error LNK"
    "|(?:nvcc|ptxas|nvlink) {1,4}(?:fatal|error)|ptxas .{1,300}; (?:error|fatal)"
    "|.{0,1000}?: (?:undefined reference to|cannot find -l|multiple definition of))" LINE;

/* With the next line, if the message only starts there. */
static const char exception[] =
    "^ {0,20}([\\w.]{0,100}+(?<=Error|Exception)(?::\\s{0,40}.{0,2000}|$))";
static const char complaint[] = "(?i)^ {0,20}(?=(?:error|fatal)\\b)" LINE;

static char *explain(const char *line, const WySignature *signature)
{
    g_autofree char *text = wy_signature_quote(line);
    if (signature)
        wy_setf(&text, "%s (%s)", text, signature->meaning);
    return wy_text_one_line(text);
}

static char *explain_known(const char *clean, WySeverity severity)
{
    WY_EACH (const WySignature, signature, wy_signatures()) {
        if (signature->severity != severity)
            continue;
        g_autoptr(GPtrArray) hits = wy_signature_find(signature, clean);
        WY_EACH (const WyHit, hit, hits) {
            g_autofree char *line = wy_paste_line(clean, hit);
            if (!wy_signature_is_warning(line))
                return explain(line, signature);
        }
    }
    return NULL;
}

static const WySignature *signature_of(const char *line)
{
    WY_EACH (const WySignature, signature, wy_signatures())
        if (signature->causes->len <= 1 && wy_paste_has(line, signature->pattern))
            return signature;
    return NULL;
}

char *wy_failure_explain(const char *output)
{
    size_t size = strlen(output), kept = MIN(size, (size_t)WY_MAX_PASTE_BYTES);
    g_autofree char *clean = wy_paste_clean(output + size - kept, kept, NULL);
    char *known = explain_known(clean, WY_SEVERITY_ERROR);
    if (known)
        return known;

    /* A compiler's first error causes the rest; of Python's exceptions, the last was raised. */
    g_autofree char *line = wy_paste_first(clean, compiler_error);
    line = line ? line : wy_paste_last(clean, exception);
    line = line ? line : wy_paste_last(clean, complaint);
    line = line ? line : wy_paste_last(clean, "^ *+" LINE);
    return line ? explain(line, signature_of(line)) : g_strdup("it printed nothing");
}
