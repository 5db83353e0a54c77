/* Which of the listed wheels are worth downloading, and in what order, by their names alone. */
#pragma once

#include "wheelyard/compat/sources/label.h"
#include "wheelyard/compat/sources/listing.h"
#include "wheelyard/compat/torch/profile_set.h"
#include "wheelyard/compat/wheel/name.h"

/* Whose wheels come first. */
typedef enum {
    WY_PUBLISHER_NAMED, /* the user named its source */
    WY_PUBLISHER_PROJECT,
    WY_PUBLISHER_TRUSTED, /* a third party that the user has agreed to */
    WY_PUBLISHER_THIRD_PARTY,
    WY_PUBLISHER_KINDS,
} WyPublisherKind;

typedef struct {
    const WyWheelLink *link; /* its listing's */
    const WyWheelSource *source;
    WyPublisherKind publisher;
    const char *place; /* likewise */
    WyWheelName *name;
    char *version; /* without its label */
    WyClaim *claim;
    int distance; /* how much of the stack would have to change if its name is true; 0 for none */
    int affinity; /* how closely it names the stack's torch and CUDA */
    bool is_unwanted_prerelease;
} WyPublicWheel;

void wy_public_wheel_free(void *wheel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WyPublicWheel, wy_public_wheel_free)

/* What is looked for. */
typedef struct {
    const WyStack *stack;
    WyStringAbi string_abi;  /* of its torch */
    const char *version;     /* a specifier, or NULL */
    bool pre;                /* pre-releases rank by their versions */
    const GPtrArray *labels; /* the table's */
} WyWanted;

/* Any final version for the stack, which has an OS. */
WyWanted wy_wanted_on(const WyStack *stack, WyProfileSet *profile_set, const WySourceTable *table);

/*
 * Adds a listing's wheels to a list of WyPublicWheel, and sorts it from the most promising: those
 * whose names fit the stack or, with `far`, those for its OS whose names do not. The listing
 * outlives the list.
 */
void wy_shortlist_add(GPtrArray *shortlist, const WyListingRequest *request,
                      const WyListing *listing, WyPublisherKind publisher, const WyWanted *wanted,
                      bool far);

/*
 * Whether what an index says of the wheel's METADATA fits the stack too; if not, sets its distance.
 * That spares downloading each version of a project whose names do not say which torch they are
 * for.
 */
bool wy_public_wheel_check_metadata(WyPublicWheel *wheel, const WyWanted *wanted);

/* Whether its name is at odds with the stack only in what builders often get wrong. */
bool wy_public_wheel_may_fit(const WyPublicWheel *wheel);

/* An official build of torch that the wheel is for if its name is true; NULL if it names none. */
WyBuildConfig *wy_public_wheel_config(const WyPublicWheel *wheel, const WyStack *stack);

/* WyBuildConfig: torch's official builds for the stack's OS and kind of device, nearest first. */
GPtrArray *wy_torch_builds_near(const WyStack *stack);
