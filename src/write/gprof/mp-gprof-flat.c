/* gprof's flat profile. */
#include "write/gprof/mp-gprof-listing.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "write/gprof/mp-gprof-line.h"
#include "write/gprof/mp-gprof-names.h"

typedef struct {
    char prefix;
    double factor;
} Scale;

static const Scale SCALES[] = {
    { 'T', 1e-12 }, { 'G', 1e-9 }, { 'M', 1e-6 }, { 'K', 1e-3 }, { ' ', 1 },    { 'm', 1e3 },
    { 'u', 1e6 },   { 'n', 1e9 },  { 'p', 1e12 }, { 'f', 1e15 }, { 'a', 1e18 },
};

static const char EXPLANATION[] =
    "\n"
    "The flat profile has a row for each function that was sampled or called, the\n"
    "one that spent most in its own code first.\n"
    "\n"
    " % time       its own cost, as a share of all that is listed\n"
    " cumulative   its own cost, plus that of every row above\n"
    " self         its own cost, without that of the functions it calls\n"
    " calls        how often other functions called it; blank if none was counted\n"
    " self/call    the mean of its own cost for one call\n"
    " total/call   the same, with its share of the cost of what it calls\n"
    "\n"
    "Rows of equal cost are in the order of their calls, and then of their names.\n";

/* The one that suits the most expensive call, whether its function is listed or not. */
static Scale choose_scale(const MpGprofListing *listing)
{
    double hottest = 0;
    gsize i = 0;

    for (MpFunctionId id = 0; id < listing->figures->n_functions; id++) {
        const MpGprofRow *row = &listing->figures->rows[id];

        if (row->calls > 0)
            hottest = MAX(hottest, (row->flat.self + row->flat.children) / (double)row->calls);
    }
    hottest /= listing->rate;
    while (hottest > 0 && i + 1 < G_N_ELEMENTS(SCALES) && SCALES[i].factor * hottest < 1)
        i++;
    return SCALES[i];
}

static guint64 figure_key(guint32 id, guint index, gconstpointer figures)
{
    const MpGprofRow *row = &((const MpGprofFigures *)figures)->rows[id];

    return index == 0 ? mp_descending_double(row->flat.self) : mp_descending_integer(row->calls);
}

static void put_head(const MpGprofListing *listing, Scale scale, MpOutput *out)
{
    g_autofree char *dimension = mp_escaped(listing->dimension, MP_ESCAPE_TERMINAL);
    char sample[G_ASCII_DTOSTR_BUF_SIZE];
    char unit[8];

    g_snprintf(unit, sizeof unit, "%c%c/call", scale.prefix,
               g_ascii_isprint(listing->abbreviation) ? listing->abbreviation : ' ');
    mp_put_format(out, "Flat profile:\n\nEach sample counts as %s %s.\n",
                  g_ascii_formatd(sample, sizeof sample, "%g", listing->sample / listing->rate),
                  dimension);
    if (listing->figures->flat_total <= 0)
        mp_put(out, " no time accumulated\n\n");

    const char *title = mp_text_is_plain(mp_text(dimension)) ? dimension : "";
    mp_put(out, "  %   cumulative   self              self     total           \n");
    mp_put_format(out, " time %9.9s  %8.8s    calls %8.8s %8.8s  name    \n", title, title, unit,
                  unit);
}

static char *add_calls(char *at, const MpGprofRow *row, double rate, Scale scale)
{
    double calls = (double)row->calls;
    double total = row->flat.self + row->flat.children;

    if (row->calls == 0)
        return mp_gprof_line_blanks(at, 28);
    at = mp_gprof_line_blanks(mp_gprof_line_count(at, row->calls, 8), 1);
    at = mp_gprof_line_figure(at, scale.factor * row->flat.self / rate / calls, 8);
    at = mp_gprof_line_figure(at, scale.factor * total / rate / calls, 8);
    return mp_gprof_line_blanks(at, 1);
}

void mp_gprof_put_flat(const MpGprofListing *listing, MpOutput *out)
{
    const MpGprofFigures *figures = listing->figures;
    g_autofree MpFunctionId *ids = MP_NEW_ARRAY(MpFunctionId, figures->n_functions);
    g_autoptr(GString) scratch = g_string_new(NULL);
    double total = figures->flat_total > 0 ? figures->flat_total : 1;
    Scale scale = choose_scale(listing);
    double so_far = 0;
    guint32 count = 0;

    for (MpFunctionId id = 0; id < figures->n_functions; id++) {
        const MpGprofRow *row = &figures->rows[id];

        if (row->in_flat && (listing->lists_unused || row->calls != 0 || row->flat.self != 0))
            ids[count++] = id;
    }
    mp_sort(ids, count, &(MpOrder){ 2, figure_key, 1, mp_gprof_symbol_key, figures });

    put_head(listing, scale, out);
    for (guint32 i = 0; i < count; i++) {
        const MpGprofRow *row = &figures->rows[ids[i]];
        char *at = mp_gprof_line_start(out);

        mp_gprof_prefetch_rows(figures, ids + i, count - i);
        so_far += row->flat.self;
        at = mp_gprof_line_figure(at, 100 * row->flat.self / total, 6);
        at = mp_gprof_line_figure(at, so_far / listing->rate, 9);
        at = mp_gprof_line_figure(at, row->flat.self / listing->rate, 8);
        at = add_calls(at, row, listing->rate, scale);
        mp_gprof_append_name(listing, ids[i], FALSE, g_string_truncate(scratch, 0));
        g_string_append_c(scratch, '\n');
        mp_gprof_line_end(out, at, mp_string_text(scratch));
    }
    if (listing->explains)
        mp_put(out, EXPLANATION);
}
