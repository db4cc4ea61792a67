#include "write/history/mp-history-writers.h"

#include "base/mp-sort.h"
#include "write/compare/mp-phrases.h"

#include <math.h>

enum {
    DEFAULT_CAUSES = 10,
    MAX_DIFF_RUNS = 3, /* on each side of the command that is suggested */
};

static double size_of(const MpFinding *finding)
{
    double size = fabs(mp_shift_change(&finding->shift));

    return finding->causes->len > 0 ? MAX(size, fabs(mp_finding_cause(finding, 0)->change)) : size;
}

static int compare_sizes(gconstpointer first, gconstpointer second)
{
    double a = size_of(*(MpFinding *const *)first), b = size_of(*(MpFinding *const *)second);

    return MP_COMPARE(b, a); /* the sort is stable */
}

static int compare_places(gconstpointer first, gconstpointer second)
{
    const MpFinding *a = *(MpFinding *const *)first, *b = *(MpFinding *const *)second;

    return MP_COMPARE(a, b);
}

MpHistoryReport mp_history_report_new(const MpHistory *history, gint64 top,
                                      const char *diff_options)
{
    MpUnit unit = mp_timeline_metric(history->timeline)->unit;
    GPtrArray *findings = g_ptr_array_new();

    for (guint i = 0; i < history->findings->len; i++)
        g_ptr_array_add(findings, &g_array_index(history->findings, MpFinding, i));
    if (top > 0 && top < findings->len) {
        g_ptr_array_sort(findings, compare_sizes);
        g_ptr_array_set_size(findings, (gint)top);
        g_ptr_array_sort(findings, compare_places);
    }
    return (MpHistoryReport){ history,
                              findings,
                              (guint)MIN(top, G_MAXINT),
                              unit,
                              (double)mp_power_of_ten(unit.decimals),
                              diff_options };
}

void mp_history_report_clear(MpHistoryReport *report)
{
    g_ptr_array_unref(report->findings);
}

MpCost mp_history_stored_cost(const MpHistoryReport *report, double cost)
{
    MpCost stored = cost * report->scale;

    return fabsl(stored) >= 1e6 ? roundl(stored) : roundl(stored * 100) / 100 + 0.0;
}

guint mp_finding_count_causes(const MpHistoryReport *report, const MpFinding *finding)
{
    return MIN(finding->causes->len, report->top > 0 ? report->top : DEFAULT_CAUSES);
}

double mp_finding_fraction(const MpFinding *finding, double change)
{
    return finding->shift.before > 0 ? round(change / finding->shift.before * 1e6) / 1e6 + 0.0
                                     : NAN;
}

char *mp_history_headline(const MpHistoryReport *report)
{
    static const char *const NOUNS[] = { "step", "creep", "uniform change" };
    const MpHistory *history = report->history;
    GString *text = g_string_new(NULL);
    guint counts[G_N_ELEMENTS(NOUNS)] = { 0 };
    guint left = history->findings->len;

    for (guint i = 0; i < history->findings->len; i++)
        counts[g_array_index(history->findings, MpFinding, i).kind]++;
    for (gsize kind = 0; kind < G_N_ELEMENTS(NOUNS); kind++) {
        left -= counts[kind];
        if (counts[kind] > 0)
            mp_append_count(text,
                            text->len == 0 ? ""
                            : left > 0     ? ", "
                                           : " and ",
                            counts[kind], NOUNS[kind]);
    }
    mp_append_count(text, text->len == 0 ? "No change in " : " in ", history->n_points, "point");
    g_string_append_printf(text, ", from %s to %s", mp_history_point(history, 0)->name,
                           mp_history_point(history, history->n_points - 1)->name);
    if (report->findings->len < history->findings->len)
        mp_append_integer(text, "; only the largest ", report->findings->len, " shown");
    return mp_end_sentence(text);
}

char *mp_history_basis(const MpHistoryReport *report)
{
    const MpHistory *history = report->history;
    const MpProfile *functions = history->timeline->functions;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "Figures are self costs in %s per %s",
                    mp_timeline_metric(history->timeline)->name,
                    functions->iterations > 0 ? "iteration" : "run");
    for (guint i = 0; i < functions->filters->len; i++)
        g_string_append_printf(text, "%s%s", i == 0 ? ", with " : " ",
                               (const char *)functions->filters->pdata[i]);
    mp_append_count(text, ". ", history->n_tested, "function");
    mp_append_cost(text, " had enough cost to show a change of ",
                   history->threshold * report->scale, report->unit);
    if (history->is_exact)
        return mp_end_sentence(g_string_append(text, ". The counts are exact"));
    mp_append_percent(text, ". The total varies by ", history->noise);
    g_string_append(text, " from point to point");
    if (history->slowness != NULL)
        g_string_append(text, "; the machine's part in that is divided out");
    else
        g_string_append(text, "; too few functions show the machine's part in that");
    return mp_end_sentence(text);
}

static gboolean skips_commits(const MpHistory *history, const MpShift *shift)
{
    const MpPoint *from = mp_history_point(history, shift->from);
    const MpPoint *to = mp_history_point(history, shift->to);

    return mp_shift_is_step(shift) && from->commit != NULL && to->parent != NULL &&
           strcmp(to->parent, from->commit) != 0 && strcmp(to->commit, from->commit) != 0;
}

char *mp_finding_title(const MpHistoryReport *report, const MpFinding *finding)
{
    static const char *const KINDS[] = { "Step", "Creep", "Uniform change" };
    const MpShift *shift = &finding->shift;
    const MpPoint *to = mp_history_point(report->history, shift->to);
    GString *text = g_string_new(KINDS[finding->kind]);

    if (finding->is_new_machine && finding->kind == MP_FINDING_UNIFORM)
        g_string_assign(text, "Change of machine");
    mp_append_growth(text, " of ", mp_shift_change(shift) * report->scale,
                     shift->before * report->scale, report->unit);
    if (!mp_shift_is_step(shift)) {
        g_string_append_printf(text, " over %u points, after %s and up to %s",
                               shift->to - shift->from,
                               mp_history_point(report->history, shift->from)->name, to->name);
        return g_string_free(text, FALSE);
    }
    g_string_append_printf(text, " at %s%s",
                           skips_commits(report->history, shift) ? "or before " : "", to->name);
    if (to->subject != NULL) {
        g_autofree char *subject = mp_shorten_name(to->subject);

        g_string_append_printf(text, ": %s", subject);
    }
    return g_string_free(text, FALSE);
}

static void append_move(GString *text, const char *before, const MpHistoryReport *report,
                        const MpShift *shift)
{
    MpCost costs[] = { shift->before * report->scale, shift->after * report->scale };

    mp_append_move(text, before, costs, report->unit);
}

char *mp_finding_size(const MpHistoryReport *report, const MpFinding *finding)
{
    const MpShift *shift = &finding->shift;
    double change = mp_shift_change(shift) * report->scale;
    double margin = mp_history_margin(report->history, shift) * report->scale;
    GString *text = g_string_new(NULL);

    append_move(text, "It took the total ", report, shift);
    if (margin > 0)
        mp_append_change_bounds(text, (MpInterval){ change - margin, change + margin },
                                shift->before * report->scale, report->unit);
    if (skips_commits(report->history, shift))
        g_string_append_printf(text, ". The other commits of %.10s..%.10s were not measured",
                               mp_history_point(report->history, shift->from)->commit,
                               mp_history_point(report->history, shift->to)->commit);
    if (shift->earliest < shift->latest)
        g_string_append_printf(text, ". It may have come at any point from %s to %s",
                               mp_history_point(report->history, shift->earliest)->name,
                               mp_history_point(report->history, shift->latest)->name);
    return mp_end_sentence(text);
}

char *mp_finding_describe_cause(const MpHistoryReport *report, const MpFinding *finding,
                                guint index)
{
    const MpFindingCause *cause = mp_finding_cause(finding, index);
    g_autofree char *name = mp_shorten_name(mp_history_name(report->history, cause->track, TRUE));
    GString *text = g_string_new(index == 0 ? "Cause: " : "Also: ");

    mp_append_change(g_string_append(text, name), ", ", cause->change * report->scale,
                     report->unit);
    if (cause->shift.before == 0 || cause->shift.after == 0)
        g_string_append(text, cause->shift.before == 0 ? ", new" : ", vanished");
    else
        append_move(text, ", ", report, &cause->shift);
    if (fabs(cause->change) < 0.99 * fabs(mp_shift_change(&cause->shift)))
        g_string_append(text, "; the rest of its cost only moved");
    return mp_end_sentence(text);
}

char *mp_finding_remark(const MpHistoryReport *report, const MpFinding *finding)
{
    if (finding->is_new_machine)
        return g_strdup_printf("The machine changed from %s to %s.",
                               mp_history_point(report->history, finding->shift.from)->machine,
                               mp_history_point(report->history, finding->shift.to)->machine);
    if (finding->kind == MP_FINDING_UNIFORM)
        return g_strdup(
            "The functions moved together, as with another machine, compiler or input.");
    return finding->causes->len == 0 ? g_strdup("It is spread over many small functions.") : NULL;
}

/* Saved runs have long names that differ little, so a shell's braces are used where they can be. */
static void append_words(GString *text, const GPtrArray *words)
{
    const char *first = words->pdata[0];
    gsize shared = words->len > 1 ? strlen(first) : 0;

    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];

        while (strncmp(first, word, shared) != 0)
            shared--;
        if (strpbrk(word, "',") != NULL)
            shared = 0;
    }
    while (shared > 0 && first[shared - 1] != '-' && first[shared - 1] != '/')
        shared--;
    if (shared > 0)
        g_string_append_printf(text, " %.*s", (int)shared, first);
    for (guint i = 0; i < words->len; i++)
        g_string_append_printf(text, "%c%s",
                               shared == 0 ? ' '
                               : i == 0    ? '{'
                                           : ',',
                               (const char *)words->pdata[i] + shared);
    g_string_append(text, shared > 0 ? "}" : "");
}

/* Appends the runs of the points from @start towards @end. Returns whether there were any. */
static gboolean append_runs(GString *text, const MpHistory *history, guint start, guint end)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    guint wanted = history->is_exact ? 1 : MAX_DIFF_RUNS;

    for (guint i = start; words->len < wanted; i = start < end ? i + 1 : i - 1) {
        const GPtrArray *paths = mp_history_point(history, i)->paths;

        for (guint run = 0; run < paths->len && words->len < wanted; run++)
            g_ptr_array_add(words, mp_shell_word(paths->pdata[run]));
        if (i == end)
            break;
    }
    if (words->len > 0)
        append_words(text, words);
    return words->len > 0;
}

char *mp_finding_command(const MpHistoryReport *report, const MpFinding *finding)
{
    const MpShift *shift = &finding->shift;
    const char *metric = report->history->timeline->load.metric;
    g_autoptr(GString) text = g_string_new("mprofc diff");

    if (metric != NULL)
        mp_append_option(text, "--metric", metric);
    g_string_append(text, report->diff_options);
    if (!append_runs(text, report->history, shift->from, MIN(shift->first, shift->from)) ||
        !append_runs(g_string_append(text, " --vs"), report->history, shift->to,
                     MAX(shift->last, shift->to)))
        return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}
