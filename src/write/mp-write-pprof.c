/*
 * pprof's gzipped protobuf, with every metric as a sample type. Each function has one location,
 * and both have the function's number as their id.
 */
#include "base/mp-error.h"
#include "base/mp-memory.h"
#include "model/mp-pprof-format.h"
#include "write/mp-stack-depth.h"
#include "write/mp-writers.h"

#include <zlib.h>

enum {
    BLOCK_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    PACKING_LEVEL = 3, /* quick, since the file is mostly on its way to a viewer */
    MEMORY_LEVEL = 8,
};

/* The stacks of all the metrics, in one tree. */
typedef struct {
    MpStacks stacks;
    MpColumn *costs; /* by metric */
    gboolean inferred;
} Forest;

typedef struct {
    const MpReport *report;
    MpOutput *out;
    z_stream gzip;
    GString *pending;         /* whole fields of the profile that are not packed yet */
    GString *message, *inner; /* under construction */
    GString *scratch;
    MpStrings *pool;
    GHashTable *string_ids;  /* by pooled string */
    GHashTable *mapping_ids; /* by object */
    guint32 *numbers;        /* by function: from 1 as they are met; else 0 */
    guint32 n_numbers;
} Packing;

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

static void pack(Packing *packing, int flush)
{
    guint8 block[BLOCK_BYTES];

    packing->gzip.next_in = (guint8 *)packing->pending->str;
    packing->gzip.avail_in = (uInt)packing->pending->len;
    do {
        packing->gzip.next_out = block;
        packing->gzip.avail_out = sizeof block;
        deflate(&packing->gzip, flush);
        mp_put_text(packing->out,
                    (MpText){ (char *)block, sizeof block - packing->gzip.avail_out });
    } while (packing->gzip.avail_out == 0);
    g_string_truncate(packing->pending, 0);
}

static void put_field(Packing *packing, guint field, GString *content)
{
    add_bytes(packing->pending, field, content);
    if (packing->pending->len >= BLOCK_BYTES)
        pack(packing, Z_NO_FLUSH);
}

/* Strings must be UTF-8, and pprof prints them as they are. @string may be NULL. */
static guint64 put_string(Packing *packing, const char *string)
{
    GString *text = g_string_truncate(packing->scratch, 0);

    mp_escape(text, mp_text(string), MP_ESCAPE_TERMINAL);

    const char *pooled = mp_strings_intern(packing->pool, (MpText){ text->str, text->len });
    gpointer id;
    if (!g_hash_table_lookup_extended(packing->string_ids, pooled, NULL, &id)) {
        id = GUINT_TO_POINTER(g_hash_table_size(packing->string_ids));
        g_hash_table_insert(packing->string_ids, (gpointer)pooled, id);
        put_field(packing, MP_PPROF_STRING, text);
    }
    return GPOINTER_TO_UINT(id);
}

/* Values are integers, so costs with two decimals go in the unit "count/100". */
static void put_type(Packing *packing, guint field, const MpMetric *metric)
{
    g_autoptr(GString) unit = g_string_new(metric->unit.name);

    if (metric->unit.decimals > 0)
        g_string_append_printf(unit, "/%" G_GINT64_FORMAT, mp_power_of_ten(metric->unit.decimals));
    add_integer(packing->message, MP_PPROF_TYPE_NAME, put_string(packing, metric->name));
    add_integer(packing->message, MP_PPROF_TYPE_UNIT, put_string(packing, unit->str));
    put_field(packing, field, packing->message);
}

static void put_types(Packing *packing)
{
    const MpProfile *profile = packing->report->profile;
    const MpMetric *metric = packing->report->metric;

    put_string(packing, NULL);
    for (guint i = 0; i < profile->metrics->len; i++)
        put_type(packing, MP_PPROF_SAMPLE_TYPE, mp_profile_metric(profile, i));
    add_integer(packing->pending, MP_PPROF_DEFAULT_SAMPLE_TYPE, put_string(packing, metric->name));
    if (metric->period > 0) {
        put_type(packing, MP_PPROF_PERIOD_TYPE, metric);
        add_integer(packing->pending, MP_PPROF_PERIOD, (guint64)metric->period);
    }
}

static guint64 put_mapping(Packing *packing, const char *object)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(packing->mapping_ids, object));

    if (id != 0 || object == NULL)
        return id;
    id = g_hash_table_size(packing->mapping_ids) + 1;
    g_hash_table_insert(packing->mapping_ids, (gpointer)object, GUINT_TO_POINTER(id));
    add_integer(packing->message, MP_PPROF_ID, id);
    add_integer(packing->message, MP_PPROF_MAPPING_FILE, put_string(packing, object));
    add_integer(packing->message, MP_PPROF_MAPPING_HAS_FUNCTIONS, TRUE);
    put_field(packing, MP_PPROF_MAPPING, packing->message);
    return id;
}

/* pprof takes the first mapping for the program itself. */
static void put_main_mapping(Packing *packing)
{
    const MpProfile *profile = packing->report->profile;

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const char *object = profile->functions[id].object;

        if (object != NULL && object[0] != '[' && strstr(object, ".so") == NULL) {
            put_mapping(packing, object);
            return;
        }
    }
}

/*
 * pprof merges functions by name, so the names are those that tell namesakes apart. It would also
 * strip the parameters from a name that equals the system name.
 */
static void put_function(Packing *packing, MpFunctionId id)
{
    const MpFunction *function = &packing->report->profile->functions[id];
    const char *name = mp_report_name(packing->report, id);
    guint64 mapping = put_mapping(packing, function->object);
    guint32 number = packing->numbers[id] = ++packing->n_numbers;
    GString *message = packing->message;

    add_integer(message, MP_PPROF_ID, number);
    add_integer(message, MP_PPROF_FUNCTION_NAME, put_string(packing, name));
    if (strcmp(name, function->symbol) != 0)
        add_integer(message, MP_PPROF_FUNCTION_SYSTEM_NAME, put_string(packing, function->symbol));
    add_integer(message, MP_PPROF_FUNCTION_FILE, put_string(packing, function->file));
    put_field(packing, MP_PPROF_FUNCTION, message);

    add_integer(message, MP_PPROF_ID, number);
    add_integer(message, MP_PPROF_LOCATION_MAPPING, mapping);
    add_integer(packing->inner, MP_PPROF_LINE_FUNCTION, number);
    add_bytes(message, MP_PPROF_LOCATION_LINE, packing->inner);
    put_field(packing, MP_PPROF_LOCATION, message);
}

static void encode_labels(Packing *packing, const GArray *labels, GString *out)
{
    g_string_truncate(out, 0);
    for (guint i = 0; i < labels->len; i++) {
        MpLabel label = g_array_index(labels, MpLabel, i);

        add_integer(packing->inner, MP_PPROF_LABEL_KEY, put_string(packing, label.key));
        add_integer(packing->inner, MP_PPROF_LABEL_TEXT, put_string(packing, label.value));
        add_bytes(out, MP_PPROF_SAMPLE_LABEL, packing->inner);
    }
}

/* @path holds the numbers of the stack's @depth functions, root first. */
static void add_locations(Packing *packing, const guint32 *path, guint32 depth, guint32 limit)
{
    if (depth == 0)
        return;
    add_varint(packing->inner, path[depth - 1]);
    for (guint32 i = MIN(depth, limit) - 1; i-- > 0;)
        add_varint(packing->inner, path[i]);
    add_bytes(packing->message, MP_PPROF_SAMPLE_LOCATION, packing->inner);
}

static void put_samples(Packing *packing, const Forest *forest, const guint8 *written,
                        guint32 limit)
{
    const MpStacks *stacks = &forest->stacks;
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
            encode_labels(packing, mp_stacks_labels(stacks, id), labels);
        } else {
            if (packing->numbers[node.item] == 0)
                put_function(packing, node.item);
            path[depth++] = packing->numbers[node.item];
        }
        if (!entering || !written[id])
            continue;
        add_locations(packing, path, depth, limit);
        for (guint i = 0; i < packing->report->profile->metrics->len; i++)
            add_varint(packing->inner, (guint64)mp_column_get(&forest->costs[i], id));
        add_bytes(packing->message, MP_PPROF_SAMPLE_VALUE, packing->inner);
        g_string_append_len(packing->message, labels->str, (gssize)labels->len);
        put_field(packing, MP_PPROF_SAMPLE, packing->message);
    }
}

static void plant(Forest *forest, guint metric, const MpStacks *stacks, const MpColumn *costs)
{
    g_autofree MpNodeId *copies = MP_NEW_ARRAY(MpNodeId, stacks->count);
    g_autofree guint8 *live = mp_stacks_live_nodes(stacks, costs);

    for (MpNodeId id = 0; id < stacks->count; id++) {
        MpNode node = stacks->nodes[id];

        if (!live[id])
            continue;
        if (mp_node_is_root(node)) {
            const GArray *labels = mp_stacks_labels(stacks, id);

            copies[id] = mp_stacks_root(&forest->stacks, (gconstpointer)labels->data, labels->len);
        } else {
            copies[id] = mp_stacks_child(&forest->stacks, copies[node.parent], node.item);
        }

        /* The same costs fitted one column before. */
        if (!mp_column_add(&forest->costs[metric], copies[id], mp_column_get(costs, id)))
            g_assert_not_reached();
    }
}

/* The reported metric is unrolled as far as all the others together. */
static void plant_metric(Forest *forest, const MpReport *report, guint index)
{
    const MpProfile *profile = report->profile;
    const MpMetric *metric = mp_profile_metric(profile, index);

    if (metric->evidence == MP_EVIDENCE_STACKS) {
        plant(forest, index, &profile->stacks, &metric->columns[MP_COLUMN_NODE]);
        return;
    }

    g_autoptr(MpAnalysis) own = metric != report->metric ? mp_analysis_new(profile, metric) : NULL;
    g_autoptr(MpCallTree) tree =
        own != NULL ? mp_call_tree_new(own, MP_MAX_WRITTEN_NODES / (profile->metrics->len - 1))
                    : mp_call_tree_new(report->analysis, MP_MAX_WRITTEN_NODES);
    forest->inferred |= tree->inferred;
    plant(forest, index, &tree->stacks, &tree->costs);
}

static void put_profile(Packing *packing, GPtrArray *warnings)
{
    guint n_metrics = packing->report->profile->metrics->len;
    g_autofree MpColumn *costs = g_new0(MpColumn, n_metrics);
    Forest forest = { .costs = costs };

    mp_stacks_root(&forest.stacks, NULL, 0);
    for (guint i = 0; i < n_metrics; i++)
        plant_metric(&forest, packing->report, i);

    g_autofree guint8 *written = MP_NEW_ARRAY(guint8, forest.stacks.count);
    for (guint i = 0; i < n_metrics; i++) {
        for (MpNodeId id = 0; id < forest.stacks.count; id++)
            written[id] |= mp_column_get(&costs[i], id) != 0;
    }
    put_types(packing);
    put_main_mapping(packing);
    put_samples(packing, &forest, written,
                mp_written_stack_depth(&forest.stacks, written, forest.inferred, warnings));
    pack(packing, Z_FINISH);

    for (guint i = 0; i < n_metrics; i++)
        mp_column_clear(&costs[i]);
    mp_stacks_clear(&forest.stacks);
}

static gboolean write_pprof(MpReport *report, MpOutput *out, GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) inner = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(MpStrings) pool = mp_strings_new();
    g_autoptr(GHashTable) string_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mapping_ids = g_hash_table_new(NULL, NULL);
    g_autofree guint32 *numbers = MP_NEW_ARRAY(guint32, report->profile->n_functions);
    Packing packing = { .report = report,
                        .out = out,
                        .pending = pending,
                        .message = message,
                        .inner = inner,
                        .scratch = scratch,
                        .pool = pool,
                        .string_ids = string_ids,
                        .mapping_ids = mapping_ids,
                        .numbers = numbers };

    if (deflateInit2(&packing.gzip, PACKING_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return mp_fail(error, MP_ERROR_IO, "cannot start zlib's compressor");
    put_profile(&packing, report->warnings);
    deflateEnd(&packing.gzip);
    return TRUE;
}

const MpWriter mp_pprof_writer = { .name = "pprof",
                                   .extensions = ".pb.gz .pprof .pprof.gz",
                                   .binary = TRUE,
                                   .saves = TRUE,
                                   .write = write_pprof };
