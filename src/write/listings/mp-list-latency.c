/* For people, a table of percentiles and one of buckets. CSV has both in each bucket's row. */
#include "write/listings/mp-listings.h"

#include "analyze/mp-latency.h"
#include "base/mp-memory.h"

enum {
    BAR_COLUMNS = 20
};

static const guint PERCENTILES[] = { 50, 90, 99 };
static const MpUnit TIME = { MP_NANOSECONDS, 0 };

typedef struct {
    const MpReport *report;
    const MpSelection *selection;
} Latency;

static void put_range(MpTable *table, const MpBucket *bucket)
{
    MpNumberText low, high;

    if (bucket == NULL) {
        mp_cell_blank(table);
        return;
    }

    const char *from = mp_format_cost(&low, (MpCost)bucket->low, TIME).data;
    const char *to = mp_format_cost(&high, (MpCost)MAX(bucket->high, 0), TIME).data;
    g_autofree char *text = bucket->high == MP_UNKNOWN ? g_strconcat("over ", from, NULL)
                            : bucket->low == 0         ? g_strconcat("under ", to, NULL)
                                                       : g_strconcat(from, " to ", to, NULL);
    mp_cell_text(table, text);
}

static void put_rate(MpTable *table, const MpReport *report, MpFunctionId id)
{
    double rate = mp_work_per_second(report->analysis, id);
    MpNumberText room;

    if (isnan(rate)) {
        mp_cell_blank(table);
        return;
    }
    if (!mp_table_is_for_people(table)) {
        mp_cell_figure(table, mp_format_plain(&room, rate, 0));
        return;
    }

    const char *unit = report->profile->functions[id].details->work_unit;
    gboolean bare = unit == NULL || strcmp(unit, MP_BYTES) == 0 || strcmp(unit, MP_COUNT) == 0;
    MpText figure = mp_format_mean(&room, rate, (MpUnit){ unit != NULL ? unit : MP_COUNT, 0 });
    g_autofree char *text = g_strconcat(figure.data, bare ? "" : " ", bare ? "" : unit, "/s", NULL);
    mp_cell_text(table, text);
}

static void put_summary_rows(MpTable *table, gpointer data)
{
    const Latency *latency = data;

    for (guint32 f = 0; f < latency->selection->count; f++) {
        MpFunctionId id = latency->selection->functions[f];
        const GArray *buckets = latency->report->profile->functions[id].details->latency;

        mp_cell_count(table, buckets->len > 0 ? mp_latency_whole(buckets).calls
                                              : latency->report->analysis->calls[id]);
        for (gsize p = 0; p < G_N_ELEMENTS(PERCENTILES); p++)
            put_range(table, mp_latency_percentile(buckets, PERCENTILES[p]));
        put_rate(table, latency->report, id);
        mp_cell_text(table, mp_table_name(table, latency->report, id));
        mp_table_end_row(table);
    }
}

static double percent_of(gint64 part, gint64 whole)
{
    return part != MP_UNKNOWN && whole > 0 ? 100 * (double)part / (double)whole : NAN;
}

static void put_bar(MpTable *table, double percent)
{
    g_autofree char *bar =
        g_strnfill(percent > 0 ? (gsize)ceil(percent * BAR_COLUMNS / 100) : 0, '#');

    mp_cell_text(table, bar);
}

static void put_bucket(MpTable *table, const Latency *latency, MpFunctionId id,
                       const MpBucket *bucket, gboolean named)
{
    const GArray *fine = latency->report->profile->functions[id].details->latency;
    MpBucket whole = mp_latency_whole(fine);

    mp_cell_text(table, mp_table_name(table, latency->report, id));
    mp_cell_count(table, bucket->low);
    mp_cell_count(table, bucket->high);
    put_range(table, bucket);
    mp_cell_count(table, bucket->calls);
    mp_cell_percent(table, percent_of(bucket->calls, whole.calls));
    mp_cell_percent(table, percent_of(bucket->time, whole.time));
    mp_cell_count(table, bucket->last_call);
    put_bar(table, percent_of(bucket->calls, whole.calls));
    mp_cell_text(table, named ? mp_table_name(table, latency->report, id) : NULL);
    for (gsize p = 0; p < G_N_ELEMENTS(PERCENTILES); p++) {
        const MpBucket *found = mp_latency_percentile(fine, PERCENTILES[p]);

        mp_cell_count(table, found != NULL ? found->low : MP_UNKNOWN);
        mp_cell_count(table, found != NULL ? found->high : MP_UNKNOWN);
    }
    put_rate(table, latency->report, id);
    mp_table_end_row(table);
}

static void put_bucket_rows(MpTable *table, gpointer data)
{
    const Latency *latency = data;
    gboolean any = FALSE;

    for (guint32 f = 0; f < latency->selection->count; f++) {
        MpFunctionId id = latency->selection->functions[f];
        g_autoptr(GArray) buckets =
            mp_latency_coarse(latency->report->profile->functions[id].details->latency);
        guint first = 0, end = buckets->len;

        /* People are spared the empty buckets at either end. */
        if (mp_table_is_for_people(table)) {
            while (first < end && g_array_index(buckets, MpBucket, first).calls == 0)
                first++;
            while (first < end && g_array_index(buckets, MpBucket, end - 1).calls == 0)
                end--;
        }
        if (any && first < end)
            mp_table_gap(table);
        for (guint i = first; i < end; i++)
            put_bucket(table, latency, id, &g_array_index(buckets, MpBucket, i), i == first);
        any |= first < end;
    }
}

void mp_list_latency(MpReport *report, MpDocument *document, const MpQuery *query,
                     gboolean with_buckets)
{
    static const MpTableColumn BUCKET_COLUMNS[] = {
        { NULL, "name", TRUE },
        { NULL, "low_ns", FALSE },
        { NULL, "high_ns", FALSE },
        { "took", NULL, TRUE },
        { "calls", "calls", FALSE },
        { "calls %", "calls_percent", FALSE },
        { "time %", "time_percent", FALSE },
        { "last call", "last_call", FALSE },
        { "share of calls", NULL, TRUE },
        { "function", NULL, TRUE },
        { NULL, "p50_low_ns", FALSE },
        { NULL, "p50_high_ns", FALSE },
        { NULL, "p90_low_ns", FALSE },
        { NULL, "p90_high_ns", FALSE },
        { NULL, "p99_low_ns", FALSE },
        { NULL, "p99_high_ns", FALSE },
        { NULL, "work_per_second", FALSE },
    };
    g_autofree guint8 *wanted = MP_NEW_ARRAY(guint8, report->profile->n_functions);
    gboolean any_work = FALSE;

    for (MpFunctionId id = 0; id < report->profile->n_functions; id++) {
        const MpFunction *function = &report->profile->functions[id];
        gboolean works = function->details != NULL && function->details->work != MP_UNKNOWN;

        wanted[id] = works || mp_function_latency(function) != NULL;
        any_work |= works;
    }

    const MpTableColumn summary_columns[] = {
        { "calls", NULL, FALSE },
        { "p50", NULL, FALSE },
        { "p90", NULL, FALSE },
        { "p99", NULL, FALSE },
        { any_work ? "work" : NULL, NULL, FALSE },
        { "function", NULL, TRUE },
    };
    g_autoptr(MpSelection) selection = mp_report_select(report, query, MP_SORT_INCLUSIVE, wanted);
    Latency latency = { report, selection };

    mp_document_heading(document, "%s",
                        mp_profile_is_narrowed(report->profile)
                            ? "Latency (of whole calls, unfiltered)"
                            : "Latency");
    if (document->style != MP_STYLE_CSV)
        mp_table_write(document, summary_columns, G_N_ELEMENTS(summary_columns), TIME,
                       put_summary_rows, &latency);
    if (!with_buckets)
        return;
    mp_table_write(document, BUCKET_COLUMNS, G_N_ELEMENTS(BUCKET_COLUMNS), TIME, put_bucket_rows,
                   &latency);
    mp_list_left_out(report, document, selection);
}
