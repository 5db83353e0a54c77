/*
 * How sources spell a stack, in their URLs and in the local version labels of their wheels.
 *
 *   {torch}         2.9.1, or 2.9 in a label     {torch_short}   29
 *   {torch_base}    2.9.0, for any 2.9           {torch_digits}  291
 *   {torch_from}    2.9.1 and every later torch  {abi}           true or false, for the C++11 ABI
 *   {cuda}          cu128 or cpu; in a label also cu12, cu12.8, cu.12.8 and rocm6.2
 *
 * In the pattern of a label, * stands for any text.
 */
#pragma once

#include "wheelyard/compat/binary/symbol.h"
#include "wheelyard/util/formats/record.h"

/* What a wheel's name says that it was built for. It narrows a search, and proves nothing. */
typedef struct {
    char *torch; /* "2.9" or "2.9.1"; NULL if the name does not say */
    bool or_newer;
    char *cuda; /* "12", "12.8", "cpu" or "rocm6.2"; NULL likewise */
    WyStringAbi string_abi;
} WyClaim;
WY_DECLARE_RECORD(WyClaim, wy_claim);

/* Fills in `claim` by the first pattern that matches the whole label, if one does. */
bool wy_label_read(const char *label, const GPtrArray *patterns, WyClaim *claim);

/* The URL for a build of torch, which is given as in a stack. NULL if it needs a part that is. */
char *wy_label_fill(const char *url, const char *torch, const char *cuda);
