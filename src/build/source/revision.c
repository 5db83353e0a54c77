/* The records of git.h, which a program without libgit2 needs too. */
#include "wheelyard/build/source/git.h"

static const WyField wy_revision_fields[] = {
    WY_FIELD(WyRevision, commit), WY_FIELD(WyRevision, version), {0}};
WY_DEFINE_RECORD(WyRevision, wy_revision);

static const WyField wy_clone_fields[] = {
    WY_FIELD(WyClone, url), WY_FIELD(WyClone, ref), WY_FIELD(WyClone, version), {0}};
WY_DEFINE_RECORD(WyClone, wy_clone);
