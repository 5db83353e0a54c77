#include "wheelyard/util/base/log.h"

#include "wheelyard/util/base/text.h"

#include <stdio.h>

static bool enabled;

void wy_log_enable(void)
{
    enabled = true;
}

void wy_log(const char *format, ...)
{
    if (!enabled)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    g_autofree char *line = wy_text_one_line(message);
    fprintf(stderr, "%s %s\n", time, line);
}
