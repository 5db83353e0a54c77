/* What a process and everything that it started use of the machine. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t peak_memory; /* bytes resident at once, as far as looking now and then shows */
    int64_t cpu_ms;
} WyUsage;

/* Starts to watch this process and its descendants. Call it once, before any is started. */
void wy_usage_watch(void);
WyUsage wy_usage_so_far(void);

/* How many processes the kernel has killed for want of memory, in this one's control group. */
int64_t wy_usage_memory_kills(void);

/* The processors that this process may run on, or as many as its control group's quota is worth. */
int wy_usage_cores(void);
/* `bytes`, or its control group's limit if that is less. libuv 1.44 reads only version 1's. */
int64_t wy_usage_limit_memory(int64_t bytes);
