/* Seeded histories of an imaginary program, analysed in process. For tests and the benchmark. */
#pragma once
#include "analyze/history/mp-history.h"
#include "unit/simulated-runs.h"

/* Growths are fractions. Zeros are the defaults. */
typedef struct {
    Scenario program;   /* its noise, and its growths, which come as one step at a random point */
    guint points;       /* 60 */
    double creep;       /* of f0, at each of CREEP_POINTS points from a random one on */
    double own_hiccups; /* the probability that f0 alone costs 1.3 to 2 times as much in a run */
} Plot;

enum {
    CREEP_POINTS = 30,
    PLOT_MARGIN = 3, /* unchanged points at each end */
};

/* Counts of trials. */
typedef struct {
    guint quiet;   /* with no finding */
    guint found;   /* with the right kind and cause; a step in f0 is within one point */
    guint alone;   /* and with no other finding or cause */
    guint covered; /* and with the true size within its bounds */
} Tally;

static inline MpHistory *simulate_history(const Plot *plot, guint start, GRand *random)
{
    MpTimeline *timeline = mp_timeline_new(&(MpLoadOptions){ 0 });
    g_autoptr(GError) error = NULL;

    for (guint i = 0; i < plot->points; i++) {
        Scenario now = plot->program;
        MpPoint *point = mp_point_new("point");

        if (i < start)
            now.growth = now.f0_growth = now.most_growth = 0;
        else
            now.f0_growth =
                (1 + now.f0_growth) * pow(1 + plot->creep, MIN(i - start + 1, CREEP_POINTS)) - 1;
        if (g_rand_double(random) < plot->own_hiccups)
            now.f0_growth = (1 + now.f0_growth) * g_rand_double_range(random, 1.3, 2) - 1;

        g_autoptr(MpProfile) run = simulate_run(&now, MP_NEW, 1, random, NULL);
        g_ptr_array_add(timeline->points, point);
        if (!mp_profile_seal(run, &error) || !mp_timeline_add(timeline, point, run, "run", &error))
            g_error("%s", error->message);
    }
    return mp_history_new(timeline, &(MpHistoryOptions){ MP_DEFAULT_HISTORY_THRESHOLD }, NULL);
}

static inline gboolean is_planted(const Plot *plot, guint start, const MpHistory *history,
                                  const MpFinding *finding)
{
    guint distance = (guint)ABS((int)finding->shift.to - (int)start);

    if (plot->program.growth != 0)
        return finding->kind == MP_FINDING_UNIFORM && distance <= 1;
    if (finding->causes->len == 0 ||
        strcmp(mp_history_name(history, mp_finding_cause(finding, 0)->track, FALSE), "f0") != 0)
        return FALSE;
    return plot->creep != 0 ? finding->kind == MP_FINDING_CREEP
                            : finding->kind == MP_FINDING_STEP && distance <= 1;
}

static inline void judge_history(const Plot *plot, guint start, const MpHistory *history,
                                 Tally *tally)
{
    const Scenario *program = &plot->program;
    double size = program->growth +
                  program->share * (program->f0_growth + pow(1 + plot->creep, CREEP_POINTS) - 1);

    tally->quiet += history->findings->len == 0;
    for (guint i = 0; i < history->findings->len; i++) {
        const MpFinding *finding = &g_array_index(history->findings, MpFinding, i);
        const MpShift *shift = &finding->shift;

        if (is_planted(plot, start, history, finding)) {
            tally->found++;
            tally->alone += history->findings->len == 1 && finding->causes->len <= 1;
            tally->covered += fabs(mp_shift_change(shift) - size * shift->before) <=
                              mp_history_margin(history, shift);
            return;
        }
    }
}

static inline Tally simulate_histories(Plot plot, guint trials)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20261231);
    Tally tally = { 0 };

    plot.points = plot.points > 0 ? plot.points : 60;
    plot.program.functions = plot.program.functions > 0 ? plot.program.functions : 200;
    plot.program.samples = plot.program.samples > 0 ? plot.program.samples : 20000;
    plot.program.share = plot.program.share > 0 ? plot.program.share : 0.1;
    for (guint trial = 0; trial < trials; trial++) {
        guint end = plot.points - PLOT_MARGIN - (plot.creep != 0 ? CREEP_POINTS : 0);
        guint start = (guint)g_rand_int_range(random, PLOT_MARGIN, (gint32)end + 1);
        g_autoptr(MpHistory) history = simulate_history(&plot, start, random);

        judge_history(&plot, start, history, &tally);
    }
    return tally;
}
