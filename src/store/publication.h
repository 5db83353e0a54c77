/* The last step of a cell, which is part of its smoke result's transaction. */
#pragma once

#include "wheelyard/store/pipeline.h"

/* Shows a wheel that has passed in its channel, saves it, and ends the cell. */
void wy_publication_admit(WyStore *store, const WyRelease *release, WyCell *cell, WyWheel *wheel);
