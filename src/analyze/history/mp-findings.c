/*
 * The clearest shift starts a finding, and takes in the others that may be at the same points. Cost
 * that only moved is then taken out, as in a comparison: a new function's is set against what
 * others lost, and a vanished function's against what others gained.
 */
#include "analyze/history/mp-findings.h"

#include "base/mp-sort.h"

#include <math.h>

enum {
    MACHINE_POINTS = 3, /* on each side of a change of machine */
};

/* What is left of a cause after cost that moved must be this many standard errors. */
static const double MIN_NET_ERRORS = 3;

/* In a uniform change, functions with this part of the total grow alike, to within a part of it. */
static const double UNIFORM_SHARE = 0.9;
static const double UNIFORM_TOLERANCE = 0.2;

typedef struct {
    MpHistory *history;
    MpTrend *const *trends;
    double *fitted; /* by point: the total at equal speed, less its noise */
} Gathering;

gboolean mp_trend_matters(const MpTrend *trend, double threshold)
{
    for (guint i = 0; trend != NULL && i < trend->shifts->len; i++) {
        if (fabs(mp_shift_change(mp_trend_shift(trend, i))) >= threshold)
            return TRUE;
    }
    return FALSE;
}

static int compare_sizes(gconstpointer first, gconstpointer second)
{
    double a = fabs(((const MpFindingCause *)first)->change);
    double b = fabs(((const MpFindingCause *)second)->change);

    return MP_COMPARE(b, a); /* the sort is stable */
}

/* The step whose place is surest comes first. */
static int compare_clarity(gconstpointer first, gconstpointer second)
{
    const MpShift *a = &((const MpFindingCause *)first)->shift;
    const MpShift *b = &((const MpFindingCause *)second)->shift;
    int order = (int)(a->latest - a->earliest) - (int)(b->latest - b->earliest);

    return order != 0 ? order : compare_sizes(first, second);
}

/* Returns: (transfer full): an MpFindingCause for each shift. Also sums the fitted total. */
static GArray *list_shifts(const Gathering *gathering)
{
    const MpHistory *history = gathering->history;
    GArray *shifts = g_array_new(FALSE, FALSE, sizeof(MpFindingCause));
    g_autofree double *levels = g_new(double, history->n_points);

    for (guint32 track = 0; track <= history->tracks->count; track++) {
        const MpTrend *trend = gathering->trends[track];

        if (track < history->tracks->count && !mp_trend_matters(trend, history->threshold))
            continue;
        for (guint i = 0; i < trend->shifts->len; i++) {
            const MpShift *shift = mp_trend_shift(trend, i);

            g_array_append_val(shifts, ((MpFindingCause){ track, *shift, mp_shift_change(shift) }));
        }
        mp_trend_fit(trend, levels);
        for (guint i = 0; i < history->n_points; i++)
            gathering->fitted[i] += levels[i];
    }
    g_array_sort(shifts, compare_clarity);
    return shifts;
}

static gboolean has_cause(const MpFinding *finding, guint32 track)
{
    for (guint i = 0; i < finding->causes->len; i++) {
        if (mp_finding_cause(finding, i)->track == track)
            return TRUE;
    }
    return FALSE;
}

static gboolean belongs_to(const MpFinding *finding, const MpShift *shift)
{
    const MpShift *lead = &finding->shift;
    double overlap = (double)MIN(lead->to, shift->to) - MAX(lead->from, shift->from);

    if (mp_shift_is_step(lead) || mp_shift_is_step(shift))
        return mp_shift_is_step(lead) && mp_shift_is_step(shift) && shift->earliest <= lead->to &&
               lead->to <= shift->latest;
    return mp_shift_change(lead) * mp_shift_change(shift) > 0 &&
           overlap >= 0.7 * MAX(lead->to - lead->from, shift->to - shift->from);
}

static MpFinding *add_finding(GArray *findings, MpFindingKind kind, const MpShift *shift)
{
    g_array_append_val(
        findings, ((MpFinding){ kind, *shift, g_array_new(FALSE, FALSE, sizeof(MpFindingCause)) }));
    return &g_array_index(findings, MpFinding, findings->len - 1);
}

static void place_cause(GArray *findings, const MpFindingCause *cause)
{
    for (guint i = 0; i < findings->len; i++) {
        MpFinding *finding = &g_array_index(findings, MpFinding, i);

        if (belongs_to(finding, &cause->shift) && !has_cause(finding, cause->track)) {
            g_array_append_val(finding->causes, *cause);
            return;
        }
    }

    MpFindingKind kind = mp_shift_is_step(&cause->shift) ? MP_FINDING_STEP : MP_FINDING_CREEP;
    g_array_append_val(add_finding(findings, kind, &cause->shift)->causes, *cause);
}

typedef enum {
    APPEARED = 1 << 0,
    VANISHED = 1 << 1,
    ROSE = 1 << 2,
    FELL = 1 << 3,
} Role;

static Role role_of(const MpFindingCause *cause)
{
    return cause->shift.before == 0  ? APPEARED
           : cause->shift.after == 0 ? VANISHED
           : cause->change > 0       ? ROSE
                                     : FELL;
}

/* A large caller may have lost the cost of a new function with no step that shows by itself. */
static void add_callers(const Gathering *gathering, MpFinding *finding)
{
    const MpTracks *tracks = gathering->history->tracks;

    for (guint i = 0, count = finding->causes->len; i < count; i++) {
        MpFindingCause cause = *mp_finding_cause(finding, i);
        guint32 caller = cause.track < tracks->count ? tracks->items[cause.track].caller : MP_NONE;

        if ((role_of(&cause) & (APPEARED | VANISHED)) == 0 || caller == MP_NONE ||
            gathering->trends[caller] == NULL || has_cause(finding, caller) ||
            gathering->trends[caller]->is_noiseless || gathering->trends[caller]->shifts->len > 0)
            continue;
        mp_trend_measure(gathering->trends[caller], &cause.shift);
        if (mp_shift_change(&cause.shift) * cause.change < 0)
            g_array_append_val(
                finding->causes,
                ((MpFindingCause){ caller, cause.shift, mp_shift_change(&cause.shift) }));
    }
}

/* Sets the causes in the roles @one against those in the roles @other. */
static void cancel(MpFinding *finding, Role one, Role other)
{
    double sums[2] = { 0 }, variance = 0;

    for (guint i = 0; i < finding->causes->len; i++) {
        const MpFindingCause *cause = mp_finding_cause(finding, i);

        if (role_of(cause) & (one | other)) {
            sums[(role_of(cause) & other) != 0] += fabs(cause->change);
            variance += cause->shift.variance;
        }
    }

    double moved = MIN(sums[0], sums[1]);
    gboolean is_all = fabs(sums[0] - sums[1]) <= MIN_NET_ERRORS * sqrt(variance);
    for (guint i = 0; i < finding->causes->len && moved > 0; i++) {
        MpFindingCause *cause = mp_finding_cause(finding, i);

        if (role_of(cause) & (one | other))
            cause->change *= is_all ? 0 : 1 - moved / sums[(role_of(cause) & other) != 0];
    }
}

static gboolean moved_together(const MpFinding *finding)
{
    double growth = mp_shift_change(&finding->shift) / finding->shift.before;
    double alike = 0;
    guint count = 0;

    for (guint i = 0; i < finding->causes->len; i++) {
        const MpShift *shift = &mp_finding_cause(finding, i)->shift;

        if (fabs(mp_shift_change(shift) - growth * shift->before) <=
            UNIFORM_TOLERANCE * fabs(growth) * shift->before + sqrt(shift->variance)) {
            alike += shift->before;
            count++;
        }
    }
    return count >= 2 && count >= UNIFORM_SHARE * finding->causes->len - 1 &&
           alike >= UNIFORM_SHARE * finding->shift.before;
}

/* Works out the size and the causes. Returns whether the finding is worth reporting. */
static gboolean complete(const Gathering *gathering, MpFinding *finding)
{
    const MpHistory *history = gathering->history;
    MpShift *whole = &finding->shift;
    double net = 0;

    if (finding->kind == MP_FINDING_STEP)
        add_callers(gathering, finding);
    whole->after = whole->before = gathering->fitted[whole->from];
    whole->variance = 0;
    for (guint i = 0; i < finding->causes->len; i++) {
        whole->after += mp_finding_cause(finding, i)->change;
        whole->variance += mp_finding_cause(finding, i)->shift.variance;
    }
    if (history->slowness == NULL && moved_together(finding)) {
        finding->kind = MP_FINDING_UNIFORM;
        g_array_set_size(finding->causes, 0);
        return fabs(mp_shift_change(whole)) >= history->threshold;
    }
    cancel(finding, APPEARED, VANISHED | FELL);
    cancel(finding, VANISHED, ROSE);
    g_array_sort(finding->causes, compare_sizes);
    for (guint i = finding->causes->len; i-- > 0;) {
        const MpFindingCause *cause = mp_finding_cause(finding, i);

        net += cause->change;
        if (cause->track == history->tracks->count || cause->change == 0 ||
            fabs(cause->change) < history->threshold)
            g_array_remove_index(finding->causes, i);
    }
    return finding->causes->len > 0 || (net != 0 && fabs(net) >= history->threshold);
}

/* A CI service gives each job a new host name. The processor, in brackets, is what matters. */
static const char *kind_of_machine(const MpHistory *history, guint point)
{
    const char *machine = mp_history_point(history, point)->machine;

    return machine != NULL && strchr(machine, '(') != NULL ? strchr(machine, '(') : machine;
}

/* It must be one machine before @point and another after: a fleet takes turns all the time. */
static gboolean has_new_machine(const MpHistory *history, guint point)
{
    const char *before = kind_of_machine(history, point - 1);
    const char *after = kind_of_machine(history, point);
    guint end = MIN(point + MACHINE_POINTS, history->n_points);

    for (guint i = point - MIN(point, MACHINE_POINTS); i < end; i++) {
        if (g_strcmp0(kind_of_machine(history, i), i < point ? before : after) != 0)
            return FALSE;
    }
    return before != NULL && after != NULL && strcmp(before, after) != 0;
}

/* Another processor has other strengths, so it makes steps in single functions too. */
static void blame_machine(const MpHistory *history, MpFinding *finding)
{
    MpShift *shift = &finding->shift;

    for (guint to = shift->earliest; mp_shift_is_step(shift) && to <= shift->latest; to++) {
        if (!has_new_machine(history, to))
            continue;
        finding->is_new_machine = TRUE;
        shift->earliest = shift->latest = shift->to = to;
        shift->from = to - 1;
        if (!mp_timeline_is_exact(history->timeline))
            finding->kind = MP_FINDING_UNIFORM;
    }
}

static int compare_findings(gconstpointer first, gconstpointer second)
{
    const MpShift *a = &((const MpFinding *)first)->shift;
    const MpShift *b = &((const MpFinding *)second)->shift;

    return a->from != b->from ? (int)a->from - (int)b->from : (int)a->to - (int)b->to;
}

static void scale_shift(MpShift *shift, double factor)
{
    shift->before *= factor;
    shift->after *= factor;
    shift->variance *= factor * factor;
}

/* Costs were found at the mean speed of all points, and are reported at that of their own. */
static void restore_speed(MpFinding *finding, const GArray *uniform)
{
    double factor = uniform->len > 0 ? g_array_index(uniform, MpShift, 0).before : 1;

    for (guint i = 0; i < uniform->len; i++) {
        if (g_array_index(uniform, MpShift, i).to <= finding->shift.from)
            factor = g_array_index(uniform, MpShift, i).after;
    }
    scale_shift(&finding->shift, factor);
    for (guint i = 0; i < finding->causes->len; i++) {
        scale_shift(&mp_finding_cause(finding, i)->shift, factor);
        mp_finding_cause(finding, i)->change *= factor;
    }
}

/* Makes one finding of all that came with a change of machine. They are in order. */
static void join_uniform(GArray *findings)
{
    for (guint i = findings->len; i-- > 1;) {
        MpFinding *later = &g_array_index(findings, MpFinding, i), *earlier = later - 1;

        if (earlier->kind != MP_FINDING_UNIFORM || later->kind != MP_FINDING_UNIFORM ||
            compare_findings(earlier, later) != 0 || later->shift.before <= 0)
            continue;
        earlier->shift.after *= later->shift.after / later->shift.before;
        earlier->shift.variance += later->shift.variance;
        g_array_remove_index(findings, i);
    }
}

void mp_findings_gather(MpHistory *history, MpTrend *const *trends, const GArray *uniform)
{
    g_autofree double *fitted = g_new0(double, history->n_points);
    const Gathering gathering = { history, trends, fitted };
    g_autoptr(GArray) shifts = list_shifts(&gathering);
    GArray *findings = history->findings;

    for (guint i = 0; i < shifts->len; i++)
        place_cause(findings, &g_array_index(shifts, MpFindingCause, i));
    for (guint i = findings->len; i-- > 0;) {
        if (complete(&gathering, &g_array_index(findings, MpFinding, i)))
            restore_speed(&g_array_index(findings, MpFinding, i), uniform);
        else
            g_array_remove_index(findings, i);
    }
    for (guint i = 0; i < uniform->len; i++) {
        const MpShift *shift = &g_array_index(uniform, MpShift, i);

        scale_shift(&add_finding(findings, MP_FINDING_UNIFORM, shift)->shift, fitted[shift->from]);
    }
    for (guint i = 0; i < findings->len; i++)
        blame_machine(history, &g_array_index(findings, MpFinding, i));
    g_array_sort(findings, compare_findings);
    join_uniform(findings);
}
