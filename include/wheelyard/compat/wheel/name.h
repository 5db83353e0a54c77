/* A wheel's file name and its tags (PEP 425, 427 and 600). */
#pragma once

#include "wheelyard/compat/stack/stack.h"

typedef struct {
    char *project;                 /* normalised */
    char *version;                 /* normalised */
    char *build;                   /* NULL if there is no build tag */
    char *python, *abi, *platform; /* each may be several, joined by dots */
} WyWheelName;
WY_DECLARE_RECORD(WyWheelName, wy_wheel_name);

WyWheelName *wy_wheel_name_parse(const char *filename, GError **error);
char *wy_wheel_name_format(const WyWheelName *name);
/* "fused_ops-1.2.0", which also names the .dist-info and .data folders. */
char *wy_wheel_name_stem(const WyWheelName *name);
/* Every "python-abi-platform" that the name stands for. */
GPtrArray *wy_wheel_name_tags(const WyWheelName *name);

/* Whether an installer takes the tag. What the stack does not say excludes nothing. */
bool wy_tag_admits_python(const char *tag, const char *python);
bool wy_tag_admits_platform(const char *tag, const WyStack *stack);
/* The glibc version that a manylinux tag requires; NULL for any other tag. */
char *wy_tag_glibc(const char *tag);
