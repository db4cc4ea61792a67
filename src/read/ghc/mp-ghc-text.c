/*
 * +RTS -p, -P and -pa. After the totals comes a table of the hottest cost centres, which is
 * skipped, and then the tree, indented by one space a level. Nothing marks the end, so the rows are
 * checked against the totals.
 */
#include "read/ghc/mp-ghc.h"

#include <math.h>

#define TITLE "Time and Allocation Profiling Report"
#define ROUNDING 0.05 /* of a percentage */

enum {
    TICKS,
    BYTES,
    N_COSTS
};

/* A row whose children may follow. */
typedef struct {
    guint32 row;
    double missing[N_COSTS]; /* the least of its inherited percentage that no row has explained */
} Open;

typedef struct {
    MpGhcTree *tree;
    MpInput *input;
    gint64 totals[N_COSTS]; /* -1 until they are seen */
    gboolean is_exact;      /* rows have ticks and bytes, as well as percentages */
    gsize margin;           /* the indentation of the root */
    GArray *path;           /* Open */
    MpCost sums[N_COSTS];
} Report;

gboolean mp_ghc_text_recognise(MpText head)
{
    head = mp_text_trim_start(head);

    MpText line = mp_text_trim(mp_text_take_line(&head));
    return mp_text_find(line, TITLE) != NULL && !mp_is_digit(line.data[line.len - 1]);
}

static gboolean fail(const Report *report, const char *expected, MpText found, GError **error)
{
    return mp_fail_expected(error, mp_input_position(report->input), expected, found);
}

/* "0.33 secs   (328 ticks @ 1000 us, 1 processor)" */
static gboolean parse_time(Report *report, MpText text)
{
    gint64 interval, factor;

    mp_text_take_field(&text, '(');
    if (!mp_text_to_count(mp_text_take_word(&text), &report->totals[TICKS]))
        return FALSE;
    mp_text_take_field(&text, '@');
    if (!mp_text_to_count(mp_text_take_word(&text), &interval))
        return FALSE;

    MpText unit = mp_text_take_word(&text);
    return (mp_text_take_suffix(&unit, ",") || mp_text_take_suffix(&unit, ")")) &&
           g_strcmp0(mp_unit_base(unit, &factor), MP_NANOSECONDS) == 0 &&
           !__builtin_mul_overflow(interval, factor, &report->tree->tick_nanoseconds);
}

/* "681,654,888 bytes" */
static gboolean parse_bytes(Report *report, MpText text)
{
    g_autoptr(GString) digits = mp_append_text(g_string_new(NULL), mp_text_take_word(&text));

    g_string_replace(digits, ",", "", 0);
    return mp_text_to_count(mp_text(digits->str), &report->totals[BYTES]) &&
           mp_text_is(mp_text_take_word(&text), "bytes");
}

static gboolean parse_header(Report *report, GError **error)
{
    for (MpText line; mp_input_next_line(report->input, &line);) {
        MpText text = line = mp_text_trim(line);

        if (mp_text_take_prefix(&text, "total time ") && !parse_time(report, text))
            return fail(report, "a total time as in \"(328 ticks @ 1000 us)\"", line, error);
        if (mp_text_take_prefix(&text, "total alloc = ") && !parse_bytes(report, text))
            return fail(report, "a total in bytes", line, error);
        if (!mp_text_has_prefix(line, "COST CENTRE") || mp_text_find(line, " entries ") == NULL)
            continue;
        report->is_exact = mp_text_has_suffix(line, "bytes");
        return (report->totals[TICKS] >= 0 && report->totals[BYTES] >= 0) ||
               fail(report, "the total time and total alloc before the tree", line, error);
    }
    return fail(report, "the tree of cost centres", mp_text(NULL), error);
}

static gboolean take_percentages(MpText *text, double *out_values)
{
    for (guint i = N_COSTS; i-- > 0;) {
        if (!mp_text_to_double(mp_text_take_last_word(text), &out_values[i]) || out_values[i] < 0 ||
            out_values[i] > 100)
            return FALSE;
    }
    return TRUE;
}

/* Closes the open rows from @depth down. Their children must explain what they inherit. */
static gboolean close_rows(Report *report, gsize depth, MpText found, GError **error)
{
    for (; report->path->len > depth; g_array_set_size(report->path, report->path->len - 1)) {
        const Open *open = &g_array_index(report->path, Open, report->path->len - 1);

        if (!report->is_exact && MAX(open->missing[TICKS], open->missing[BYTES]) > ROUNDING)
            return fail(report, "more rows, which the inherited percentages above call for", found,
                        error);
    }
    return TRUE;
}

/*
 * "NAME MODULE [SOURCE] NUMBER ENTRIES %TIME %ALLOC %TIME %ALLOC [TICKS BYTES]". A source may have
 * spaces.
 */
static gboolean parse_row(Report *report, MpText line, GError **error)
{
    MpText text = mp_text_trim_start(line);
    gsize indent = line.len - text.len;
    MpText name = mp_text_take_word(&text), module = mp_text_take_word(&text);
    GArray *rows = report->tree->rows;
    MpGhcRow row = { MP_NONE };
    Open open = { rows->len };
    gint64 costs[N_COSTS] = { 0 }, number;
    double own[N_COSTS], inherited[N_COSTS];

    if ((report->is_exact && (!mp_text_to_count(mp_text_take_last_word(&text), &costs[BYTES]) ||
                              !mp_text_to_count(mp_text_take_last_word(&text), &costs[TICKS]))) ||
        !take_percentages(&text, inherited) || !take_percentages(&text, own) ||
        !mp_text_to_count(mp_text_take_last_word(&text), &row.entries) ||
        !mp_text_to_count(mp_text_take_last_word(&text), &number) || mp_text_has_nul(line))
        return fail(report, "a cost centre with a figure in each column", line, error);
    if (rows->len == 0)
        report->margin = indent;
    else if (indent <= report->margin || indent - report->margin > report->path->len)
        return fail(report, "a row that is indented by one space more than its parent", line,
                    error);
    if (!close_rows(report, indent - report->margin, line, error))
        return FALSE;

    Open *parent = rows->len > 0 ? &g_array_index(report->path, Open, report->path->len - 1) : NULL;
    for (guint i = 0; i < N_COSTS; i++) {
        if (!report->is_exact)
            costs[i] =
                (gint64)MIN(roundl((MpCost)report->totals[i] * own[i] / 100), report->totals[i]);
        report->sums[i] += (MpCost)costs[i];
        open.missing[i] = inherited[i] - own[i] - 2 * ROUNDING;
        if (parent != NULL)
            parent->missing[i] -= inherited[i] + ROUNDING;
    }
    row = (MpGhcRow){ parent != NULL ? parent->row : MP_NONE,
                      mp_ghc_cost_centre(report->tree->reading, name, module, mp_text_trim(text)),
                      row.entries, costs[TICKS], costs[BYTES] };
    g_array_append_val(rows, row);
    g_array_append_val(report->path, open);
    return TRUE;
}

/*
 * Rounded rows do not add up to the total, which is exact. What they lack is in no function, and
 * what they have too much is taken off the rows in proportion.
 */
static gint64 fit_to_total(Report *report, guint cost)
{
    GArray *rows = report->tree->rows;
    MpCost total = (MpCost)report->totals[cost], sum = report->sums[cost], seen = 0;
    gint64 given = 0;

    if (sum <= total)
        return (gint64)(total - sum);
    for (guint i = 0; i < rows->len; i++) {
        MpGhcRow *row = &g_array_index(rows, MpGhcRow, i);
        gint64 *value = cost == TICKS ? &row->ticks : &row->bytes;

        seen += (MpCost)*value;
        *value = (gint64)roundl(seen / sum * total) - given;
        given += *value;
    }
    return 0;
}

static gboolean finish(Report *report, GError **error)
{
    MpGhcTree *tree = report->tree;

    tree->end = mp_input_position(report->input);
    if (tree->rows->len == 0)
        return fail(report, "the rows of the tree", mp_text(NULL), error);
    for (guint i = 0; i < N_COSTS && report->is_exact; i++) {
        if (report->sums[i] != (MpCost)report->totals[i]) {
            return mp_fail_at(error, MP_ERROR_MALFORMED, tree->end,
                              "expected rows that add up to the total of %" G_GINT64_FORMAT
                              " %s, found %.0Lf",
                              report->totals[i], i == TICKS ? "ticks" : "bytes", report->sums[i]);
        }
    }
    if (!report->is_exact) {
        mp_warn(tree->reading->profile->warnings, "rounded",
                "+RTS -p rounds each cost to 0.1%% of the total; -P and -pj give exact ones");
    }
    tree->unlisted_ticks = fit_to_total(report, TICKS);
    tree->unlisted_bytes = fit_to_total(report, BYTES);
    return close_rows(report, 0, mp_text(NULL), error);
}

gboolean mp_ghc_parse_text(MpGhcTree *tree, GError **error)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Open));
    Report report = { tree, tree->reading->input, { -1, -1 }, .path = path };

    if (!parse_header(&report, error))
        return FALSE;
    for (MpText line; mp_input_next_line(report.input, &line);) {
        if (mp_text_trim(line).len > 0 && !parse_row(&report, line, error))
            return FALSE;
    }
    return finish(&report, error);
}
