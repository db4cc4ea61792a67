/* The table of diff --latency: the percentiles of each function that has a histogram. */
#include "write/compare/mp-comparison-writers.h"

#include "write/compare/mp-phrases.h"

#include <math.h>

static const MpUnit TIME = { MP_NANOSECONDS, 0 };

typedef struct {
    const MpComparison *comparison;
    const GArray *rows;
} Latencies;

static void put_percentile(MpTable *table, const MpComparison *comparison, const MpRow *row,
                           guint percent)
{
    MpPercentile before = mp_row_percentile(comparison, row, MP_BASE, percent);
    MpPercentile after = mp_row_percentile(comparison, row, MP_NEW, percent);
    const MpPercentile both[] = { before, after };
    gboolean slower = after.lower >= before.upper, faster = before.lower >= after.upper;
    MpNumberText room;

    mp_cell_text(table, mp_row_full_name(comparison, row));
    g_snprintf(room.bytes, sizeof room.bytes, "p%u", percent);
    mp_cell_text(table, room.bytes);
    for (gsize i = 0; i < G_N_ELEMENTS(both); i++) {
        mp_table_prefix(table, "~");
        mp_cell_cost(table, round(both[i].estimate));
        mp_cell_cost(table, round(both[i].lower));
        mp_cell_cost(table, round(both[i].upper));
    }
    mp_table_tone(table, slower ? MP_TONE_BAD : faster ? MP_TONE_GOOD : MP_TONE_FAINT);
    mp_cell_figure(table, isnan(before.estimate + after.estimate)
                              ? mp_text(NULL)
                              : mp_format_growth(&room, before.estimate, after.estimate));
    mp_cell_text(table, slower ? "slower" : faster ? "faster" : NULL);
    mp_cell_text(table, mp_row_name(comparison, row));
    mp_table_end_row(table);
}

static void put_rows(MpTable *table, gpointer data)
{
    const Latencies *latencies = data;

    for (guint i = 0; i < latencies->rows->len; i++) {
        const MpRow *row = &latencies->comparison->rows[g_array_index(latencies->rows, guint32, i)];

        for (gsize p = 0; p < G_N_ELEMENTS(MP_PERCENTILES); p++)
            put_percentile(table, latencies->comparison, row, MP_PERCENTILES[p]);
    }
}

void mp_write_latency_changes(const MpComparison *comparison, const GArray *rows,
                              MpDocument *document)
{
    static const MpTableColumn COLUMNS[] = {
        { NULL, "name" },
        { "percentile", "percentile" },
        { "base", "base_ns" },
        { "from", "base_low_ns" },
        { "to", "base_high_ns" },
        { "new", "new_ns" },
        { "from", "new_low_ns" },
        { "to", "new_high_ns" },
        { "%", NULL },
        { "change", "change", TRUE },
        { "function", NULL, TRUE },
    };

    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), TIME, put_rows,
                   &(Latencies){ comparison, rows });
    mp_document_line(document, MP_TONE_FAINT,
                     "Each percentile lies between its bounds. A change is named only if the "
                     "bounds do not overlap.");
}
