#include "progress.h"

#include "wheelyard/util/base/text.h"
#include "wheelyard/util/os/system.h"

#include <stdio.h>

#define REDRAW_US (G_USEC_PER_SEC / 5)
#define FIRST_LINE_US G_USEC_PER_SEC
#define NEXT_LINE_US (INT64_C(5) * G_USEC_PER_SEC)
#define WIDTH 60

WyTransfer wy_transfer_begin(const char *filename, int64_t size)
{
    g_autofree char *amount = wy_text_size(size);
    if (size > 0)
        fprintf(stderr, "Downloading %s (%s)\n", filename, amount);
    else
        fprintf(stderr, "Downloading %s\n", filename);
    int columns, rows;
    int64_t now = g_get_monotonic_time();
    return (WyTransfer){now, now, .first = -1, .on_terminal = wy_system_terminal(&columns, &rows)};
}

static char *describe(int64_t done, int64_t total, int64_t per_second)
{
    g_autofree char *so_far = wy_text_size(done);
    g_autofree char *whole = wy_text_size(total);
    g_autofree char *rate = wy_text_size(per_second);
    if (total < done || total <= 0 || per_second <= 0)
        return g_strdup_printf("%s, %s/s", so_far, rate);
    g_autofree char *left = wy_text_duration((total - done) / per_second + 1);
    return g_strdup_printf("%3d%% of %s, %s/s, %s left",
                           (int)(100.0 * (double)done / (double)total), whole, rate, left);
}

void wy_transfer_show(int64_t done, int64_t total, void *context)
{
    WyTransfer *transfer = context;
    int64_t now = g_get_monotonic_time();
    int64_t interval = transfer->on_terminal ? REDRAW_US
                       : transfer->is_drawn  ? NEXT_LINE_US
                                             : FIRST_LINE_US;
    if (transfer->first < 0)
        transfer->first = done;
    if (now - transfer->shown_us < interval)
        return;
    int64_t rate = (done - transfer->first) * G_USEC_PER_SEC / (now - transfer->began_us);
    g_autofree char *text = describe(done, total, MAX(rate, 0));
    if (transfer->on_terminal)
        fprintf(stderr, "\r  %-*s", WIDTH, text);
    else
        fprintf(stderr, "  %s\n", text);
    transfer->shown_us = now;
    transfer->is_drawn = true;
}

void wy_transfer_end(WyTransfer *transfer)
{
    if (transfer->on_terminal && transfer->is_drawn)
        fprintf(stderr, "\r  %*s\r", WIDTH, "");
}
