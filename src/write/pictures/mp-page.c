#include "write/pictures/mp-page.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"
#include "write/pictures/mp-page-assets.h"
#include "write/pictures/mp-page-shell.h"
#include "write/pictures/mp-picture.h"

enum {
    MAX_NAME_COLUMNS = 2000,
    MAX_FULL_NAME_BYTES = 1500000, /* of all together; the hottest functions come first */
    MAX_FRAMES = 100000,
    MAX_DEPTH = 10000,

    /* A frame is [id,depth,cost], and may bring a second for its pruned callees. */
    FRAME_BYTES = 16,
    COST_BYTES = 12,

    /* Kept free for each row's two counts of omitted arcs, which are written last. */
    OMISSION_BYTES = 8,
};

typedef struct {
    guint32 item;
    guint32 omitted_callers, omitted_callees;
} Row;

static MpJson start_json(void)
{
    return (MpJson){ .out = mp_output_new_memory(), .compact = TRUE };
}

MpPage *mp_page_new(guint32 n_items)
{
    MpPage *page = g_new(MpPage, 1);

    *page = (MpPage){ .json = start_json(),
                      .identities = start_json(),
                      .places = start_json(),
                      .place_ids = g_hash_table_new(g_str_hash, g_str_equal),
                      .ids = MP_NEW_ARRAY(guint32, n_items),
                      .rows = g_array_new(FALSE, FALSE, sizeof(Row)),
                      .row_of = MP_NEW_ARRAY(guint32, n_items) };
    mp_json_begin_object(&page->json, NULL);
    mp_json_begin_array(&page->identities, NULL);
    mp_json_begin_array(&page->places, NULL);
    mp_json_null(&page->places, NULL);
    return page;
}

void mp_page_free(MpPage *page)
{
    mp_output_free(page->json.out);
    mp_output_free(page->identities.out);
    mp_output_free(page->places.out);
    g_hash_table_unref(page->place_ids);
    g_free(page->ids);
    g_array_unref(page->rows);
    g_free(page->row_of);
    g_free(page);
}

gsize mp_page_size(const MpPage *page)
{
    return mp_output_text(page->json.out).len + mp_output_text(page->identities.out).len +
           mp_output_text(page->places.out).len + (gsize)page->rows->len * OMISSION_BYTES;
}

void mp_page_reserve(MpPage *page, gsize end, double share)
{
    gsize size = mp_page_size(page);

    page->max_size = size + (gsize)((double)(MAX(end, size) - size) * share);
}

static void put_name(MpJson *json, const char *key, const char *name)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    mp_fit_name(shown, name, MAX_NAME_COLUMNS);
    mp_json_string(json, key, shown->str);
}

void mp_page_put_text(MpPage *page, const char *text)
{
    if (text != NULL)
        put_name(&page->json, NULL, text);
    else
        mp_json_null(&page->json, NULL);
}

/* Many functions share a file, an object or a category, so each is written once. */
static void put_place(MpPage *page, MpJson *json, const char *place)
{
    guint id = place != NULL ? GPOINTER_TO_UINT(g_hash_table_lookup(page->place_ids, place)) : 0;

    if (place != NULL && id == 0) {
        id = g_hash_table_size(page->place_ids) + 1;
        g_hash_table_insert(page->place_ids, (gpointer)place, GUINT_TO_POINTER(id));
        put_name(&page->places, NULL, place);
    }
    mp_json_integer(json, NULL, id);
}

void mp_page_put_place(MpPage *page, const char *path)
{
    put_place(page, &page->json, path);
}

static void put_bucket(MpJson *json, const char *key, const MpBucket *bucket)
{
    mp_json_begin_array(json, key);
    mp_json_integer(json, NULL, bucket->low);
    mp_json_integer(json, NULL, bucket->high);
    mp_json_integer(json, NULL, bucket->calls);
    mp_json_integer(json, NULL, bucket->time);
    mp_json_end_array(json);
}

static void put_latency(MpJson *json, const GArray *buckets)
{
    static const struct {
        const char *key;
        guint percent;
    } PERCENTILES[] = { { "p50", 50 }, { "p90", 90 }, { "p99", 99 } };
    MpBucket whole = mp_latency_whole(buckets);

    if (whole.calls == 0)
        return;
    mp_json_begin_object(json, "latency");
    put_bucket(json, "whole", &whole);
    for (gsize i = 0; i < G_N_ELEMENTS(PERCENTILES); i++)
        put_bucket(json, PERCENTILES[i].key,
                   mp_latency_percentile(buckets, PERCENTILES[i].percent));
    mp_json_begin_array(json, "buckets");
    for (guint i = 0; i < buckets->len; i++)
        put_bucket(json, NULL, &g_array_index(buckets, MpBucket, i));
    mp_json_end_array(json);
    mp_json_end_object(json);
}

/* Writes model.js's Extras, if there are any. @full_name is NULL if it adds nothing. */
static void put_extras(MpPage *page, const char *full_name, const MpFunction *function)
{
    const GArray *latency = mp_function_latency(function);
    MpJson *json = &page->identities;

    if (full_name != NULL && page->full_name_bytes >= MAX_FULL_NAME_BYTES) {
        page->omitted_full_names++;
        full_name = NULL;
    }
    if (full_name == NULL && !function->inlined && latency == NULL)
        return;
    mp_json_begin_object(json, NULL);
    if (full_name != NULL) {
        gsize before = mp_page_size(page);

        put_name(json, "fullName", full_name);
        page->full_name_bytes += mp_page_size(page) - before;
    }
    if (function->inlined)
        mp_json_boolean(json, "inlined", TRUE);
    if (latency != NULL)
        put_latency(json, latency);
    mp_json_end_object(json);
}

gboolean mp_page_add_function(MpPage *page, guint32 item, const char *name, const char *full_name,
                              const MpFunction *function)
{
    if (page->ids[item] != 0)
        return TRUE;
    if (!mp_page_has_room(page))
        return FALSE;
    page->ids[item] = ++page->count;
    mp_json_begin_array(&page->identities, NULL);
    put_name(&page->identities, NULL, name);
    put_place(page, &page->identities, function->file);
    put_place(page, &page->identities, function->object);
    put_place(page, &page->identities, function->category);
    put_extras(page, strcmp(name, full_name) != 0 ? full_name : NULL, function);
    mp_json_end_array(&page->identities);
    return TRUE;
}

void mp_page_begin_row(MpPage *page, guint32 item)
{
    page->row_of[item] = g_array_append_vals(page->rows, &(Row){ .item = item }, 1)->len;
    mp_json_begin_array(&page->json, NULL);
    mp_json_integer(&page->json, NULL, mp_page_id(page, item));
}

void mp_page_omit_arc(MpPage *page, guint32 caller, guint32 callee)
{
    page->omitted_arcs++;
    if (mp_page_has_row(page, caller))
        g_array_index(page->rows, Row, page->row_of[caller] - 1).omitted_callees++;
    if (mp_page_has_row(page, callee))
        g_array_index(page->rows, Row, page->row_of[callee] - 1).omitted_callers++;
}

MpFlameOptions mp_page_flame_options(MpPage *page, MpCost smallest, gboolean compared)
{
    gsize frame_bytes = FRAME_BYTES + (compared ? 2 : 1) * COST_BYTES;

    mp_page_reserve(page, page->max_size, 0.5);

    gsize frames = (page->max_size - mp_page_size(page)) / frame_bytes;
    return (MpFlameOptions){ .smallest = (double)smallest,
                             .max_frames = (guint32)MIN(frames, MAX_FRAMES),
                             .max_depth = MAX_DEPTH };
}

void mp_page_begin_metric(MpPage *page, const MpMetric *metric)
{
    MpJson *json = &page->json;

    page->decimals = metric->unit.decimals;
    mp_json_begin_object(json, NULL);
    mp_json_string(json, "name", metric->name);
    mp_json_string(json, "description", metric->description);
    mp_json_string(json, "unit", metric->unit.name);
    mp_json_integer(json, "decimals", metric->unit.decimals);
    mp_json_string(json, "kind", mp_kind_name(metric->kind));
    mp_json_string(json, "evidence", mp_evidence_name(metric->evidence));
}

void mp_page_end_metric(MpPage *page, const GPtrArray *warnings)
{
    MpJson *json = &page->json;

    mp_json_integer(json, "omittedArcs", page->omitted_arcs);
    mp_json_begin_array(json, "omittedNeighbours");
    for (guint i = 0; i < page->rows->len; i++) {
        const Row *row = &g_array_index(page->rows, Row, i);

        page->row_of[row->item] = 0;
        if (page->omitted_arcs > 0) {
            mp_json_integer(json, NULL, row->omitted_callers);
            mp_json_integer(json, NULL, row->omitted_callees);
        }
    }
    mp_json_end_array(json);
    mp_json_warnings(json, warnings);
    mp_json_end_object(json);
    g_array_set_size(page->rows, 0);
    page->omitted_arcs = 0;
}

void mp_page_put_cost(MpPage *page, const char *key, MpCost cost)
{
    mp_json_cost(&page->json, key, cost, page->decimals);
}

void mp_page_put_flame(MpPage *page, const MpFlame *flame, gboolean compared)
{
    MpJson *json = &page->json;

    mp_json_begin_array(json, "frames");
    for (guint32 i = 0; i < flame->count; i++) {
        const MpFlameNode *frame = &flame->frames[i];

        mp_json_begin_array(json, NULL);
        mp_json_integer(json, NULL,
                        frame->item != MP_NONE ? (gint64)mp_page_id(page, frame->item) : -1);
        mp_json_integer(json, NULL, frame->depth);
        mp_page_put_cost(page, NULL, frame->self);
        if (compared)
            mp_page_put_cost(page, NULL, frame->base_self);
        mp_json_end_array(json);
    }
    mp_json_end_array(json);
    mp_json_boolean(json, "inferred", flame->inferred);
    mp_json_integer(json, "prunedFrames", flame->pruned);
    mp_page_put_cost(page, "prunedCost", flame->pruned_width);
}

void mp_page_put_query(MpPage *page, MpSortKey sort, gboolean inverted)
{
    mp_json_string(&page->json, "sort", sort != MP_SORT_DEFAULT ? mp_sort_key_name(sort) : NULL);
    mp_json_boolean(&page->json, "inverted", inverted);
}

void mp_page_write(MpPage *page, const char *title, const GPtrArray *summary, MpOutput *out)
{
    mp_json_integer(&page->json, "omittedFullNames", page->omitted_full_names);
    mp_json_end_object(&page->json);
    mp_json_end_array(&page->identities);
    mp_json_end_array(&page->places);

    mp_page_shell_begin(out, title, summary);
    mp_put(out, (const char *)mp_page_body);
    mp_page_shell_put_data(out, "report", &page->json);
    mp_page_shell_put_data(out, "identities", &page->identities);
    mp_page_shell_put_data(out, "places", &page->places);
    mp_page_shell_end(out, (const char *)mp_page_script);
}
