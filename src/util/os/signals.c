#include "wheelyard/util/os/signals.h"

#include <glib.h>

static void on_signal(uv_signal_t *handle, int number)
{
    WySignals *signals = handle->data;
    wy_signals_close(signals);
    signals->stop(signals->context);
}

void wy_signals_watch(WySignals *signals, uv_loop_t *loop, void (*stop)(void *context),
                      void *context)
{
    static const int numbers[G_N_ELEMENTS(signals->handles)] = {SIGINT, SIGTERM, SIGHUP};
    signals->stop = stop;
    signals->context = context;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(loop, &signals->handles[i]);
        signals->handles[i].data = signals;
        /* Under nohup, a hang-up stays ignored. */
        if (numbers[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN)
            uv_signal_start(&signals->handles[i], on_signal, numbers[i]);
    }
}

void wy_signals_close(WySignals *signals)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signals->handles); i++)
        if (!uv_is_closing((uv_handle_t *)&signals->handles[i]))
            uv_close((uv_handle_t *)&signals->handles[i], NULL);
}
