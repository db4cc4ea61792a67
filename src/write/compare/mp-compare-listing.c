/* A comparison as text, Markdown or CSV. */
#include "write/compare/mp-comparison-summary.h"

#include "write/compare/mp-phrases.h"

#include <math.h>

enum {
    BRIEF_ROWS = 10 /* for a verdict, and for a comment on a pull request */
};

enum {
    NAME_KEY,
    STATUS,
    SELF_BASE,
    SELF_NEW,
    SELF_CHANGE,
    SELF_GROWTH,
    SELF_NOISE,
    INCLUSIVE_BASE,
    INCLUSIVE_NEW,
    INCLUSIVE_CHANGE,
    INCLUSIVE_NOISE,
    IS_ESTIMATE,
    CALLS_BASE,
    CALLS_NEW,
    CALLS_CHANGE,
    FROM_CALLS,
    FROM_PER_CALL,
    CALLER,
    VERDICT,
    NAME,
    N_COLUMNS,
};

static const MpTableColumn COLUMNS[N_COLUMNS] = {
    [NAME_KEY] = { NULL, "name" },
    [STATUS] = { NULL, "status" },
    [SELF_BASE] = { "base self", "base_self" },
    [SELF_NEW] = { "new self", "new_self" },
    [SELF_CHANGE] = { "change", "self_change" },
    [SELF_GROWTH] = { "%", NULL },
    [SELF_NOISE] = { "noise", "self_noise" },
    [INCLUSIVE_BASE] = { "base incl", "base_inclusive" },
    [INCLUSIVE_NEW] = { "new incl", "new_inclusive" },
    [INCLUSIVE_CHANGE] = { "change", "inclusive_change" },
    [INCLUSIVE_NOISE] = { NULL, "inclusive_noise" },
    [IS_ESTIMATE] = { NULL, "inclusive_is_estimate" },
    [CALLS_BASE] = { "base calls", "base_calls" },
    [CALLS_NEW] = { "new calls", "new_calls" },
    [CALLS_CHANGE] = { NULL, "calls_change" },
    [FROM_CALLS] = { NULL, "change_from_calls" },
    [FROM_PER_CALL] = { NULL, "change_from_per_call" },
    [CALLER] = { NULL, "caller" },
    [VERDICT] = { "verdict", "verdict", TRUE },
    [NAME] = { "function", NULL, TRUE },
};

typedef struct {
    const MpComparison *comparison;
    const MpGate *gate;
    const MpRowSelection *selection;
    gboolean is_brief;
    GString *scratch;
} Listing;

/* One line of the table: a function, the total, or a remainder. */
typedef struct {
    const char *name;
    const char *status;
    gboolean is_on[MP_N_SIDES];
    MpFigures figures[MP_N_SIDES];
    gboolean is_estimate[MP_N_SIDES]; /* the inclusive cost */
    double noise, inclusive_noise;    /* NaN for none */
    MpCost calls_change;
    MpBreakdown cause;
    MpVerdict verdict;
} Line;

void mp_cell_per_run(MpTable *table, MpCost cost)
{
    (mp_mean_wants_decimals(cost) ? mp_cell_mean : mp_cell_cost)(table, cost);
}

static void put_figure(MpTable *table, gboolean is_known, MpCost cost)
{
    mp_cell_per_run(table, is_known ? cost : NAN);
}

static void put_calls(MpTable *table, MpCost calls)
{
    MpNumberText room;
    gboolean small = mp_mean_wants_decimals(calls);

    if (isnan(calls) || !mp_table_wants_cell(table))
        mp_cell_blank(table);
    else if (mp_table_is_for_people(table))
        mp_cell_figure(table, mp_format_grouped_fixed(&room, (double)calls, small ? 2 : 0));
    else
        mp_cell_figure(table, mp_format_plain(&room, calls, 0));
}

void mp_cell_change(MpTable *table, MpCost change, double noise, gboolean is_estimate)
{
    static const char *const PREFIXES[2][2] = { { NULL, "+" }, { "~", "~+" } };

    mp_table_tone(table, !(fabsl(change) > noise) ? MP_TONE_FAINT
                         : change > 0             ? MP_TONE_BAD
                                                  : MP_TONE_GOOD);
    mp_table_prefix(table, PREFIXES[is_estimate][change > 0]);
    mp_cell_per_run(table, change);
}

static void put_noise(MpTable *table, const Listing *listing, double noise)
{
    mp_table_tone(table, MP_TONE_FAINT);
    mp_table_prefix(table, "±");
    put_figure(table, mp_comparison_has_base(listing->comparison), noise);
}

static void put_name(MpTable *table, const Listing *listing, const Line *line)
{
    g_autofree char *brief = listing->is_brief ? mp_shorten_name(line->name) : NULL;

    g_string_assign(listing->scratch, brief != NULL ? brief : line->name);
    if (line->status != NULL)
        g_string_append_printf(listing->scratch, " (%s)", line->status);
    mp_cell_text(table, listing->scratch->str);
}

static void put_inclusive(MpTable *table, const Listing *listing, const Line *line)
{
    MpCost change = line->figures[MP_NEW].inclusive - line->figures[MP_BASE].inclusive;
    gboolean is_estimate = line->is_estimate[MP_BASE] || line->is_estimate[MP_NEW];

    for (MpSideId id = 0; id < MP_N_SIDES; id++) {
        mp_table_prefix(table, line->is_estimate[id] ? "~" : NULL);
        put_figure(table, line->is_on[id], line->figures[id].inclusive);
    }
    mp_cell_change(table, mp_comparison_has_base(listing->comparison) ? change : NAN,
                   line->inclusive_noise, is_estimate);
    put_noise(table, listing, line->inclusive_noise);
    mp_cell_text(table, isnan(change) ? NULL : is_estimate ? "true" : "false");
}

static void put_line(MpTable *table, const Listing *listing, const Line *line)
{
    const MpComparison *comparison = listing->comparison;
    const MpFigures *before = &line->figures[MP_BASE];
    const MpFigures *after = &line->figures[MP_NEW];
    MpNumberText room;

    mp_cell_text(table, line->name);
    mp_cell_text(table, line->status);
    put_figure(table, line->is_on[MP_BASE], before->self);
    put_figure(table, line->is_on[MP_NEW], after->self);
    mp_cell_change(table, mp_comparison_has_base(comparison) ? after->self - before->self : NAN,
                   line->noise, FALSE);
    mp_cell_figure(table, mp_format_growth(&room, before->self, after->self));
    put_noise(table, listing, line->noise);
    put_inclusive(table, listing, line);
    put_calls(table, before->calls);
    put_calls(table, after->calls);
    put_calls(table, line->calls_change);
    mp_cell_per_run(table, line->cause.from_calls);
    mp_cell_per_run(table, line->cause.from_per_call);
    mp_cell_text(table, line->cause.caller != MP_NONE
                            ? mp_row_full_name(comparison, &comparison->rows[line->cause.caller])
                            : NULL);
    mp_table_tone(table, mp_verdict_tone(line->verdict));
    mp_cell_text(table, mp_verdict_name(line->verdict));
    put_name(table, listing, line);
    mp_table_end_row(table);
}

static Line line_of_sums(const Listing *listing, const char *name, const MpCost sums[MP_N_SIDES])
{
    return (Line){ .name = name,
                   .is_on = { mp_comparison_has_base(listing->comparison), TRUE },
                   .figures = { { sums[MP_BASE], NAN, NAN }, { sums[MP_NEW], NAN, NAN } },
                   .noise = NAN,
                   .inclusive_noise = NAN,
                   .calls_change = NAN,
                   .cause = { .from_calls = NAN, .from_per_call = NAN, .caller = MP_NONE } };
}

static Line line_of_row(const Listing *listing, const MpRow *row, gboolean for_people)
{
    const MpComparison *comparison = listing->comparison;

    return (Line){
        .name = (for_people ? mp_row_name : mp_row_full_name)(comparison, row),
        .status = mp_row_status(comparison, row),
        .is_on = { mp_row_is_on(row, MP_BASE), mp_row_is_on(row, MP_NEW) },
        .figures = { mp_row_figures(comparison, row, MP_BASE),
                     mp_row_figures(comparison, row, MP_NEW) },
        .is_estimate = { mp_row_is_estimate(listing->selection, row, MP_BASE),
                         mp_row_is_estimate(listing->selection, row, MP_NEW) },
        .noise = mp_row_noise(comparison, row),
        .inclusive_noise = mp_row_inclusive_noise(comparison, row),
        .calls_change = mp_row_calls_change(comparison, row),
        .cause =
            !for_people ? mp_row_breakdown(comparison, row) : (MpBreakdown){ .caller = MP_NONE },
        .verdict = row->verdict,
    };
}

static void put_lines(MpTable *table, gpointer data)
{
    const Listing *listing = data;
    const MpComparison *comparison = listing->comparison;
    const MpRowSelection *selection = listing->selection;
    gboolean for_people = mp_table_is_for_people(table);
    Line line = line_of_sums(listing, "(total)", comparison->total);

    line.noise = comparison->total_noise;
    line.verdict = listing->gate != NULL ? listing->gate->total_verdict : MP_VERDICT_NONE;
    line.status = for_people ? NULL : "total";
    put_line(table, listing, &line);
    for (guint i = 0; i < selection->rows->len; i++) {
        const MpRow *row = &comparison->rows[g_array_index(selection->rows, guint32, i)];

        line = line_of_row(listing, row, for_people);
        put_line(table, listing, &line);
    }
    if (selection->left_out > 0 && for_people) {
        MpNumberText room;
        g_autofree char *name = g_strdup_printf("(%s more function%s)",
                                                mp_format_grouped(&room, selection->left_out).data,
                                                mp_plural(selection->left_out));

        line = line_of_sums(listing, name, selection->left_out_self);
        put_line(table, listing, &line);
    }
    if (comparison->unattributed[MP_BASE] != 0 || comparison->unattributed[MP_NEW] != 0) {
        line = line_of_sums(listing, "(in no function)", comparison->unattributed);
        line.noise = comparison->unattributed_noise;
        line.status = for_people ? NULL : "unattributed";
        put_line(table, listing, &line);
    }
}

/* People are spared the columns that would be empty, or say the same as others. */
static void choose_columns(const Listing *listing, MpTableColumn *columns)
{
    const MpComparison *comparison = listing->comparison;
    gboolean no_base = !mp_comparison_has_base(comparison);
    gboolean no_calls = TRUE;
    gboolean no_inclusive = TRUE;

    for (guint i = 0; i < listing->selection->rows->len; i++) {
        const MpRow *row = &comparison->rows[g_array_index(listing->selection->rows, guint32, i)];

        for (MpSideId id = 0; id < MP_N_SIDES; id++) {
            MpFigures figures = mp_row_figures(comparison, row, id);

            no_calls &= isnan(figures.calls) != 0;
            no_inclusive &= figures.inclusive == figures.self &&
                            !mp_row_is_estimate(listing->selection, row, id);
        }
    }

    const gboolean hidden[N_COLUMNS] = {
        [SELF_BASE] = no_base,
        [SELF_CHANGE] = no_base,
        [SELF_GROWTH] = no_base,
        [SELF_NOISE] = no_base || comparison->noise->is_absent,
        [INCLUSIVE_BASE] = no_base || no_inclusive || listing->is_brief,
        [INCLUSIVE_NEW] = no_inclusive || (listing->is_brief && !no_base),
        [INCLUSIVE_CHANGE] = no_base || no_inclusive,
        [CALLS_BASE] = no_base || no_calls,
        [CALLS_NEW] = no_calls,
        [VERDICT] = listing->gate == NULL,
    };
    for (guint i = 0; i < N_COLUMNS; i++) {
        columns[i] = COLUMNS[i];
        columns[i].title = hidden[i] ? NULL : COLUMNS[i].title;
    }
    if (listing->is_brief && !hidden[INCLUSIVE_CHANGE])
        columns[INCLUSIVE_CHANGE].title = "incl change";
}

static gboolean lists_an_estimate(const Listing *listing)
{
    const GArray *rows = listing->selection->rows;

    for (guint i = 0; i < rows->len; i++) {
        if (mp_row_has_estimate(listing->selection,
                                &listing->comparison->rows[g_array_index(rows, guint32, i)]))
            return TRUE;
    }
    return FALSE;
}

static void put_sentences(MpDocument *document, const GArray *sentences, guint first)
{
    for (guint i = first; i < sentences->len; i++) {
        const MpSentence *sentence = &g_array_index(sentences, MpSentence, i);
        gboolean is_bold = sentence->tone == MP_TONE_BAD && document->style == MP_STYLE_MARKDOWN;

        mp_document_line(document, is_bold ? MP_TONE_PLAIN : sentence->tone, "%s", sentence->text);
    }
}

static gboolean write_listing(const MpComparisonReport *report, MpOutput *out, MpStyle style)
{
    const MpComparison *comparison = report->comparison;
    gboolean markdown = style == MP_STYLE_MARKDOWN;
    gboolean is_brief = markdown || (style == MP_STYLE_TEXT && report->gate != NULL);
    g_auto(MpRowSelection) selection = mp_comparison_select(report, is_brief ? BRIEF_ROWS : 0);
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);
    g_autoptr(GString) scratch = g_string_new(NULL);
    Listing listing = { comparison, report->gate, &selection, is_brief, scratch };
    MpDocument document = { .out = out, .style = style };
    MpTableColumn columns[N_COLUMNS];

    if (!report->latency && lists_an_estimate(&listing)) {
        MpSentence legend = { MP_TONE_FAINT,
                              g_strdup("~ marks an inclusive cost where the truth may differ.") };
        g_array_append_val(basis, legend);
    }
    if (markdown)
        mp_document_heading(&document, "%s", g_array_index(findings, MpSentence, 0).text);
    put_sentences(&document, findings, markdown ? 1 : 0);
    mp_document_warnings(&document, comparison->warnings);
    if (style == MP_STYLE_TEXT) {
        mp_put_char(out, '\n');
        put_sentences(&document, basis, 0);
        mp_put_char(out, '\n');
    }
    choose_columns(&listing, columns);
    if (report->latency)
        mp_write_latency_changes(comparison, selection.rows, &document);
    else
        mp_table_write(&document, columns, N_COLUMNS, comparison->metric.unit, put_lines, &listing);
    if (markdown) {
        g_string_truncate(scratch, 0);
        for (guint i = 0; i < basis->len; i++)
            g_string_append_printf(scratch, "%s%s", i > 0 ? " " : "",
                                   g_array_index(basis, MpSentence, i).text);
        mp_document_line(&document, MP_TONE_FAINT, "%s", scratch->str);
    }
    return TRUE;
}

gboolean mp_write_comparison_text(const MpComparisonReport *report, MpOutput *out,
                                  GError **error G_GNUC_UNUSED)
{
    return write_listing(report, out, MP_STYLE_TEXT);
}

gboolean mp_write_comparison_markdown(const MpComparisonReport *report, MpOutput *out,
                                      GError **error G_GNUC_UNUSED)
{
    return write_listing(report, out, MP_STYLE_MARKDOWN);
}

gboolean mp_write_comparison_csv(const MpComparisonReport *report, MpOutput *out,
                                 GError **error G_GNUC_UNUSED)
{
    return write_listing(report, out, MP_STYLE_CSV);
}
