#include "model/mp-sum.h"

#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-identity.h"

typedef struct {
    MpProfile *sum;
    const MpProfile *part;
    MpMetric **matches;            /* for each metric of the sum, the part's */
    const MpFunctionId *functions; /* for each function of the part, the sum's */
} Summing;

static MpMetric *find_match(const MpProfile *profile, const MpMetric *metric)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *other = mp_profile_metric(profile, i);

        if (strcmp(other->name, metric->name) == 0 &&
            strcmp(other->unit.name, metric->unit.name) == 0)
            return other;
    }
    return NULL;
}

gboolean mp_profile_same_filters(const MpProfile *a, const MpProfile *b)
{
    if (a->filters->len != b->filters->len)
        return FALSE;
    for (guint i = 0; i < a->filters->len; i++) {
        if (strcmp(g_ptr_array_index(a->filters, i), g_ptr_array_index(b->filters, i)) != 0)
            return FALSE;
    }
    return TRUE;
}

/*
 * Flat counts that do not say what they count may be clock ticks in one input and words in
 * another. Those differ by orders of magnitude, which runs of one program do not.
 */
static gboolean may_count_the_same(const MpProfile *sum, const MpMetric *a, const MpProfile *part,
                                   const MpMetric *b)
{
    double ours = (double)a->total / (double)sum->runs;
    double theirs = (double)b->total / (double)part->runs;
    const MpMetric *larger = ours > theirs ? a : b;
    double factor = a->kind_is_guessed && b->kind_is_guessed ? 100 : 10;

    return a->evidence != MP_EVIDENCE_NONE || strcmp(a->unit.name, MP_COUNT) != 0 ||
           !larger->kind_is_guessed || MAX(ours, theirs) <= MAX(1000, factor * MIN(ours, theirs));
}

static gboolean check_compatible(const MpProfile *sum, const MpProfile *part, const char *name,
                                 GError **error)
{
    guint shared = 0;

    for (guint i = 0; i < sum->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(sum, i);
        const MpMetric *match = find_match(part, metric);

        if (match != NULL && match->evidence != metric->evidence) {
            return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                           "%s: cannot be summed with the inputs before it: its evidence for %s is "
                           "\"%s\", and theirs is \"%s\"",
                           name, metric->name, mp_evidence_name(match->evidence),
                           mp_evidence_name(metric->evidence));
        }
        if (match != NULL && !may_count_the_same(sum, metric, part, match)) {
            return mp_fail(
                error, MP_ERROR_INCOMPATIBLE,
                "%s: cannot be summed with the inputs before it: they do not all say what they "
                "count, and their totals are so far apart that one may be ticks and another words; "
                "if all count the same thing, say so with --unit, --exact or --period",
                name);
        }
        shared += match != NULL ? 1 : 0;
    }
    if (shared == 0) {
        const MpMetric *ours = mp_profile_metric(sum, sum->default_metric);
        const MpMetric *theirs = mp_profile_metric(part, part->default_metric);

        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: shares no metric with the inputs before it: it has %s (%s), and they "
                       "have %s (%s)",
                       name, theirs->name, theirs->unit.name, ours->name, ours->unit.name);
    }
    if (!mp_profile_same_filters(sum, part)) {
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: was saved with other filters than the inputs before it", name);
    }
    if ((sum->iterations > 0) != (part->iterations > 0)) {
        return mp_fail(error, MP_ERROR_INCOMPATIBLE,
                       "%s: cannot be summed with the inputs before it: only %s saved with "
                       "--iterations",
                       name, part->iterations > 0 ? "it was" : "they were");
    }
    return TRUE;
}

static void warn_of_dropped(MpProfile *sum, const MpMetric *metric)
{
    sum->facts |= MP_FACT_METRIC_DROPPED;
    mp_warn(sum->warnings, "metric-dropped", "the metric %s is left out: not every input has it",
            metric->name);
}

static void drop_unshared_metrics(MpProfile *sum, const MpProfile *part)
{
    const MpMetric *preferred = mp_profile_metric(sum, sum->default_metric);

    for (guint i = 0; i < part->metrics->len; i++) {
        if (find_match(sum, mp_profile_metric(part, i)) == NULL)
            warn_of_dropped(sum, mp_profile_metric(part, i));
    }
    if (find_match(part, preferred) == NULL)
        preferred = NULL;
    else if (!mp_metric_has(preferred, MP_COLUMN_SELF))
        preferred = find_match(sum, mp_profile_metric(part, part->default_metric));

    for (guint i = sum->metrics->len; i-- > 0;) {
        if (find_match(part, mp_profile_metric(sum, i)) == NULL) {
            warn_of_dropped(sum, mp_profile_metric(sum, i));
            g_ptr_array_remove_index(sum->metrics, i);
        }
    }
    if (!g_ptr_array_find(sum->metrics, preferred, &sum->default_metric))
        sum->default_metric = 0;
}

static gboolean add_to(gint64 *figure, gint64 more)
{
    return !__builtin_add_overflow(*figure, more, figure);
}

/* Runs that were sampled at different rates have a number of samples, but no one period. */
static gboolean sum_sampling(const Summing *summing, MpMetric *metric, const MpMetric *match)
{
    if (metric->period == match->period && metric->samples == 0 && match->samples == 0)
        return TRUE;

    gint64 ours = mp_profile_samples(summing->sum, metric);
    gint64 theirs = mp_profile_samples(summing->part, match);
    gboolean counted = mp_profile_find_metric(summing->sum, metric->samples_metric) != NULL;

    if (metric->period != match->period)
        metric->period = 0;
    metric->samples = counted ? 0 : MAX(ours, 0);
    return counted || add_to(&metric->samples, MAX(theirs, 0));
}

/* So that as much comes off the sum as would have come off its parts. */
static double mean_by_calls(const Summing *summing, double ours, double theirs)
{
    double calls = (double)summing->sum->all_calls + (double)summing->part->all_calls;

    return calls > 0 ? ours + (theirs - ours) * (double)summing->part->all_calls / calls : ours;
}

static void fill_in_squares(const MpProfile *profile, MpMetric *metric)
{
    if (metric->squares != NULL)
        return;

    double weight = mp_profile_mean_weight(profile, metric);
    for (MpNodeId node = 0; node < profile->stacks.count; node++)
        mp_metric_add_squares(metric, node,
                              weight * (double)ABS(mp_metric_get(metric, MP_COLUMN_NODE, node)));
}

static gboolean sum_description(const Summing *summing, MpMetric *metric, MpMetric *match)
{
    guint decimals = MAX(metric->unit.decimals, match->unit.decimals);

    if (!mp_metric_set_decimals(metric, decimals) || !mp_metric_set_decimals(match, decimals))
        return FALSE;
    if (metric->squares != NULL || match->squares != NULL || metric->period != match->period) {
        fill_in_squares(summing->sum, metric);
        fill_in_squares(summing->part, match);
    }
    if (!sum_sampling(summing, metric, match))
        return FALSE;

    metric->kind_is_guessed |= match->kind_is_guessed;

    /* The sum is as noisy as its noisiest part. */
    if (match->kind == MP_KIND_SAMPLED || metric->kind == MP_KIND_EXACT)
        metric->kind = match->kind;
    metric->overhead = mean_by_calls(summing, metric->overhead, match->overhead);
    metric->caller_overhead =
        mean_by_calls(summing, metric->caller_overhead, match->caller_overhead);
    if (g_strcmp0(metric->description, match->description) != 0) {
        if (metric->description != NULL && match->description != NULL)
            mp_warn(summing->sum->warnings, "metrics-differ",
                    "%s is a sum of unlike things: %s in one input, and %s in another",
                    metric->name, metric->description, match->description);
        metric->description = NULL;
    }
    return add_to(&metric->filtered_out, match->filtered_out) &&
           add_to(&metric->overhead_removed, match->overhead_removed) &&
           add_to(&metric->unattributed, match->unattributed) &&
           add_to(&metric->total, match->total) && metric->total != G_MININT64;
}

static gboolean add_costs(const Summing *summing, MpColumnId column, gsize to, gsize from)
{
    for (guint i = 0; i < summing->sum->metrics->len; i++) {
        if (!mp_metric_add(mp_profile_metric(summing->sum, i), column, to,
                           mp_metric_get(summing->matches[i], column, from)))
            return FALSE;
    }
    return TRUE;
}

gboolean mp_profile_add_tallies(MpProfile *into, MpFunctionId to, const MpFunction *from)
{
    const MpDetails *details = from->details;

    if (from->entries != MP_UNKNOWN && !mp_profile_add_entries(into, to, from->entries))
        return FALSE;
    if (details == NULL)
        return TRUE;
    if (details->work != MP_UNKNOWN &&
        !mp_profile_add_work(into, to, details->work, mp_text(details->work_unit)))
        return FALSE;
    if (details->latency->len == 0)
        return TRUE;

    GArray *latency = mp_function_details(&into->functions[to])->latency;
    gboolean joined = latency->len > 0;
    for (guint i = 0; i < details->latency->len; i++) {
        if (!mp_histogram_add(latency, g_array_index(details->latency, MpBucket, i)))
            return FALSE;
    }
    if (joined)
        mp_histogram_forget_last_calls(latency);
    return TRUE;
}

static gboolean sum_functions(const Summing *summing)
{
    MpProfile *sum = summing->sum;

    for (MpFunctionId from = 0; from < summing->part->n_functions; from++) {
        const MpFunction *function = &summing->part->functions[from];
        MpFunctionId id = summing->functions[from];

        sum->functions[id].inlined |= function->inlined;
        if (sum->functions[id].category == NULL)
            sum->functions[id].category = mp_profile_string(sum, mp_text(function->category));
        for (guint i = 0; function->details != NULL && i < function->details->aliases->len; i++)
            mp_profile_add_alias(sum, id, mp_text(function->details->aliases->pdata[i]));
        if (!mp_profile_add_tallies(sum, id, function) ||
            !add_costs(summing, MP_COLUMN_SELF, id, from) ||
            !add_costs(summing, MP_COLUMN_INCLUSIVE, id, from) ||
            !add_costs(summing, MP_COLUMN_CORRECTION, id, from))
            return FALSE;
    }
    return TRUE;
}

/*
 * Returns: (transfer full): by function, whether it has cost but no measured inclusive cost. One
 * that only waited for its callees, as main does through most dumps, has cost on its arcs alone.
 */
static guint8 *find_unmeasured(const MpProfile *profile, const MpMetric *metric)
{
    guint8 *unmeasured = MP_NEW_ARRAY(guint8, profile->n_functions);

    for (guint32 i = 0; i < profile->arcs.count; i++)
        unmeasured[profile->arcs.items[i].caller] |= mp_metric_get(metric, MP_COLUMN_ARC, i) != 0;
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        unmeasured[id] = (unmeasured[id] || mp_metric_get(metric, MP_COLUMN_SELF, id) != 0) &&
                         mp_metric_get(metric, MP_COLUMN_INCLUSIVE, id) == 0;
    return unmeasured;
}

/* A sum has a measured inclusive cost only if every part that ran the function has one. */
static void forget_partly_measured(const Summing *summing, MpMetric *metric, MpMetric *match)
{
    if (!mp_metric_has(metric, MP_COLUMN_INCLUSIVE) && !mp_metric_has(match, MP_COLUMN_INCLUSIVE))
        return;

    g_autofree guint8 *in_sum = find_unmeasured(summing->sum, metric);
    g_autofree guint8 *in_part = find_unmeasured(summing->part, match);
    for (MpFunctionId from = 0; from < summing->part->n_functions; from++) {
        MpFunctionId id = summing->functions[from];

        if (in_sum[id] || in_part[from]) {
            mp_column_erase(&metric->columns[MP_COLUMN_INCLUSIVE], id);
            mp_column_erase(&match->columns[MP_COLUMN_INCLUSIVE], from);
        }
    }
}

static gboolean sum_arcs(const Summing *summing)
{
    for (guint32 i = 0; i < summing->part->arcs.count; i++) {
        MpArc arc = summing->part->arcs.items[i];
        guint32 to;

        arc.caller = summing->functions[arc.caller];
        arc.callee = summing->functions[arc.callee];
        if (!mp_profile_add_arc(summing->sum, arc, &to) ||
            !add_costs(summing, MP_COLUMN_ARC, to, i))
            return FALSE;
    }
    return TRUE;
}

static gboolean sum_stacks(const Summing *summing)
{
    const MpStacks *stacks = &summing->part->stacks;
    g_autofree MpNodeId *nodes = MP_NEW_ARRAY(MpNodeId, stacks->count);

    for (MpNodeId i = 0; i < stacks->count; i++) {
        MpNode node = stacks->nodes[i];

        nodes[i] = mp_node_is_root(node)
                       ? mp_profile_copy_root(summing->sum, mp_stacks_labels(stacks, i))
                       : mp_stacks_child(&summing->sum->stacks, nodes[node.parent],
                                         summing->functions[node.item]);
        if (!add_costs(summing, MP_COLUMN_NODE, nodes[i], i) ||
            !mp_profile_add_node_calls(summing->sum, nodes[i], mp_column_get(&stacks->calls, i)))
            return FALSE;
    }
    for (guint m = 0; m < summing->sum->metrics->len; m++) {
        const MpMetric *match = summing->matches[m];

        for (MpNodeId i = 0; i < MIN(stacks->count, match->n_squares); i++)
            mp_metric_add_squares(mp_profile_metric(summing->sum, m), nodes[i], match->squares[i]);
    }
    mp_profile_copy_label_units(summing->sum, summing->part);
    return TRUE;
}

static gboolean sum_lines(const Summing *summing)
{
    for (guint i = 0; i < summing->part->lines->len; i++) {
        MpLine line = g_array_index(summing->part->lines, MpLine, i);
        const char *file = mp_profile_string(summing->sum, mp_pooled_text(line.file));
        guint32 to =
            mp_profile_line(summing->sum, summing->functions[line.function], file, line.number);

        if (!add_costs(summing, MP_COLUMN_LINE, to, i) ||
            !add_costs(summing, MP_COLUMN_LINE_CALLED, to, i))
            return FALSE;
    }
    return TRUE;
}

static gboolean sum_all(const Summing *summing)
{
    MpProfile *sum = summing->sum;

    for (guint i = 0; i < sum->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(sum, i);

        summing->matches[i] = find_match(summing->part, metric);
        if (!sum_description(summing, metric, summing->matches[i]))
            return FALSE;
        forget_partly_measured(summing, metric, summing->matches[i]);
    }
    return add_to(&sum->runs, summing->part->runs) &&
           add_to(&sum->iterations, summing->part->iterations) && sum_functions(summing) &&
           sum_arcs(summing) && sum_stacks(summing) && sum_lines(summing);
}

static void keep_if_same(const char **ours, const char *theirs)
{
    if (g_strcmp0(*ours, theirs) != 0)
        *ours = NULL;
}

static void sum_origin(MpOrigin *ours, const MpOrigin *theirs)
{
    if (ours->clock != theirs->clock)
        ours->clock = MP_CLOCK_NONE;
    ours->start = MIN(ours->start, theirs->start);
    ours->end = MAX(ours->end, theirs->end);
    keep_if_same(&ours->run_id, theirs->run_id);
    keep_if_same(&ours->command, theirs->command);
    keep_if_same(&ours->commit, theirs->commit);
    keep_if_same(&ours->machine, theirs->machine);
    keep_if_same(&ours->profiler, theirs->profiler);
}

MpFunctionId *mp_profile_sum_mapped(MpProfile *sum, MpProfile *part, const char *part_name,
                                    GError **error)
{
    if (!check_compatible(sum, part, part_name, error))
        return NULL;

    drop_unshared_metrics(sum, part);
    mp_warnings_extend(sum->warnings, part->warnings);
    keep_if_same(&sum->source, part->source);
    sum_origin(&sum->origin, &part->origin);
    sum->facts |= part->facts;
    sum->mangling = MIN(sum->mangling, part->mangling);
    sum->counts_calls = sum->counts_calls && part->counts_calls;

    g_autofree MpMetric **matches = MP_NEW_ARRAY(MpMetric *, sum->metrics->len);
    g_autofree MpFunctionId *functions = mp_identify_functions(sum, part);
    if (sum_all(&(Summing){ sum, part, matches, functions }))
        return g_steal_pointer(&functions);
    mp_fail(error, MP_ERROR_TOO_LARGE,
            "%s: with the inputs before it, its figures add up past 2^63-1", part_name);
    return NULL;
}

gboolean mp_profile_sum(MpProfile *sum, MpProfile *part, const char *part_name, GError **error)
{
    g_autofree MpFunctionId *functions = mp_profile_sum_mapped(sum, part, part_name, error);

    return functions != NULL;
}
