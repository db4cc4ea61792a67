/* A history as text, Markdown or CSV. */
#include "write/history/mp-history-writers.h"

#include "write/compare/mp-phrases.h"
#include "write/mp-table.h"

#include <math.h>

enum {
    CHART_COLUMNS = 60,
    LISTED_COMMITS = 6, /* of a longer range, the first and last few */
};

static const char *const BARS[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

typedef struct {
    const MpHistoryReport *report;
    MpDocument *document;
} Listing;

/* Takes @text, which may be NULL. */
static void put_line(const Listing *listing, MpTone tone, char *text)
{
    if (text != NULL)
        mp_document_line(listing->document, tone, "%s", text);
    g_free(text);
}

static guint column_of(const MpHistory *history, guint point)
{
    return (guint)((guint64)point * MIN(history->n_points, CHART_COLUMNS) / history->n_points);
}

/* @track is MP_NONE for the total. Where points are many, a bar is the mean of several. */
static void put_chart(const Listing *listing, guint32 track)
{
    const MpHistoryReport *report = listing->report;
    const MpHistory *history = report->history;
    double means[CHART_COLUMNS] = { 0 }, low = INFINITY, high = -INFINITY;
    guint counts[CHART_COLUMNS] = { 0 }, width = column_of(history, history->n_points);
    g_autofree char *name =
        mp_shorten_name(track != MP_NONE ? mp_history_name(history, track, TRUE) : "total");
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < history->n_points; i++) {
        guint column = column_of(history, i);
        double cost = track != MP_NONE ? history->tracks->items[track].costs[i]
                                       : mp_history_total(history, i);

        means[column] += (cost - means[column]) / ++counts[column];
    }
    for (guint i = 0; i < width; i++) {
        low = MIN(low, means[i]);
        high = MAX(high, means[i]);
    }
    for (guint i = 0; i < width; i++)
        g_string_append(text, BARS[high > low ? lround((means[i] - low) / (high - low) * 7) : 0]);
    g_string_append_printf(text, "  %s", name);
    mp_append_cost(text, ", ", low * report->scale, report->unit);
    if (high > low)
        mp_append_cost(text, " to ", high * report->scale, report->unit);
    put_line(listing, MP_TONE_PLAIN, g_string_free(text, FALSE));
}

/* Under a chart. In Markdown the characters would not line up. */
static void put_marks(const Listing *listing, const MpShift *shift)
{
    const MpHistory *history = listing->report->history;
    guint start = column_of(history, shift->from + 1);
    g_autofree char *marks = g_strnfill(column_of(history, shift->to) + 1, '^');

    memset(marks, ' ', start);
    if (listing->document->style == MP_STYLE_TEXT)
        mp_document_line(listing->document, MP_TONE_FAINT, "%s", marks);
}

static void put_commits(const Listing *listing, const MpShift *shift)
{
    guint first = mp_shift_is_step(shift) ? shift->earliest : shift->from + 1;
    guint last = MAX(shift->to, shift->latest);

    if (first == last || mp_history_point(listing->report->history, shift->to)->subject == NULL)
        return;
    for (guint i = first; i <= last; i++) {
        const MpPoint *point = mp_history_point(listing->report->history, i);
        g_autofree char *subject = mp_shorten_name(point->subject != NULL ? point->subject : "");

        if (i == first + LISTED_COMMITS / 2 && last - first > LISTED_COMMITS) {
            mp_document_line(listing->document, MP_TONE_FAINT, "  ... %u more",
                             last - first + 1 - LISTED_COMMITS);
            i = last - LISTED_COMMITS / 2;
        } else {
            mp_document_line(listing->document, MP_TONE_FAINT, "  %s %s", point->name, subject);
        }
    }
}

static void put_finding(const Listing *listing, const MpFinding *finding)
{
    const MpHistoryReport *report = listing->report;
    g_autofree char *title = mp_finding_title(report, finding);
    g_autofree char *command = mp_finding_command(report, finding);
    guint count = mp_finding_count_causes(report, finding);
    gboolean charts_total = count == 0 || finding->kind == MP_FINDING_UNIFORM;

    mp_document_heading(listing->document, "%s", title);
    put_chart(listing, charts_total ? MP_NONE : mp_finding_cause(finding, 0)->track);
    put_marks(listing, &finding->shift);
    put_line(listing, MP_TONE_PLAIN, mp_finding_size(report, finding));
    put_line(listing, MP_TONE_PLAIN, mp_finding_remark(report, finding));
    for (guint i = 0; i < count; i++)
        put_line(listing,
                 i > 0                                      ? MP_TONE_PLAIN
                 : mp_finding_cause(finding, i)->change > 0 ? MP_TONE_BAD
                                                            : MP_TONE_GOOD,
                 mp_finding_describe_cause(report, finding, i));
    if (count < finding->causes->len)
        mp_document_line(listing->document, MP_TONE_PLAIN, "And %u more; --top shows them.",
                         finding->causes->len - count);
    put_commits(listing, &finding->shift);
    if (command != NULL && listing->document->style == MP_STYLE_TEXT)
        mp_document_line(listing->document, MP_TONE_FAINT, "To compare: %s", command);
}

static void write_listing(const MpHistoryReport *report, MpDocument *document)
{
    const Listing listing = { report, document };

    put_line(&listing, MP_TONE_STRONG, mp_history_headline(report));
    put_chart(&listing, MP_NONE);
    put_line(&listing, MP_TONE_FAINT, mp_history_basis(report));
    mp_document_warnings(document, report->history->timeline->warnings);
    for (guint i = 0; i < report->findings->len; i++)
        put_finding(&listing, report->findings->pdata[i]);
}

static void write_text(const MpHistoryReport *report, MpOutput *out)
{
    write_listing(report, &(MpDocument){ out, MP_STYLE_TEXT });
}

static void write_markdown(const MpHistoryReport *report, MpOutput *out)
{
    write_listing(report, &(MpDocument){ out, MP_STYLE_MARKDOWN });
}

static const MpTableColumn COLUMNS[] = {
    { .key = "kind" },      { .key = "from" },         { .key = "to" },
    { .key = "name" },      { .key = "commit" },       { .key = "subject" },
    { .key = "change" },    { .key = "change_min" },   { .key = "change_max" },
    { .key = "cause" },     { .key = "cause_change" }, { .key = "cause_base" },
    { .key = "cause_new" },
};

static void put_fraction(MpTable *table, const MpFinding *finding, double change)
{
    double fraction = mp_finding_fraction(finding, change);
    MpNumberText room;

    mp_cell_figure(table, isnan(fraction) ? mp_text(NULL) : mp_format_fixed(&room, fraction, 6));
}

static void put_row(MpTable *table, const MpHistoryReport *report, const MpFinding *finding,
                    const MpFindingCause *cause)
{
    const MpPoint *point = mp_history_point(report->history, finding->shift.to);
    double change = mp_shift_change(&finding->shift);
    double margin = mp_history_margin(report->history, &finding->shift);

    mp_cell_text(table, mp_finding_kind_name(finding->kind));
    mp_cell_count(table, finding->shift.from);
    mp_cell_count(table, finding->shift.to);
    mp_cell_text(table, point->name);
    mp_cell_text(table, point->commit);
    mp_cell_text(table, point->subject);
    put_fraction(table, finding, change);
    put_fraction(table, finding, change - margin);
    put_fraction(table, finding, change + margin);
    if (cause != NULL) {
        mp_cell_text(table, mp_history_name(report->history, cause->track, FALSE));
        mp_cell_cost(table, mp_history_stored_cost(report, cause->change));
        mp_cell_cost(table, mp_history_stored_cost(report, cause->shift.before));
        mp_cell_cost(table, mp_history_stored_cost(report, cause->shift.after));
    }
    mp_table_end_row(table);
}

/* A row for each cause, or one for a finding that has none. */
static void put_rows(MpTable *table, gpointer data)
{
    const MpHistoryReport *report = data;

    for (guint f = 0; f < report->findings->len; f++) {
        const MpFinding *finding = report->findings->pdata[f];

        if (finding->causes->len == 0)
            put_row(table, report, finding, NULL);
        for (guint i = 0; i < mp_finding_count_causes(report, finding); i++)
            put_row(table, report, finding, mp_finding_cause(finding, i));
    }
}

static void write_csv(const MpHistoryReport *report, MpOutput *out)
{
    mp_table_write(&(MpDocument){ out, MP_STYLE_CSV }, COLUMNS, G_N_ELEMENTS(COLUMNS), report->unit,
                   put_rows, (gpointer)report);
}

const MpWriter mp_history_text_writer = { "text", ".txt", .for_people = TRUE,
                                          .shows_warnings = TRUE, .write_history = write_text };
const MpWriter mp_history_markdown_writer = { "markdown", ".md .markdown", .shows_warnings = TRUE,
                                              .write_history = write_markdown };
const MpWriter mp_history_csv_writer = { "csv", ".csv", .write_history = write_csv };
