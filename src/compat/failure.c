#include "wheelyard/compat/failure.h"

#include "wheelyard/base/text.h"

char *wy_failure_explain(const char *output)
{
    /* A compiler's first error causes the rest; of Python's exceptions, the last is the one raised.
     */
    g_autofree char *compiler = wy_capture("(?m)^(?:\\S*/)?([^\\s/]+(?:\\(\\d+\\)|:\\d+)?: "
                                           "(?:fatal |catastrophic )?error\\b.*|nvcc fatal.*)$",
                                           output);
    if (compiler)
        return wy_text_one_line(compiler);
    g_autoptr(GPtrArray) raised =
        wy_capture_all("(?m)^([\\w.]*(?:Error|Exception|error)\\b.*)$", output);
    g_autoptr(GPtrArray) lines = wy_strings_split(output, "\r\n");
    const GPtrArray *best = raised->len ? raised : lines;
    return wy_text_one_line(best->len ? best->pdata[best->len - 1] : "it printed nothing");
}
