/*
 * The states that a cell may go to from each state. Only the two functions here that take a store
 * write a cell's state, and an illegal change makes their transaction fail.
 */
#pragma once

#include "wheelyard/server/db/releases.h"

/* Changes the record alone; wy_cell_save() checks the change. */
void wy_cell_set_state(WyCell *cell, WyCellState state, WyFault fault, const char *reason);

/* Writes the cell. If it has finished or passed, the cells that wait for it become due. */
void wy_cell_save(WyStore *store, const WyCell *cell);

/* Sets the cells of an open job to queued or running. `reason` says why they wait, or is NULL. */
void wy_cell_follow_job(WyStore *store, int64_t job, WyCellState state, const char *reason);
