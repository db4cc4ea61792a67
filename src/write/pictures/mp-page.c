#include "write/pictures/mp-page.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"
#include "write/pictures/mp-page-assets.h"
#include "write/pictures/mp-picture.h"

enum {
    MAX_NAME_COLUMNS = 2000,
    MAX_FRAMES = 100000,
    MAX_DEPTH = 10000,

    /* A frame is [id,depth,cost], and may bring a second for its pruned callees. */
    FRAME_BYTES = 16,
    COST_BYTES = 12,
};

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
                      .ids = MP_NEW_ARRAY(guint32, n_items) };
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
    g_free(page);
}

gsize mp_page_size(const MpPage *page)
{
    return mp_output_text(page->json.out).len + mp_output_text(page->identities.out).len +
           mp_output_text(page->places.out).len;
}

void mp_page_reserve(MpPage *page, gsize end, double share)
{
    gsize size = mp_page_size(page);

    page->max_size = size + (gsize)((double)(MAX(end, size) - size) * share);
}

static void put_name(MpJson *json, const char *name)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    mp_fit_name(shown, name, MAX_NAME_COLUMNS);
    mp_json_string(json, NULL, shown->str);
}

/* Many functions share a file, an object or a category, so each is written once. */
static void put_place(MpPage *page, const char *place)
{
    guint id = place != NULL ? GPOINTER_TO_UINT(g_hash_table_lookup(page->place_ids, place)) : 0;

    if (place != NULL && id == 0) {
        id = g_hash_table_size(page->place_ids) + 1;
        g_hash_table_insert(page->place_ids, (gpointer)place, GUINT_TO_POINTER(id));
        put_name(&page->places, place);
    }
    mp_json_integer(&page->identities, NULL, id);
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
    mp_json_begin_object(json, NULL);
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

gboolean mp_page_add_function(MpPage *page, guint32 item, const char *name,
                              const MpFunction *function)
{
    if (page->ids[item] != 0)
        return TRUE;
    if (!mp_page_has_room(page))
        return FALSE;
    page->ids[item] = ++page->count;
    mp_json_begin_array(&page->identities, NULL);
    put_name(&page->identities, name);
    put_place(page, function->file);
    put_place(page, function->object);
    put_place(page, function->category);
    if (mp_function_latency(function) != NULL)
        put_latency(&page->identities, mp_function_latency(function));
    mp_json_end_array(&page->identities);
    return TRUE;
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

void mp_page_put_metric(MpPage *page, const MpMetric *metric)
{
    MpJson *json = &page->json;

    page->decimals = metric->unit.decimals;
    mp_json_string(json, "name", metric->name);
    mp_json_string(json, "description", metric->description);
    mp_json_string(json, "unit", metric->unit.name);
    mp_json_integer(json, "decimals", metric->unit.decimals);
    mp_json_string(json, "kind", mp_kind_name(metric->kind));
    mp_json_string(json, "evidence", mp_evidence_name(metric->evidence));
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
        mp_json_cost(json, NULL, frame->self, page->decimals);
        if (compared)
            mp_json_cost(json, NULL, frame->base_self, page->decimals);
        mp_json_end_array(json);
    }
    mp_json_end_array(json);
    mp_json_boolean(json, "inferred", flame->inferred);
    mp_json_integer(json, "prunedFrames", flame->pruned);
    mp_json_cost(json, "prunedCost", flame->pruned_width, page->decimals);
}

void mp_page_put_lines(MpPage *page, const char *key, const GPtrArray *lines)
{
    mp_json_begin_array(&page->json, key);
    for (guint i = 0; i < lines->len; i++)
        mp_json_string(&page->json, NULL, lines->pdata[i]);
    mp_json_end_array(&page->json);
}

static void put_data(MpOutput *out, const char *id, const MpJson *json)
{
    mp_put_format(out, "<script type=\"application/json\" id=\"data-%s\">", id);
    mp_put_text(out, mp_output_text(json->out));
    mp_put(out, "</script>\n");
}

void mp_page_write(MpPage *page, const char *title, const GPtrArray *summary, MpOutput *out)
{
    mp_json_end_object(&page->json);
    mp_json_end_array(&page->identities);
    mp_json_end_array(&page->places);

    mp_put(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta name=\"generator\" content=\"mprofc\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n<title>");
    mp_put_escaped(out, title, MP_ESCAPE_XML);
    mp_put(out, " · mprofc</title>\n<style>\n");
    mp_put(out, (const char *)mp_page_style);
    mp_put(out, "</style>\n</head>\n<body>\n<div id=\"fallback\">\n");
    for (guint i = 0; i < summary->len; i++) {
        mp_put(out, "<p>");
        mp_put_escaped(out, summary->pdata[i], MP_ESCAPE_XML);
        mp_put(out, "</p>\n");
    }
    mp_put(out, "<p>The rest of this report needs JavaScript. If a server forbids that, save the "
                "file and open it from disk.</p>\n</div>\n");
    mp_put(out, (const char *)mp_page_body);
    put_data(out, "report", &page->json);
    put_data(out, "identities", &page->identities);
    put_data(out, "places", &page->places);
    mp_put(out, "<script type=\"module\">\n");
    mp_put(out, (const char *)mp_page_script);
    mp_put(out, "</script>\n</body>\n</html>\n");
}
