/* The progress of a download, on standard error: redrawn on a terminal, and in lines elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t began_us, shown_us;
    int64_t first; /* the bytes that were there already, or -1 before the first report */
    bool on_terminal, is_drawn;
} WyTransfer;

WyTransfer wy_transfer_begin(const char *filename, int64_t size);
/* A WyHttpProgress. */
void wy_transfer_show(int64_t done, int64_t total, void *transfer);
void wy_transfer_end(WyTransfer *transfer);
