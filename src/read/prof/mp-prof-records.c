#include "read/prof/mp-prof-records.h"

#include "model/mp-prof-format.h"

#define MAX_OVERHEAD 1e18
#define MAX_SQUARES 1e38 /* a little over the square of the largest cost */

static void read_source(MpProfParser *parser)
{
    parser->profile->source = mp_prof_take_string(parser);
}

static void read_mangling(MpProfParser *parser)
{
    MpText field = mp_prof_take_field(parser);
    MpMangling mangling = MP_MANGLING_NATIVE;

    /* Symbols in a later release's mangling can still be shown as they are. */
    while (mangling != MP_MANGLING_NONE && !mp_text_is(field, mp_mangling_name(mangling)))
        mangling++;
    parser->profile->mangling = mangling;
}

static void read_runs(MpProfParser *parser)
{
    MpText field = mp_prof_take_field(parser);
    gint64 runs = mp_prof_to_count(parser, field);

    mp_prof_expect(parser, runs > 0, "at least one run", field);
    parser->profile->runs = MAX(runs, 1);
}

static void read_iterations(MpProfParser *parser)
{
    parser->profile->iterations = mp_prof_take_count(parser);
}

static void read_counts_calls(MpProfParser *parser)
{
    parser->profile->counts_calls = TRUE;
}

static void read_filter(MpProfParser *parser)
{
    const char *filter = mp_prof_take_name(parser);

    if (parser->fault == NULL) {
        MpText text = mp_text(filter);

        parser->profile->filter_kinds |= mp_filter_parse(mp_text_take_word(&text));
        g_ptr_array_add(parser->profile->filters, (gpointer)filter);
    }
}

static void read_fact(MpProfParser *parser)
{
    parser->profile->facts |= mp_fact_parse(mp_prof_take_field(parser));
}

static void read_recorded(MpProfParser *parser)
{
    MpOrigin *origin = &parser->profile->origin;
    MpText clock = mp_prof_take_field(parser);

    origin->start = mp_prof_take_count(parser);
    origin->end = mp_prof_take_count(parser);
    for (MpClock known = MP_CLOCK_WALL; known <= MP_CLOCK_BOOT; known++) {
        if (parser->fault == NULL && mp_text_is(clock, mp_clock_name(known)))
            origin->clock = known;
    }
}

static void read_run_id(MpProfParser *parser)
{
    parser->profile->origin.run_id = mp_prof_take_string(parser);
}

static void read_command(MpProfParser *parser)
{
    parser->profile->origin.command = mp_prof_take_string(parser);
}

static void read_commit(MpProfParser *parser)
{
    parser->profile->origin.commit = mp_prof_take_string(parser);
}

static void read_machine(MpProfParser *parser)
{
    parser->profile->origin.machine = mp_prof_take_string(parser);
}

static void read_profiler(MpProfParser *parser)
{
    parser->profile->origin.profiler = mp_prof_take_string(parser);
}

static void read_label_unit(MpProfParser *parser)
{
    const char *key = mp_prof_take_name(parser);
    MpText unit = mp_prof_take_text(parser);

    if (parser->fault == NULL)
        mp_profile_set_label_unit(parser->profile, mp_text(key), unit);
}

/* A file from release 1.0 has no "fact" records, and states these facts in its warnings alone. */
static MpFacts fact_of_warning(const char *code)
{
    if (strcmp(code, "all-replayed") == 0)
        return MP_FACT_REPLAYED;
    return mp_fact_parse(mp_text(code)) & (MP_FACT_DAMAGED | MP_FACT_METRIC_DROPPED);
}

static void read_warning(MpProfParser *parser)
{
    const char *code = mp_prof_take_name(parser);
    const char *message = mp_prof_take_name(parser);

    if (parser->fault == NULL) {
        mp_warn(parser->profile->warnings, code, "%s", message);
        parser->profile->facts |= fact_of_warning(code);
    }
}

static void take_metric_key(MpProfParser *parser, MpMetric *metric, gboolean *out_default)
{
    MpText value = mp_prof_take_field(parser);
    MpText key = mp_text_take_field(&value, '=');

    if (mp_text_is(key, "default")) {
        *out_default = mp_prof_to_count(parser, value) != 0;
    } else if (mp_text_is(key, "description")) {
        metric->description = mp_profile_string(parser->profile, mp_prof_to_text(parser, value));
    } else if (mp_text_is(key, "kind-is-guessed")) {
        metric->kind_is_guessed = mp_prof_to_count(parser, value) != 0;
    } else if (mp_text_is(key, "decimals")) {
        mp_prof_expect(parser, mp_prof_to_count(parser, value) <= MP_PROF_MAX_DECIMALS,
                       "0 to 9 decimals", value);
        metric->unit.decimals = (guint)mp_prof_to_count(parser, value);
    } else if (mp_text_is(key, "period")) {
        metric->period = mp_prof_to_count(parser, value);
    } else if (mp_text_is(key, "samples-metric")) {
        metric->samples_metric = mp_profile_string(parser->profile, mp_prof_to_text(parser, value));
    } else if (mp_text_is(key, "samples")) {
        metric->samples = mp_prof_to_count(parser, value);
    } else if (mp_text_is(key, "overhead")) {
        metric->overhead = mp_prof_to_real(parser, value, MAX_OVERHEAD);
    } else if (mp_text_is(key, "caller-overhead")) {
        metric->caller_overhead = mp_prof_to_real(parser, value, MAX_OVERHEAD);
    } else if (mp_text_is(key, "overhead-removed")) {
        metric->overhead_removed = mp_prof_to_cost(parser, value);
    } else if (mp_text_is(key, "unattributed")) {
        metric->unattributed = mp_prof_to_cost(parser, value);
    } else if (mp_text_is(key, "filtered-out")) {
        metric->filtered_out = mp_prof_to_cost(parser, value);
    }
}

static void read_metric(MpProfParser *parser)
{
    MpProfile *profile = parser->profile;
    MpMetric metric = { .name = mp_prof_take_name(parser) };
    gboolean is_default = FALSE;

    metric.unit.name = mp_prof_take_name(parser);

    MpText kind = mp_prof_take_field(parser);
    MpText evidence = mp_prof_take_field(parser);
    mp_prof_expect(parser, mp_kind_parse(kind, &metric.kind), "exact, sampled or timed", kind);
    mp_prof_expect(parser, mp_evidence_parse(evidence, &metric.evidence),
                   "none, estimated, arcs or stacks", evidence);
    while (parser->rest.len > 0)
        take_metric_key(parser, &metric, &is_default);
    mp_prof_expect(parser, profile->metrics->len < MP_MAX_METRICS, "at most 1,024 metrics",
                   mp_text(metric.name));
    mp_prof_expect(parser, mp_profile_find_metric(profile, metric.name) == NULL,
                   "a new metric's name", mp_text(metric.name));
    if (parser->fault != NULL) {
        /* Without it, every later cost would go to the wrong metric. */
        parser->fault->code = MP_ERROR_INCOMPATIBLE;
        return;
    }
    if (is_default)
        profile->default_metric = profile->metrics->len;
    mp_profile_add_metric(profile, &metric)->unattributed = metric.unattributed;
}

static void read_function(MpProfParser *parser)
{
    guint32 *id = mp_prof_take_new_id(parser, parser->functions);
    MpFunctionKey key;

    key.symbol = mp_prof_take_text(parser);
    key.variant = mp_prof_take_text(parser);
    key.file = mp_prof_take_text(parser);
    key.object = mp_prof_take_text(parser);

    const char *category = mp_prof_take_string(parser);
    if (parser->fault == NULL) {
        *id = mp_profile_intern(parser->profile, &key);
        if (category != NULL)
            parser->profile->functions[*id].category = category;
    }
}

static void read_alias(MpProfParser *parser)
{
    MpFunctionId function = mp_prof_take_function(parser);
    MpText alias = mp_prof_take_text(parser);

    if (parser->fault == NULL)
        mp_profile_add_alias(parser->profile, function, alias);
}

static void read_inlined(MpProfParser *parser)
{
    MpFunctionId function = mp_prof_take_function(parser);

    if (parser->fault == NULL)
        parser->profile->functions[function].inlined = TRUE;
}

static void read_function_costs(MpProfParser *parser, MpColumnId column)
{
    MpFunctionId function = mp_prof_take_function(parser);

    if (mp_prof_take_costs(parser, column))
        mp_prof_add_costs(parser, column, function);
}

static void read_self(MpProfParser *parser)
{
    read_function_costs(parser, MP_COLUMN_SELF);
}

static void read_inclusive(MpProfParser *parser)
{
    read_function_costs(parser, MP_COLUMN_INCLUSIVE);
}

static void read_correction(MpProfParser *parser)
{
    read_function_costs(parser, MP_COLUMN_CORRECTION);
}

static void read_entries(MpProfParser *parser)
{
    MpFunctionId function = mp_prof_take_function(parser);
    gint64 calls = mp_prof_take_count(parser);

    if (parser->fault == NULL)
        mp_prof_expect_fit(parser, mp_profile_add_entries(parser->profile, function, calls));
}

static void read_work(MpProfParser *parser)
{
    MpFunctionId function = mp_prof_take_function(parser);
    gint64 work = mp_prof_take_count(parser);
    MpText unit = mp_prof_take_text(parser);

    if (parser->fault == NULL)
        mp_prof_expect_fit(parser, mp_profile_add_work(parser->profile, function, work, unit));
}

static void read_bucket(MpProfParser *parser)
{
    MpFunctionId function = mp_prof_take_function(parser);
    MpText bounds = parser->rest;
    MpBucket bucket = { .low = mp_prof_take_count(parser) };

    bucket.high = mp_prof_take_count_or_unknown(parser);
    bucket.calls = mp_prof_take_count(parser);
    bucket.time = mp_prof_take_count_or_unknown(parser);
    bucket.last_call = mp_prof_take_count_or_unknown(parser);
    mp_prof_expect(parser, bucket.high == MP_UNKNOWN || bucket.high > bucket.low,
                   "a low bound below the high one", bounds);
    if (parser->fault == NULL) {
        MpDetails *details = mp_function_details(&parser->profile->functions[function]);
        mp_prof_expect_fit(parser, mp_histogram_add(details->latency, bucket));
    }
}

static void read_line_costs(MpProfParser *parser, MpColumnId column)
{
    MpFunctionId function = mp_prof_take_function(parser);
    const char *file = mp_prof_take_string(parser);
    MpText field = mp_prof_take_field(parser);
    gint64 number = mp_prof_to_count(parser, field);

    mp_prof_expect(parser, number <= G_MAXUINT32, "a line number", field);
    if (mp_prof_take_costs(parser, column))
        mp_prof_add_costs(parser, column,
                          mp_profile_line(parser->profile, function, file, (guint32)number));
}

static void read_line(MpProfParser *parser)
{
    read_line_costs(parser, MP_COLUMN_LINE);
}

static void read_called(MpProfParser *parser)
{
    read_line_costs(parser, MP_COLUMN_LINE_CALLED);
}

static void read_arc(MpProfParser *parser)
{
    MpArc arc = { .caller = mp_prof_take_function(parser) };
    guint32 index = 0;

    arc.callee = mp_prof_take_function(parser);
    arc.calls = mp_prof_take_count(parser);
    if (mp_prof_take_costs(parser, MP_COLUMN_ARC))
        mp_prof_expect_fit(parser, mp_profile_add_arc(parser->profile, arc, &index));
    if (parser->fault == NULL)
        mp_prof_add_costs(parser, MP_COLUMN_ARC, index);
}

static void read_root(MpProfParser *parser)
{
    guint32 *id = mp_prof_take_new_id(parser, parser->nodes);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(MpLabel));

    while (parser->rest.len > 0) {
        MpLabel label = { .key = mp_prof_take_name(parser) };

        label.value = mp_prof_take_string(parser);
        g_array_append_val(labels, label);
    }
    if (parser->fault == NULL)
        *id =
            mp_stacks_root(&parser->profile->stacks, (MpLabel *)(void *)labels->data, labels->len);
}

static void read_frameless(MpProfParser *parser)
{
    MpNodeId root = mp_prof_take_node(parser);

    if (mp_prof_take_costs(parser, MP_COLUMN_NODE))
        mp_prof_add_costs(parser, MP_COLUMN_NODE, root);
}

static void read_node(MpProfParser *parser)
{
    guint32 *id = mp_prof_take_new_id(parser, parser->nodes);
    MpNodeId parent = mp_prof_take_node(parser);
    MpFunctionId function = mp_prof_take_function(parser);
    gint64 calls = mp_prof_take_count(parser);

    if (mp_prof_take_costs(parser, MP_COLUMN_NODE)) {
        *id = mp_stacks_child(&parser->profile->stacks, parent, function);
        mp_prof_expect_fit(parser, mp_profile_add_node_calls(parser->profile, *id, calls));
        mp_prof_add_costs(parser, MP_COLUMN_NODE, *id);
    }
}

static void read_squares(MpProfParser *parser)
{
    MpNodeId node = mp_prof_take_node(parser);
    MpText field = mp_prof_take_field(parser);
    gint64 number = mp_prof_to_count(parser, field);

    mp_prof_expect(parser, number > 0 && number <= parser->profile->metrics->len,
                   "a metric's number", field);

    double squares = mp_prof_to_real(parser, mp_prof_take_field(parser), MAX_SQUARES);
    if (parser->fault == NULL)
        mp_metric_add_squares(mp_profile_metric(parser->profile, (guint)number - 1), node, squares);
}

/* The commonest come first. */
static const struct {
    const char *kind;
    void (*read)(MpProfParser *parser);
} RECORDS[] = {
    { "arc", read_arc },
    { "node", read_node },
    { "squares", read_squares },
    { "function", read_function },
    { "self", read_self },
    { "line", read_line },
    { "called", read_called },
    { "bucket", read_bucket },
    { "inclusive", read_inclusive },
    { "correction", read_correction },
    { "entries", read_entries },
    { "alias", read_alias },
    { "work", read_work },
    { "root", read_root },
    { "frameless", read_frameless },
    { "metric", read_metric },
    { "source", read_source },
    { "mangling", read_mangling },
    { "runs", read_runs },
    { "iterations", read_iterations },
    { "counts-calls", read_counts_calls },
    { "filter", read_filter },
    { "warning", read_warning },
    { "inlined", read_inlined },
    { "fact", read_fact },
    { "label-unit", read_label_unit },
    { "recorded", read_recorded },
    { "run-id", read_run_id },
    { "command", read_command },
    { "commit", read_commit },
    { "machine", read_machine },
    { "profiler", read_profiler },
};

void mp_prof_read_record(MpProfParser *parser, MpText line)
{
    parser->rest = line;

    MpText kind = mp_prof_take_field(parser);
    for (gsize i = 0; i < G_N_ELEMENTS(RECORDS); i++) {
        if (kind.data[0] == RECORDS[i].kind[0] && mp_text_is(kind, RECORDS[i].kind)) {
            RECORDS[i].read(parser);
            return;
        }
    }

    /* A later release's record is skipped; one whose tabs an editor made into spaces is not. */
    MpText word = mp_text_take_word(&line);
    for (gsize i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        mp_prof_expect(parser, !mp_text_is(word, RECORDS[i].kind), "fields separated by tabs",
                       kind);
    mp_prof_expect(parser, g_ascii_isalpha(word.data[0]) || word.data[0] == '#', "a record's kind",
                   kind);
    mp_prof_expect(parser, !mp_text_is(word, MP_PROF_MAGIC), "\"end\" before another profile",
                   kind);
}
