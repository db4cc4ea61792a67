/*
 * pprof's gzipped protobuf, with every metric as a sample type. Each function has one location,
 * and both have the function's number as their id.
 */
#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-pprof-format.h"
#include "model/mp-prof-format.h"
#include "write/mp-stack-depth.h"
#include "write/mp-writers.h"

#include <zlib.h>

enum {
    BLOCK_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    COMPRESSION_LEVEL = 3, /* quick, since the file is mostly on its way to a viewer */
    MEMORY_LEVEL = 8,
};

/* The stacks of all the metrics, in one tree. */
typedef struct {
    MpStacks stacks;
    MpColumn *costs; /* by metric */
    gboolean inferred;
} MergedStacks;

typedef struct {
    const MpReport *report;
    MpOutput *out;
    z_stream gzip;
    GString *pending;         /* whole fields of the profile that are not compressed yet */
    GString *message, *inner; /* under construction */
    GHashTable *string_ids;   /* by string */
    GHashTable *mapping_ids;  /* by object */
    guint32 *numbers;         /* by function: from 1 as they are met; else 0 */
    guint32 n_numbers;
} Encoder;

static void add_varint(GString *out, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void add_integer(GString *out, guint field, guint64 value)
{
    if (value != 0) {
        add_varint(out, field << 3 | MP_WIRE_VARINT);
        add_varint(out, value);
    }
}

/* Leaves @content empty. */
static void add_bytes(GString *out, guint field, GString *content)
{
    add_varint(out, field << 3 | MP_WIRE_BYTES);
    add_varint(out, content->len);
    g_string_append_len(out, content->str, (gssize)content->len);
    g_string_truncate(content, 0);
}

static void compress_pending(Encoder *encoder, int flush)
{
    guint8 block[BLOCK_BYTES];

    encoder->gzip.next_in = (guint8 *)encoder->pending->str;
    encoder->gzip.avail_in = (uInt)encoder->pending->len;
    do {
        encoder->gzip.next_out = block;
        encoder->gzip.avail_out = sizeof block;
        deflate(&encoder->gzip, flush);
        mp_put_text(encoder->out,
                    (MpText){ (char *)block, sizeof block - encoder->gzip.avail_out });
    } while (encoder->gzip.avail_out == 0);
    g_string_truncate(encoder->pending, 0);
}

static void put_field(Encoder *encoder, guint field, GString *content)
{
    add_bytes(encoder->pending, field, content);
    if (encoder->pending->len >= BLOCK_BYTES)
        compress_pending(encoder, Z_NO_FLUSH);
}

static guint64 put_escaped_string(Encoder *encoder, GString *text)
{
    gpointer id;

    if (!g_hash_table_lookup_extended(encoder->string_ids, text->str, NULL, &id)) {
        id = GUINT_TO_POINTER(g_hash_table_size(encoder->string_ids));
        g_hash_table_insert(encoder->string_ids, g_strdup(text->str), id);
        put_field(encoder, MP_PPROF_STRING, text);
    }
    return GPOINTER_TO_UINT(id);
}

/* Strings must be UTF-8, and pprof prints them as they are. @string may be NULL. */
static guint64 put_string(Encoder *encoder, const char *string)
{
    g_autoptr(GString) text = g_string_new(NULL);

    mp_escape(text, mp_text(string), MP_ESCAPE_MIDLINE);
    return put_escaped_string(encoder, text);
}

/* The symbol, and after a tab any variant: what the reader needs to find the same function. */
static guint64 put_system_name(Encoder *encoder, const MpFunction *function)
{
    g_autoptr(GString) text = g_string_new(NULL);

    mp_escape(text, mp_pooled_text(function->symbol), MP_ESCAPE_FIELD);
    if (function->variant != NULL)
        mp_escape(g_string_append_c(text, '\t'), mp_pooled_text(function->variant),
                  MP_ESCAPE_FIELD);
    return put_escaped_string(encoder, text);
}

/* Values are integers, so costs with two decimals go in the unit "count/100". */
static void put_type(Encoder *encoder, guint field, const MpMetric *metric)
{
    g_autoptr(GString) unit = g_string_new(metric->unit.name);

    if (metric->unit.decimals > 0)
        g_string_append_printf(unit, "/%" G_GINT64_FORMAT, mp_power_of_ten(metric->unit.decimals));
    add_integer(encoder->message, MP_PPROF_TYPE_NAME, put_string(encoder, metric->name));
    add_integer(encoder->message, MP_PPROF_TYPE_UNIT, put_string(encoder, unit->str));
    put_field(encoder, field, encoder->message);
}

static void put_types(Encoder *encoder)
{
    const MpProfile *profile = encoder->report->profile;
    const MpMetric *metric = encoder->report->metric;

    put_string(encoder, NULL);
    for (guint i = 0; i < profile->metrics->len; i++)
        put_type(encoder, MP_PPROF_SAMPLE_TYPE, mp_profile_metric(profile, i));
    add_integer(encoder->pending, MP_PPROF_DEFAULT_SAMPLE_TYPE, put_string(encoder, metric->name));
    if (metric->period > 0) {
        put_type(encoder, MP_PPROF_PERIOD_TYPE, metric);
        add_integer(encoder->pending, MP_PPROF_PERIOD, (guint64)metric->period);
    }
}

static void put_comment(Encoder *encoder, char *owned_text)
{
    add_integer(encoder->pending, MP_PPROF_COMMENT, put_string(encoder, owned_text));
    g_free(owned_text);
}

/* Where only their number is known, the mean weight of samples stands for the period, after "~". */
static void put_metric_comment(Encoder *encoder, const MpMetric *metric)
{
    gboolean has_mean = metric->period == 0 && metric->samples > 0;
    MpCost weight = has_mean ? ABS((MpCost)metric->total) / metric->samples : metric->period;
    MpNumberText room;

    put_comment(encoder,
                g_strdup_printf(MP_PPROF_METRIC_COMMENT "%s%s %s%s %s", mp_kind_name(metric->kind),
                                metric->kind_is_guessed ? "?" : "", has_mean ? "~" : "",
                                mp_format_plain(&room, weight, 0).data, metric->name));
}

static void put_description(Encoder *encoder, gboolean is_inferred)
{
    const MpProfile *profile = encoder->report->profile;

    for (guint i = 0; i < profile->metrics->len; i++)
        put_metric_comment(encoder, mp_profile_metric(profile, i));
    for (MpFacts fact = 1; fact < 1 << MP_N_FACTS; fact <<= 1) {
        if ((profile->facts & fact) != 0)
            put_comment(encoder, g_strconcat(MP_PPROF_FACT_COMMENT, mp_fact_name(fact), NULL));
    }
    put_comment(encoder,
                g_strconcat(MP_PPROF_MANGLING_COMMENT, mp_mangling_name(profile->mangling), NULL));
    if (is_inferred)
        put_comment(encoder, g_strdup(MP_PPROF_INFERRED_COMMENT));
    if (profile->origin.clock == MP_CLOCK_WALL) {
        add_integer(encoder->pending, MP_PPROF_TIME, (guint64)profile->origin.start);
        add_integer(encoder->pending, MP_PPROF_DURATION,
                    (guint64)profile->origin.end - (guint64)profile->origin.start);
    }
}

static guint64 put_mapping(Encoder *encoder, const char *object)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(encoder->mapping_ids, object));

    if (id != 0 || object == NULL)
        return id;
    id = g_hash_table_size(encoder->mapping_ids) + 1;
    g_hash_table_insert(encoder->mapping_ids, (gpointer)object, GUINT_TO_POINTER(id));
    add_integer(encoder->message, MP_PPROF_ID, id);
    add_integer(encoder->message, MP_PPROF_MAPPING_FILE, put_string(encoder, object));
    add_integer(encoder->message, MP_PPROF_MAPPING_HAS_FUNCTIONS, TRUE);
    put_field(encoder, MP_PPROF_MAPPING, encoder->message);
    return id;
}

/* pprof takes the first mapping for the program itself. */
static void put_main_mapping(Encoder *encoder)
{
    const MpProfile *profile = encoder->report->profile;

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const char *object = profile->functions[id].object;

        if (object != NULL && object[0] != '[' && strstr(object, ".so") == NULL) {
            put_mapping(encoder, object);
            return;
        }
    }
}

/*
 * pprof merges functions by name, so the names are those that are unique in the report. It would
 * also strip the parameters from a name that equals the system name.
 */
static void put_function(Encoder *encoder, MpFunctionId id)
{
    const MpFunction *function = &encoder->report->profile->functions[id];
    guint64 mapping = put_mapping(encoder, function->object);
    guint64 name = put_string(encoder, mp_report_name(encoder->report, id));
    guint64 system_name = put_system_name(encoder, function);
    guint32 number = encoder->numbers[id] = ++encoder->n_numbers;
    GString *message = encoder->message;

    add_integer(message, MP_PPROF_ID, number);
    add_integer(message, MP_PPROF_FUNCTION_NAME, name);
    add_integer(message, MP_PPROF_FUNCTION_SYSTEM_NAME, system_name != name ? system_name : 0);
    add_integer(message, MP_PPROF_FUNCTION_FILE, put_string(encoder, function->file));
    put_field(encoder, MP_PPROF_FUNCTION, message);

    add_integer(message, MP_PPROF_ID, number);
    add_integer(message, MP_PPROF_LOCATION_MAPPING, mapping);
    add_integer(encoder->inner, MP_PPROF_LINE_FUNCTION, number);
    add_bytes(message, MP_PPROF_LOCATION_LINE, encoder->inner);
    put_field(encoder, MP_PPROF_LOCATION, message);
}

static void encode_labels(Encoder *encoder, const GArray *labels, GString *out)
{
    g_string_truncate(out, 0);
    for (guint i = 0; i < labels->len; i++) {
        MpLabel label = g_array_index(labels, MpLabel, i);
        const MpLabel *unit = mp_profile_label_unit(encoder->report->profile, mp_text(label.key));
        gint64 number;

        add_integer(encoder->inner, MP_PPROF_LABEL_KEY, put_string(encoder, label.key));
        if (unit != NULL && mp_text_to_integer(mp_text(label.value), &number)) {
            add_integer(encoder->inner, MP_PPROF_LABEL_NUMBER, (guint64)number);
            add_integer(encoder->inner, MP_PPROF_LABEL_UNIT, put_string(encoder, unit->value));
        } else {
            add_integer(encoder->inner, MP_PPROF_LABEL_TEXT, put_string(encoder, label.value));
        }
        add_bytes(out, MP_PPROF_SAMPLE_LABEL, encoder->inner);
    }
}

/* @path holds the numbers of the stack's @depth functions, root first. */
static void add_locations(Encoder *encoder, const guint32 *path, guint32 depth, guint32 max_depth)
{
    if (depth == 0)
        return;
    add_varint(encoder->inner, path[depth - 1]);
    for (guint32 i = MIN(depth, max_depth) - 1; i-- > 0;)
        add_varint(encoder->inner, path[i]);
    add_bytes(encoder->message, MP_PPROF_SAMPLE_LOCATION, encoder->inner);
}

static void put_samples(Encoder *encoder, const MergedStacks *merged, const guint8 *written,
                        guint32 max_depth)
{
    const MpStacks *stacks = &merged->stacks;
    g_autoptr(MpWalk) walk = mp_walk_new(stacks, NULL);
    g_autofree guint32 *path = MP_NEW_ARRAY(guint32, stacks->count);
    g_autoptr(GString) labels = g_string_new(NULL);
    guint32 depth = 0;
    gboolean entering;
    MpNodeId id;

    while (mp_walk_next(walk, &id, &entering)) {
        MpNode node = stacks->nodes[id];

        if (!entering) {
            depth -= mp_node_is_root(node) ? 0 : 1;
        } else if (mp_node_is_root(node)) {
            encode_labels(encoder, mp_stacks_labels(stacks, id), labels);
        } else {
            if (encoder->numbers[node.item] == 0)
                put_function(encoder, node.item);
            path[depth++] = encoder->numbers[node.item];
        }
        if (!entering || !written[id])
            continue;
        add_locations(encoder, path, depth, max_depth);
        for (guint i = 0; i < encoder->report->profile->metrics->len; i++)
            add_varint(encoder->inner, (guint64)mp_column_get(&merged->costs[i], id));
        add_bytes(encoder->message, MP_PPROF_SAMPLE_VALUE, encoder->inner);
        g_string_append_len(encoder->message, labels->str, (gssize)labels->len);
        put_field(encoder, MP_PPROF_SAMPLE, encoder->message);
    }
}

static void merge_stacks(MergedStacks *merged, guint metric, const MpStacks *stacks,
                         const MpColumn *costs)
{
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);
    g_autofree guint8 *live = mp_stacks_live_nodes(stacks, costs);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (!live[id])
            continue;
        if (mp_node_is_root(node)) {
            const GArray *labels = mp_stacks_labels(stacks, id);

            copies[id] = mp_stacks_root(&merged->stacks, (gconstpointer)labels->data, labels->len);
        } else {
            copies[id] = mp_stacks_child(&merged->stacks, copies[node.parent], node.item);
        }

        /* The same costs fitted one column before. */
        if (!mp_column_add(&merged->costs[metric], copies[id], mp_column_get(costs, id)))
            g_assert_not_reached();
    }
}

/* The reported metric is unrolled as far as all the others together. */
static void merge_metric(MergedStacks *merged, const MpReport *report, guint index)
{
    const MpProfile *profile = report->profile;
    const MpMetric *metric = mp_profile_metric(profile, index);

    if (metric->evidence == MP_EVIDENCE_STACKS) {
        merge_stacks(merged, index, &profile->stacks, &metric->columns[MP_COLUMN_NODE]);
        return;
    }

    g_autoptr(MpAnalysis) own = metric != report->metric ? mp_analysis_new(profile, metric) : NULL;
    g_autoptr(MpCallTree) tree =
        own != NULL ? mp_call_tree_new(own, MP_MAX_WRITTEN_NODES / (profile->metrics->len - 1))
                    : mp_call_tree_new(report->analysis, MP_MAX_WRITTEN_NODES);
    merged->inferred |= tree->inferred;
    merge_stacks(merged, index, &tree->stacks, &tree->costs);
}

static void put_profile(Encoder *encoder, GPtrArray *warnings)
{
    guint n_metrics = encoder->report->profile->metrics->len;
    g_autofree MpColumn *costs = g_new0(MpColumn, n_metrics);
    MergedStacks merged = { .costs = costs };

    mp_stacks_root(&merged.stacks, NULL, 0);
    for (guint i = 0; i < n_metrics; i++)
        merge_metric(&merged, encoder->report, i);

    g_autofree guint8 *written = MP_NEW_ARRAY(guint8, merged.stacks.count);
    for (guint i = 0; i < n_metrics; i++) {
        for (MpNodeId id = 0; id < merged.stacks.count; id++)
            written[id] |= mp_column_get(&costs[i], id) != 0;
    }
    put_types(encoder);
    put_description(encoder, merged.inferred);
    put_main_mapping(encoder);
    put_samples(encoder, &merged, written,
                mp_written_stack_depth(&merged.stacks, written, merged.inferred, warnings));
    compress_pending(encoder, Z_FINISH);

    for (guint i = 0; i < n_metrics; i++)
        mp_column_clear(&costs[i]);
    mp_stacks_clear(&merged.stacks);
}

static gboolean write_pprof(MpReport *report, MpOutput *out, GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) inner = g_string_new(NULL);
    g_autoptr(GHashTable) string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) mapping_ids = g_hash_table_new(NULL, NULL);
    g_autofree guint32 *numbers = MP_NEW_ARRAY(guint32, report->profile->n_functions);
    Encoder encoder = { .report = report,
                        .out = out,
                        .pending = pending,
                        .message = message,
                        .inner = inner,
                        .string_ids = string_ids,
                        .mapping_ids = mapping_ids,
                        .numbers = numbers };

    if (deflateInit2(&encoder.gzip, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return mp_fail(error, MP_ERROR_IO, "cannot start zlib's compressor");
    put_profile(&encoder, report->warnings);
    deflateEnd(&encoder.gzip);
    return TRUE;
}

const MpWriter mp_pprof_writer = { .name = "pprof",
                                   .extensions = ".pb.gz .pprof .pprof.gz",
                                   .binary = TRUE,
                                   .saves = TRUE,
                                   .write = write_pprof };
