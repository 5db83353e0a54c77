#include "wheelyard/compat/sources/search.h"

#include <string.h>

#define MAX_OTHER_PAGES 12 /* of a source that has a page for each build of torch */

typedef struct {
    const WyWheelSource *source;
    WyPublisherKind publisher;
    WyListing *listing; /* for the stack; NULL until it is read, or if it cannot be */
} Place;

struct WySearch {
    const WySourceChoice *choice;
    const char *project;
    const WyWanted *wanted;
    GPtrArray *places;
    WyPublisherKind publisher; /* the next whose sources are read */
    GPtrArray *near, *far;     /* WyPublicWheel */
    GPtrArray *other_pages;    /* WyListing: those for other stacks */
    guint next_near, next_far;
    GHashTable *claims; /* those of the far wheels that were given; NULL before the first */
    WySearchReport report;
};

bool wy_publisher_is_among(const char *publisher, const GPtrArray *names)
{
    for (guint i = 0; names && i < names->len; i++)
        if (g_ascii_strcasecmp(names->pdata[i], publisher) == 0)
            return true;
    return false;
}

static void place_free(void *place)
{
    wy_listing_free(((Place *)place)->listing);
    g_free(place);
}

static void add_place(WySearch *search, const WyWheelSource *source, WyPublisherKind publisher)
{
    if (!source)
        return;
    if (publisher == WY_PUBLISHER_THIRD_PARTY &&
        wy_publisher_is_among(source->publisher, search->choice->trusted))
        publisher = WY_PUBLISHER_TRUSTED;
    if (source->os->len == 0 || wy_strings_has(source->os, search->wanted->stack->os))
        g_ptr_array_add(search->places, g_memdup2(&(Place){source, publisher}, sizeof(Place)));
}

static void add_places(WySearch *search)
{
    const WySourceTable *table = search->choice->table;
    const WyPublicProject *project = wy_source_table_project(table, search->project);
    WY_EACH (const WyWheelSource, source, search->choice->named)
        add_place(search, source, WY_PUBLISHER_NAMED);
    if (!project) {
        /* Where the user names a source, PyPI's project of that name may well be a stranger's. */
        if (search->choice->named->len == 0)
            add_place(search, wy_source_table_source(table, "pypi"), WY_PUBLISHER_PROJECT);
        return;
    }
    search->report.found = true;
    WY_EACH (const char, name, project->own)
        add_place(search, wy_source_table_source(table, name), WY_PUBLISHER_PROJECT);
    WY_EACH (const char, name, project->others)
        add_place(search, wy_source_table_source(table, name), WY_PUBLISHER_THIRD_PARTY);
}

WySearch *wy_search_new(const WySourceChoice *choice, const char *project, const WyWanted *wanted)
{
    WySearch *search = g_new(WySearch, 1);
    *search = (WySearch){choice,
                         project,
                         wanted,
                         .places = g_ptr_array_new_with_free_func(place_free),
                         .near = g_ptr_array_new_with_free_func(wy_public_wheel_free),
                         .far = g_ptr_array_new_with_free_func(wy_public_wheel_free),
                         .other_pages = wy_record_list(&wy_listing_type),
                         .report = {.places = wy_strings_new(), .caveats = wy_strings_new()}};
    add_places(search);
    return search;
}

void wy_search_free(WySearch *search)
{
    g_ptr_array_unref(search->places);
    g_ptr_array_unref(search->near);
    g_ptr_array_unref(search->far);
    g_ptr_array_unref(search->other_pages);
    g_clear_pointer(&search->claims, g_hash_table_unref);
    g_ptr_array_unref(search->report.places);
    g_ptr_array_unref(search->report.caveats);
    g_free(search);
}

const WySearchReport *wy_search_report(const WySearch *search)
{
    return &search->report;
}

static WyListingRequest request_for(const WySearch *search, const Place *place)
{
    const WyStack *stack = search->wanted->stack;
    return (WyListingRequest){place->source, search->project, stack->torch, stack->cuda,
                              .refresh = search->choice->refresh};
}

static void read_place(WySearch *search, Place *place)
{
    WySearchReport *report = &search->report;
    const WyListingRequest request = request_for(search, place);
    g_autoptr(GError) error = NULL;
    const WyListing *listing = place->listing = wy_listing_get(&request, &error);
    report->asked++;
    if (!listing) {
        report->failed++;
        wy_strings_addf(report->caveats, "the wheels of %s were not searched: %s",
                        place->source->publisher, error->message);
        return;
    }
    if (listing->place)
        wy_strings_add_once(report->places, listing->place);
    if (listing->caveat)
        wy_strings_add_once(report->caveats, listing->caveat);
    report->found |= listing->found;
    report->listed += listing->links->len;
    wy_shortlist_add(search->near, &request, listing, place->publisher, search->wanted, false);
}

const WyPublicWheel *wy_search_next(WySearch *search)
{
    for (;;) {
        WyPublicWheel *wheel = wy_list_at(search->near, search->next_near);
        if (wheel && wy_public_wheel_check_metadata(wheel, search->wanted))
            return search->near->pdata[search->next_near++];
        if (wheel) {
            g_ptr_array_add(search->far, g_ptr_array_steal_index(search->near, search->next_near));
            continue;
        }
        if (search->publisher == WY_PUBLISHER_KINDS)
            return NULL;
        WY_EACH (Place, place, search->places)
            if (place->publisher == search->publisher)
                read_place(search, place);
        search->publisher++;
    }
}

/* A source with a page for each build of torch is asked for the nearest that has the project. */
static void read_other_pages(WySearch *search, const Place *place, const GPtrArray *builds)
{
    WyListingRequest request = request_for(search, place);
    const char *url = wy_wheel_source_url(place->source);
    g_autofree char *own = url ? wy_label_fill(url, request.torch, request.cuda) : NULL;
    if (!own || g_str_equal(own, url))
        return;
    g_autoptr(GPtrArray) pages = wy_strings_of(own);
    guint before = search->far->len;
    WY_EACH (const WyBuildConfig, build, builds) {
        g_autofree char *page = wy_label_fill(url, build->torch, build->cuda);
        if (!wy_strings_add_once(pages, page))
            continue;
        request.torch = build->torch;
        request.cuda = build->cuda;
        WyListing *listing = wy_listing_get(&request, NULL);
        if (!listing)
            return;
        g_ptr_array_add(search->other_pages, listing);
        wy_shortlist_add(search->far, &request, listing, place->publisher, search->wanted, true);
        if (search->far->len > before || pages->len > MAX_OTHER_PAGES)
            return;
    }
}

static void gather_far(WySearch *search)
{
    g_autoptr(GPtrArray) builds = wy_torch_builds_near(search->wanted->stack);
    WY_EACH (const Place, place, search->places) {
        const WyListingRequest request = request_for(search, place);
        guint before = search->far->len;
        if (!place->listing)
            continue;
        wy_shortlist_add(search->far, &request, place->listing, place->publisher, search->wanted,
                         true);
        if (search->far->len == before)
            read_other_pages(search, place, builds);
    }
}

const WyPublicWheel *wy_search_next_far(WySearch *search)
{
    if (!search->claims) {
        search->claims = wy_map_new();
        gather_far(search);
    }
    while (search->next_far < search->far->len) {
        const WyPublicWheel *wheel = search->far->pdata[search->next_far++];
        g_autofree char *claim = wy_record_to_text(&wy_claim_type, wheel->claim);
        if (g_hash_table_insert(search->claims, g_strdup_printf("%d%s", wheel->distance, claim),
                                NULL))
            return wheel;
    }
    return NULL;
}
