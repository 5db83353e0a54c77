/*
 * The stages of a cell, in order. Each runs in an attempt's child and fails as a WyStageRunner
 * does. A worker runs build and smoke, and the coordinator runs the others. None opens a database.
 */
#pragma once

#include "wheelyard/build/runner/stage_context.h"

/* Fetches and patches the source, and outputs an archive whose hash depends only on its files. */
bool wy_stage_snapshot(WyAttempt *attempt, const char *mirrors, GError **error);

/* Compiles the source into a wheel, and profiles the torch that it was built against. */
bool wy_stage_build(WyStageContext *context, GError **error);

/* Gives the wheel its final name, and pins its torch in its metadata. */
bool wy_stage_stamp(WyAttempt *attempt, GError **error);

/* Reads the wheel's binaries, and checks them against the cell's torch. */
bool wy_stage_audit(WyAttempt *attempt, const char *profiles, GError **error);

/* Installs the wheel in a new environment, and loads it there. */
bool wy_stage_smoke(WyStageContext *context, GError **error);
