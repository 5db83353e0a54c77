#pragma once

#include "wheelyard/build/source/folder.h"
