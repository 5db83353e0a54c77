#pragma once

#include "wheelyard/store/publication.h"
