/*
 * The one-file HTML report: the code in data/html around JSON, whose shape model.js describes.
 * The JSON is gathered in memory and measured as it grows, which is how a page keeps to its size.
 */
#pragma once
#include "view/mp-flame.h"
#include "write/mp-json.h"
#include "write/mp-writers.h"

/* What the JSON may take. With the code and the captions, a page then stays under 10 MB. */
#define MP_PAGE_BYTES ((gsize)9400000)

typedef struct {
    MpJson json;    /* inside the report's object */
    gsize max_size; /* the size at which the part being written is to stop */

    /* Private. */
    guint decimals; /* of the metric being written */
    MpJson identities;
    MpJson places;
    GHashTable *place_ids;
    guint32 *ids; /* by item: its id plus 1, or 0 */
    guint32 count;
} MpPage;

/* Items, from 0 to @n_items, are the caller's numbers for functions. */
MpPage *mp_page_new(guint32 n_items);
void mp_page_free(MpPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpPage, mp_page_free)

gsize mp_page_size(const MpPage *page);

/* Lets the next part take @share of the room that is left before the size @end. */
void mp_page_reserve(MpPage *page, gsize end, double share);

static inline gboolean mp_page_has_room(const MpPage *page)
{
    return mp_page_size(page) < page->max_size;
}

/* The id by which the JSON refers to @item, or MP_NONE if it has not been added. */
static inline guint32 mp_page_id(const MpPage *page, guint32 item)
{
    return page->ids[item] - 1;
}

/* Adds @item unless it is there. Returns FALSE if it is not, and there is no room. */
gboolean mp_page_add_function(MpPage *page, guint32 item, const char *name,
                              const MpFunction *function);

/* Options under which frames take half of the room left. The other half is for their names. */
MpFlameOptions mp_page_flame_options(MpPage *page, MpCost smallest, gboolean compared);

/* Each writes members of a metric's object. The items of @flame must have been added. */
void mp_page_put_metric(MpPage *page, const MpMetric *metric);
void mp_page_put_cost(MpPage *page, const char *key, MpCost cost);
void mp_page_put_flame(MpPage *page, const MpFlame *flame, gboolean compared);
void mp_page_put_lines(MpPage *page, const char *key, const GPtrArray *lines);

gboolean mp_write_comparison_html(const MpComparisonReport *report, MpOutput *out, GError **error);

/* Ends the JSON and writes the page. @summary is the lines to show where scripts do not run. */
void mp_page_write(MpPage *page, const char *title, const GPtrArray *summary, MpOutput *out);
