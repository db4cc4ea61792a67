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
    gsize full_name_bytes;
    guint32 omitted_full_names;
    GArray *rows;    /* of the metric being written */
    guint32 *row_of; /* by item: its index in @rows plus 1, or 0 */
    gint64 omitted_arcs;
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

static inline gboolean mp_page_has_row(const MpPage *page, guint32 item)
{
    return page->row_of[item] != 0;
}

/* Adds @item unless it is there. Returns FALSE if it is not, and there is no room. */
gboolean mp_page_add_function(MpPage *page, guint32 item, const char *name, const char *full_name,
                              const MpFunction *function);

/* Opens the array of a row of the table, and writes the id of @item, which has been added. */
void mp_page_begin_row(MpPage *page, guint32 item);

/* Counts an arc that is left out, so that the page still knows how many callers a row has. */
void mp_page_omit_arc(MpPage *page, guint32 caller, guint32 callee);

/* Writes @text, which may be NULL, as a terminal would show it, and cut if it is very long. */
void mp_page_put_text(MpPage *page, const char *text);

/* Writes the index of @path among the page's places. */
void mp_page_put_place(MpPage *page, const char *path);

/* Options under which frames take half of the room left. The other half is for their names. */
MpFlameOptions mp_page_flame_options(MpPage *page, MpCost smallest, gboolean compared);

/* Writes how the page is to open. */
void mp_page_put_query(MpPage *page, MpSortKey sort, gboolean inverted);

/* These open and close a metric's object. */
void mp_page_begin_metric(MpPage *page, const MpMetric *metric);
void mp_page_end_metric(MpPage *page, const GPtrArray *warnings);

/* Each writes members of a metric's object. The items of @flame must have been added. */
void mp_page_put_cost(MpPage *page, const char *key, MpCost cost);
void mp_page_put_flame(MpPage *page, const MpFlame *flame, gboolean compared);

/* Ends the JSON and writes the page. @summary is the lines to show where scripts do not run. */
void mp_page_write(MpPage *page, const char *title, const GPtrArray *summary, MpOutput *out);

gboolean mp_write_comparison_html(const MpComparisonReport *report, MpOutput *out, GError **error);
