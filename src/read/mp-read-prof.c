/* mprofc's own format. See mprofc-profile(5). */
#include "model/mp-prof-format.h"
#include "read/mp-readers.h"

#include "base/mp-escape.h"

enum {
    MAX_TEXT_FIELDS = 5
};

/* The first fault in a record is kept, and later fields give nothing, so one check will do. */
typedef struct {
    MpProfile *profile;
    MpPosition at;
    MpText rest;
    GError *fault;
    GString *texts[MAX_TEXT_FIELDS];
    guint texts_used;
    GArray *functions; /* by id less 1; MP_NONE for a damaged record */
    GArray *nodes;
    gint64 costs[MP_MAX_METRICS];
    guint n_costs;
} Parser;

static void expect(Parser *parser, gboolean met, const char *expected, MpText found)
{
    if (!met && parser->fault == NULL)
        mp_fail_expected(&parser->fault, parser->at, expected, found);
}

static void expect_fit(Parser *parser, gboolean fits)
{
    if (!fits && parser->fault == NULL)
        mp_fail_overflow(&parser->fault, parser->at);
}

static MpText take_field(Parser *parser)
{
    return mp_text_take_field(&parser->rest, '\t');
}

/* The text stays valid for MAX_TEXT_FIELDS more calls. */
static MpText to_text(Parser *parser, MpText field)
{
    if (memchr(field.data, '\\', field.len) == NULL && memchr(field.data, 0, field.len) == NULL)
        return field;

    GString *text = g_string_truncate(parser->texts[parser->texts_used++ % MAX_TEXT_FIELDS], 0);
    expect(parser, mp_unescape_field(text, field), "text with no escapes but \\\\ and \\xHH",
           field);
    return (MpText){ text->str, text->len };
}

static MpText take_text(Parser *parser)
{
    return to_text(parser, take_field(parser));
}

static const char *take_string(Parser *parser)
{
    return mp_profile_string(parser->profile, take_text(parser));
}

static const char *take_name(Parser *parser)
{
    const char *name = take_string(parser);

    expect(parser, name != NULL, "a name", mp_text(NULL));
    return name;
}

static gint64 to_count(Parser *parser, MpText field)
{
    gint64 count = 0;

    expect(parser, mp_text_to_count(field, &count), "a number from 0 to 2^63-1", field);
    return count;
}

static gint64 to_cost(Parser *parser, MpText field)
{
    gint64 cost = 0;

    expect(parser, mp_text_to_integer(field, &cost), "a cost that fits 64 bits", field);
    return cost;
}

static double to_overhead(Parser *parser, MpText field)
{
    double overhead = 0;

    expect(parser, mp_text_to_double(field, &overhead) && overhead >= 0 && overhead < 1e18,
           "a cost of 0 or more", field);
    return overhead;
}

static gint64 take_count(Parser *parser)
{
    return to_count(parser, take_field(parser));
}

static gint64 take_count_or_unknown(Parser *parser)
{
    MpText field = take_field(parser);

    return mp_text_is(field, "-") ? MP_UNKNOWN : to_count(parser, field);
}

static guint32 take_reference(Parser *parser, const GArray *known, const char *expected)
{
    MpText field = take_field(parser);
    gint64 id = 0;
    gboolean listed = mp_text_to_count(field, &id) && id >= 1 && id <= known->len;
    guint32 item = listed ? g_array_index(known, guint32, id - 1) : MP_NONE;

    expect(parser, item != MP_NONE, expected, field);
    return item;
}

static MpFunctionId take_function(Parser *parser)
{
    return take_reference(parser, parser->functions, "the id of an earlier function");
}

static MpNodeId take_node(Parser *parser)
{
    return take_reference(parser, parser->nodes, "the id of an earlier root or node");
}

/* Returns where to put the new item. Ids that lost lines had are left unusable. */
static guint32 *take_new_id(Parser *parser, GArray *known)
{
    const guint32 none = MP_NONE;
    MpText field = take_field(parser);
    gint64 id = 0;

    expect(parser, mp_text_to_count(field, &id) && id == (gint64)known->len + 1,
           "the next id in order", field);
    for (int gap = 0; gap < 64 && id > (gint64)known->len + 1; gap++)
        g_array_append_val(known, none);
    g_array_append_val(known, none);
    return &g_array_index(known, guint32, known->len - 1);
}

static gboolean belongs_in(const MpMetric *metric, MpColumnId column)
{
    if (column == MP_COLUMN_LINE || column == MP_COLUMN_LINE_CALLED)
        return TRUE;
    if (column == MP_COLUMN_ARC)
        return metric->evidence == MP_EVIDENCE_ARCS || metric->evidence == MP_EVIDENCE_ESTIMATED;
    return (column == MP_COLUMN_NODE) == (metric->evidence == MP_EVIDENCE_STACKS);
}

/* Returns whether the record is whole. */
static gboolean take_costs(Parser *parser, MpColumnId column)
{
    for (parser->n_costs = 0; parser->rest.len > 0 && parser->fault == NULL; parser->n_costs++) {
        guint index = parser->n_costs;
        MpText field = take_field(parser);

        expect(parser, index < parser->profile->metrics->len, "one cost for each metric", field);
        if (parser->fault != NULL)
            break;
        parser->costs[index] = to_cost(parser, field);
        expect(parser,
               parser->costs[index] == 0 ||
                   belongs_in(mp_profile_metric(parser->profile, index), column),
               "0, since that metric's evidence has its costs in other records", field);
    }
    return parser->fault == NULL;
}

static void add_costs(Parser *parser, MpColumnId column, gsize index)
{
    for (guint i = 0; i < parser->n_costs; i++) {
        expect_fit(parser, mp_metric_add(mp_profile_metric(parser->profile, i), column, index,
                                         parser->costs[i]));
    }
}

static void read_source(Parser *parser)
{
    parser->profile->source = take_string(parser);
}

static void read_mangling(Parser *parser)
{
    MpText field = take_field(parser);
    MpMangling mangling = MP_MANGLING_NATIVE;

    /* Symbols in a later release's mangling can still be shown as they are. */
    while (mangling != MP_MANGLING_NONE && !mp_text_is(field, mp_mangling_name(mangling)))
        mangling++;
    parser->profile->mangling = mangling;
}

static void read_runs(Parser *parser)
{
    MpText field = take_field(parser);
    gint64 runs = to_count(parser, field);

    expect(parser, runs > 0, "at least one run", field);
    parser->profile->runs = MAX(runs, 1);
}

static void read_iterations(Parser *parser)
{
    parser->profile->iterations = take_count(parser);
}

static void read_counts_calls(Parser *parser)
{
    parser->profile->counts_calls = TRUE;
}

static void read_filter(Parser *parser)
{
    const char *filter = take_name(parser);

    if (parser->fault == NULL)
        g_ptr_array_add(parser->profile->filters, (gpointer)filter);
}

static void read_warning(Parser *parser)
{
    const char *code = take_name(parser);
    const char *message = take_name(parser);

    if (parser->fault == NULL)
        mp_warn(parser->profile->warnings, code, "%s", message);
}

static void take_metric_key(Parser *parser, MpMetric *metric, gboolean *out_default)
{
    MpText value = take_field(parser);
    MpText key = mp_text_take_field(&value, '=');

    if (mp_text_is(key, "default")) {
        *out_default = to_count(parser, value) != 0;
    } else if (mp_text_is(key, "description")) {
        metric->description = mp_profile_string(parser->profile, to_text(parser, value));
    } else if (mp_text_is(key, "decimals")) {
        expect(parser, to_count(parser, value) <= MP_PROF_MAX_DECIMALS, "0 to 9 decimals", value);
        metric->unit.decimals = (guint)to_count(parser, value);
    } else if (mp_text_is(key, "period")) {
        metric->period = to_count(parser, value);
    } else if (mp_text_is(key, "samples-metric")) {
        metric->samples_metric = mp_profile_string(parser->profile, to_text(parser, value));
    } else if (mp_text_is(key, "samples")) {
        metric->samples = to_count(parser, value);
    } else if (mp_text_is(key, "overhead")) {
        metric->overhead = to_overhead(parser, value);
    } else if (mp_text_is(key, "caller-overhead")) {
        metric->caller_overhead = to_overhead(parser, value);
    } else if (mp_text_is(key, "unattributed")) {
        metric->unattributed = to_cost(parser, value);
    } else if (mp_text_is(key, "filtered-out")) {
        metric->filtered_out = to_cost(parser, value);
    }
}

static void read_metric(Parser *parser)
{
    MpProfile *profile = parser->profile;
    MpMetric metric = { .name = take_name(parser) };
    gboolean is_default = FALSE;

    metric.unit.name = take_name(parser);

    MpText kind = take_field(parser);
    MpText evidence = take_field(parser);
    expect(parser, mp_kind_parse(kind, &metric.kind), "exact, sampled or timed", kind);
    expect(parser, mp_evidence_parse(evidence, &metric.evidence), "none, estimated, arcs or stacks",
           evidence);
    while (parser->rest.len > 0)
        take_metric_key(parser, &metric, &is_default);
    expect(parser, profile->metrics->len < MP_MAX_METRICS, "at most 1,024 metrics",
           mp_text(metric.name));
    expect(parser, mp_profile_find_metric(profile, metric.name) == NULL, "a new metric's name",
           mp_text(metric.name));
    if (parser->fault != NULL) {
        /* Without it, every later cost would go to the wrong metric. */
        parser->fault->code = MP_ERROR_INCOMPATIBLE;
        return;
    }
    if (is_default)
        profile->default_metric = profile->metrics->len;
    mp_profile_add_metric(profile, &metric)->unattributed = metric.unattributed;
}

static void read_function(Parser *parser)
{
    guint32 *id = take_new_id(parser, parser->functions);
    MpFunctionKey key;

    key.symbol = take_text(parser);
    key.variant = take_text(parser);
    key.file = take_text(parser);
    key.object = take_text(parser);

    const char *category = take_string(parser);
    if (parser->fault == NULL) {
        *id = mp_profile_intern(parser->profile, &key);
        if (category != NULL)
            parser->profile->functions[*id].category = category;
    }
}

static void read_alias(Parser *parser)
{
    MpFunctionId function = take_function(parser);
    MpText alias = take_text(parser);

    if (parser->fault == NULL)
        mp_profile_add_alias(parser->profile, function, alias);
}

static void read_function_costs(Parser *parser, MpColumnId column)
{
    MpFunctionId function = take_function(parser);

    if (take_costs(parser, column))
        add_costs(parser, column, function);
}

static void read_self(Parser *parser)
{
    read_function_costs(parser, MP_COLUMN_SELF);
}

static void read_inclusive(Parser *parser)
{
    read_function_costs(parser, MP_COLUMN_INCLUSIVE);
}

static void read_entries(Parser *parser)
{
    MpFunctionId function = take_function(parser);
    gint64 calls = take_count(parser);

    if (parser->fault == NULL)
        expect_fit(parser, mp_profile_add_entries(parser->profile, function, calls));
}

static void read_work(Parser *parser)
{
    MpFunctionId function = take_function(parser);
    gint64 work = take_count(parser);
    MpText unit = take_text(parser);

    if (parser->fault == NULL)
        expect_fit(parser, mp_profile_add_work(parser->profile, function, work, unit));
}

static void read_bucket(Parser *parser)
{
    MpFunctionId function = take_function(parser);
    MpText bounds = parser->rest;
    MpBucket bucket = { .low = take_count(parser) };

    bucket.high = take_count_or_unknown(parser);
    bucket.calls = take_count(parser);
    bucket.time = take_count_or_unknown(parser);
    bucket.last_call = take_count_or_unknown(parser);
    expect(parser, bucket.high == MP_UNKNOWN || bucket.high > bucket.low,
           "a low bound below the high one", bounds);
    if (parser->fault == NULL) {
        MpDetails *details = mp_function_details(&parser->profile->functions[function]);
        expect_fit(parser, mp_histogram_add(details->latency, bucket));
    }
}

static void read_line_costs(Parser *parser, MpColumnId column)
{
    MpFunctionId function = take_function(parser);
    const char *file = take_string(parser);
    MpText field = take_field(parser);
    gint64 number = to_count(parser, field);

    expect(parser, number <= G_MAXUINT32, "a line number", field);
    if (take_costs(parser, column))
        add_costs(parser, column,
                  mp_profile_line(parser->profile, function, file, (guint32)number));
}

static void read_line(Parser *parser)
{
    read_line_costs(parser, MP_COLUMN_LINE);
}

static void read_called(Parser *parser)
{
    read_line_costs(parser, MP_COLUMN_LINE_CALLED);
}

static void read_arc(Parser *parser)
{
    MpArc arc = { .caller = take_function(parser) };
    guint32 index = 0;

    arc.callee = take_function(parser);
    arc.calls = take_count(parser);
    if (take_costs(parser, MP_COLUMN_ARC))
        expect_fit(parser, mp_profile_add_arc(parser->profile, arc, &index));
    if (parser->fault == NULL)
        add_costs(parser, MP_COLUMN_ARC, index);
}

static void read_root(Parser *parser)
{
    guint32 *id = take_new_id(parser, parser->nodes);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(MpLabel));

    while (parser->rest.len > 0) {
        MpLabel label = { .key = take_name(parser) };

        label.value = take_string(parser);
        g_array_append_val(labels, label);
    }
    if (parser->fault == NULL)
        *id =
            mp_stacks_root(&parser->profile->stacks, (MpLabel *)(void *)labels->data, labels->len);
}

static void read_frameless(Parser *parser)
{
    MpNodeId root = take_node(parser);

    if (take_costs(parser, MP_COLUMN_NODE))
        add_costs(parser, MP_COLUMN_NODE, root);
}

static void read_node(Parser *parser)
{
    guint32 *id = take_new_id(parser, parser->nodes);
    MpNodeId parent = take_node(parser);
    MpFunctionId function = take_function(parser);
    gint64 calls = take_count(parser);

    if (take_costs(parser, MP_COLUMN_NODE)) {
        *id = mp_stacks_child(&parser->profile->stacks, parent, function);
        expect_fit(parser, mp_profile_add_node_calls(parser->profile, *id, calls));
        add_costs(parser, MP_COLUMN_NODE, *id);
    }
}

/* The commonest come first. */
static const struct {
    const char *kind;
    void (*read)(Parser *parser);
} RECORDS[] = {
    { "arc", read_arc },
    { "node", read_node },
    { "function", read_function },
    { "self", read_self },
    { "line", read_line },
    { "called", read_called },
    { "bucket", read_bucket },
    { "inclusive", read_inclusive },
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
};

static void read_record(Parser *parser, MpText line)
{
    parser->rest = line;

    MpText kind = take_field(parser);
    for (gsize i = 0; i < G_N_ELEMENTS(RECORDS); i++) {
        if (kind.data[0] == RECORDS[i].kind[0] && mp_text_is(kind, RECORDS[i].kind)) {
            RECORDS[i].read(parser);
            return;
        }
    }

    /* A later release's record is skipped; one whose tabs an editor made into spaces is not. */
    MpText word = mp_text_take_word(&line);
    for (gsize i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        expect(parser, !mp_text_is(word, RECORDS[i].kind), "fields separated by tabs", kind);
    expect(parser, g_ascii_isalpha(word.data[0]) || word.data[0] == '#', "a record's kind", kind);
    expect(parser, !mp_text_is(word, MP_PROF_MAGIC), "\"end\" before another profile", kind);
}

static gboolean next_filled_line(MpInput *input, MpText *out_line)
{
    while (mp_input_next_line(input, out_line)) {
        while (out_line->len > 0 && mp_is_space(out_line->data[out_line->len - 1]))
            out_line->len--;
        if (out_line->len > 0)
            return TRUE;
    }
    *out_line = mp_text(NULL);
    return FALSE;
}

static gboolean read_first_line(MpInput *input, GError **error)
{
    MpText line;
    gint64 version = 0;

    next_filled_line(input, &line);

    MpText number = line;
    if (!mp_text_take_prefix(&number, MP_PROF_MAGIC " ") || !mp_text_to_count(number, &version) ||
        version == 0)
        return mp_fail_expected(error, mp_input_position(input), "\"" MP_PROF_MAGIC " 1\"", line);
    if (version > MP_PROF_VERSION) {
        return mp_fail_at(error, MP_ERROR_INCOMPATIBLE, mp_input_position(input),
                          "expected version %d of the format, found version %" G_GINT64_FORMAT
                          ", which needs a later mprofc",
                          MP_PROF_VERSION, version);
    }
    return TRUE;
}

static gboolean read_records(MpReading *reading, Parser *parser, GError **error)
{
    MpInput *input = reading->input;
    MpText line;

    /* A last line that lacks its newline, and is not "end", is a cut record. */
    while (next_filled_line(input, &line) && !mp_text_is(line, "end") && !input->lacked_newline) {
        parser->at = mp_input_position(input);
        read_record(parser, line);
        if (parser->fault != NULL &&
            !mp_reading_skip(reading, g_steal_pointer(&parser->fault), error))
            return FALSE;
    }
    if (!mp_text_is(line, "end")) {
        mp_fail_at(&parser->fault, MP_ERROR_MALFORMED, mp_input_position(input),
                   "expected a last line \"end\", found that the file is cut short");
    } else if (next_filled_line(input, &line)) {
        mp_fail_expected(&parser->fault, mp_input_position(input), "nothing after \"end\"", line);
    }
    return parser->fault == NULL ||
           mp_reading_skip(reading, g_steal_pointer(&parser->fault), error);
}

static gboolean read_prof(MpReading *reading, GError **error)
{
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
    Parser parser = { .profile = reading->profile, .functions = functions, .nodes = nodes };

    for (int i = 0; i < MAX_TEXT_FIELDS; i++)
        parser.texts[i] = g_string_new(NULL);

    gboolean done = read_first_line(reading->input, error) && read_records(reading, &parser, error);
    for (int i = 0; i < MAX_TEXT_FIELDS; i++)
        g_string_free(parser.texts[i], TRUE);
    return done;
}

static gboolean recognise_prof(MpText head)
{
    return mp_text_has_prefix(mp_text_trim_start(head), MP_PROF_MAGIC " ");
}

const MpReader mp_prof_reader = { "prof", recognise_prof, read_prof };
