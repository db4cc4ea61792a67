/*
 * Massif's snapshots of the heap. One of them is reported: the peak. Its tree is inverted, so a
 * node's children are its callers, and the bytes that they do not account for end a stack there.
 *
 * Massif looks for a peak only when memory is freed. So a heap that grows until the end has a later
 * snapshot that is larger than the marked peak, or has no marked peak at all.
 */
#include "read/mp-readers.h"
#include "read/valgrind/mp-valgrind-frame.h"

enum {
    MAX_DEPTH = 10000,   /* Massif's own maximum is 200, before inlined frames are added */
    PEAK_ACCURACY = 100, /* by default, a peak must be 1% above the last one to replace it */
};

typedef struct {
    guint depth;
    gint64 own;           /* bytes that none of its children has */
    gint64 children_left; /* while it is being read */
    gboolean has_frame;   /* the root has none, nor has a line for what is below the threshold */
    MpValgrindFrame frame;
} Node;

typedef struct {
    gint64 number, time;
    gint64 heap; /* bytes that were asked for */
    gint64 size; /* with overhead and stacks, which is what Massif's peak goes by */
    gboolean is_peak;
} Snapshot;

typedef struct {
    GArray *nodes; /* Node, in the file's order */
    MpStrings *strings;
} Tree;

typedef struct {
    MpReading *reading;
    MpInput *input;
    MpSampleBuilder builder;
    Tree tree, best_tree;
    Snapshot largest, best; /* of all, and of those with a tree; the size is -1 if there is none */
    gboolean has_peak, has_shrunk;
    gboolean is_after_rule; /* the last line was one that starts a snapshot */
} Parser;

static gboolean recognise_massif(MpText head)
{
    if (!mp_text_has_prefix(mp_text_trim_start(head), "desc:"))
        return FALSE;
    return mp_text_find(head, "\ntime_unit:") != NULL;
}

static void clear_tree(Tree *tree)
{
    g_clear_pointer(&tree->nodes, g_array_unref);
    g_clear_pointer(&tree->strings, mp_strings_free);
}

/* Skips comments and blank lines. */
static gboolean next_line(Parser *parser, MpText *out_line)
{
    while (mp_input_next_line(parser->input, out_line)) {
        MpText text = mp_text_trim(*out_line);

        if (text.len == 0)
            continue;
        parser->is_after_rule = mp_text_is(text, "#") || mp_text_has_prefix(text, "#-");
        if (text.data[0] != '#')
            return TRUE;
    }
    return FALSE;
}

static gboolean expected(const Parser *parser, const char *what, MpText found, GError **error)
{
    return mp_fail_expected(error, mp_input_position(parser->input), what, found);
}

static gboolean fail_cut(const Parser *parser, const char *what, GError **error)
{
    parser->reading->profile->facts |= MP_FACT_CUT;
    return mp_fail_at(error, MP_ERROR_MALFORMED, mp_input_position(parser->input),
                      "expected %s, found the end of the file; it is cut short", what);
}

static gboolean need_line(Parser *parser, const char *what, MpText *out_line, GError **error)
{
    return next_line(parser, out_line) || fail_cut(parser, what, error);
}

static gboolean parse_number(const Parser *parser, MpText line, const char *key, gint64 *out_value,
                             GError **error)
{
    MpText value = mp_text_trim(line);

    if (mp_text_take_prefix(&value, key) && mp_text_to_count(value, out_value))
        return TRUE;

    g_autofree char *what = g_strconcat(key, " and a number", NULL);
    return expected(parser, what, line, error);
}

static gboolean read_number(Parser *parser, const char *key, gint64 *out_value, GError **error)
{
    MpText line;

    return need_line(parser, key, &line, error) &&
           parse_number(parser, line, key, out_value, error);
}

/* "  n2: 16000 0x109397: ping (app.c:17)" */
static gboolean read_node(Parser *parser, Node *node, GError **error)
{
    MpText line;
    if (!need_line(parser, "the rest of the heap tree", &line, error))
        return FALSE;

    MpText rest = mp_text_trim(line);
    MpText children = mp_text_take_word(&rest);
    if (!mp_text_take_prefix(&children, "n") || !mp_text_take_suffix(&children, ":") ||
        !mp_text_to_count(children, &node->children_left) ||
        !mp_text_to_count(mp_text_take_word(&rest), &node->own))
        return expected(parser, "a node of the heap tree, as in \"n1: 400 0x...\"", line, error);
    if (parser->input->lacked_newline && !mp_text_has_suffix(rest, ")") &&
        !mp_text_has_suffix(rest, "???") && !mp_text_has_suffix(rest, "etc."))
        return expected(parser, "a whole last line; the file is cut short", line, error);

    rest = mp_text_trim_start(rest);
    if (node->depth == 0 || (node->children_left == 0 && mp_text_has_prefix(rest, "in ")))
        return TRUE;
    node->has_frame = mp_valgrind_frame_parse(
        mp_pooled_text(mp_strings_copy(parser->tree.strings, rest)), &node->frame);
    return node->has_frame || expected(parser, "an address and a function", rest, error);
}

static gboolean read_tree(Parser *parser, gint64 heap, GError **error)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint)); /* to the open nodes */

    clear_tree(&parser->tree);
    parser->tree = (Tree){ g_array_new(FALSE, FALSE, sizeof(Node)), mp_strings_new() };

    GArray *nodes = parser->tree.nodes;
    do {
        Node node = { .depth = path->len };
        if (!read_node(parser, &node, error))
            return FALSE;

        MpPosition at = mp_input_position(parser->input);
        gint64 *room = &heap;
        if (node.depth > MAX_DEPTH)
            return mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                              "expected a tree at most 10,000 deep, found a deeper one");
        if (node.depth > 0) {
            Node *parent = &g_array_index(nodes, Node, g_array_index(path, guint, path->len - 1));

            parent->children_left--;
            room = &parent->own;
        }
        if (node.own > *room)
            return mp_fail_at(error, MP_ERROR_MALFORMED, at,
                              "expected at most %" G_GINT64_FORMAT
                              " bytes, which is what its parent has left, found %" G_GINT64_FORMAT,
                              *room, node.own);
        *room -= node.own;
        g_array_append_val(path, nodes->len);
        g_array_append_val(nodes, node);
        while (
            path->len > 0 &&
            g_array_index(nodes, Node, g_array_index(path, guint, path->len - 1)).children_left ==
                0)
            g_array_set_size(path, path->len - 1);
    } while (path->len > 0);
    return TRUE;
}

/* A marked peak stands unless it was outgrown by more than Massif's own inaccuracy. */
static gboolean is_larger(const Snapshot *snapshot, const Snapshot *other)
{
    gint64 growth = snapshot->size - other->size;

    if (snapshot->is_peak)
        return growth >= -snapshot->size / PEAK_ACCURACY;
    return other->is_peak ? growth > other->size / PEAK_ACCURACY : growth > 0;
}

static void consider(Parser *parser, const Snapshot *snapshot, gboolean has_tree)
{
    gint64 time = MIN(snapshot->time, G_MAXINT64 / MP_NANOSECONDS_PER_MS) * MP_NANOSECONDS_PER_MS;

    parser->has_peak |= snapshot->is_peak;
    parser->has_shrunk |= snapshot->heap < parser->largest.heap;
    if (parser->reading->options->time.text != NULL &&
        !mp_sample_set_time(&parser->builder, MP_CLOCK_NONE, time))
        return;
    if (is_larger(snapshot, &parser->largest))
        parser->largest = *snapshot;
    if (has_tree && is_larger(snapshot, &parser->best)) {
        clear_tree(&parser->best_tree);
        parser->best = *snapshot;
        parser->best_tree = parser->tree;
        parser->tree = (Tree){ 0 };
    }
}

static gboolean read_snapshot(Parser *parser, MpText line, GError **error)
{
    Snapshot snapshot = { 0 };
    gint64 extra = 0, stacks = 0;

    if (!parse_number(parser, line, "snapshot=", &snapshot.number, error) ||
        !read_number(parser, "time=", &snapshot.time, error) ||
        !read_number(parser, "mem_heap_B=", &snapshot.heap, error) ||
        !read_number(parser, "mem_heap_extra_B=", &extra, error) ||
        !read_number(parser, "mem_stacks_B=", &stacks, error) ||
        !need_line(parser, "heap_tree=", &line, error))
        return FALSE;
    if (__builtin_add_overflow(snapshot.heap, extra, &snapshot.size) ||
        __builtin_add_overflow(snapshot.size, stacks, &snapshot.size) ||
        snapshot.size == G_MAXINT64)
        return mp_fail_overflow(error, mp_input_position(parser->input));

    line = mp_text_trim(line);
    snapshot.is_peak = mp_text_is(line, "heap_tree=peak");

    gboolean has_tree = snapshot.is_peak || mp_text_is(line, "heap_tree=detailed");
    if (!has_tree && !mp_text_is(line, "heap_tree=empty"))
        return expected(parser, "heap_tree= and empty, detailed or peak", line, error);
    if (has_tree && !read_tree(parser, snapshot.heap, error))
        return FALSE;
    consider(parser, &snapshot, has_tree);
    return TRUE;
}

/* An argument of the command may hold newlines. */
static gboolean read_header(Parser *parser, GError **error)
{
    MpProfile *profile = parser->reading->profile;
    MpText line;

    do {
        if (!need_line(parser, "time_unit:", &line, error))
            return FALSE;
        if (mp_text_take_prefix(&line, "cmd:") && !mp_text_has_nul(line))
            profile->origin.command = mp_profile_string(profile, mp_text_trim(line));
    } while (!mp_text_take_prefix(&line, "time_unit:"));
    if (parser->reading->options->time.text != NULL && !mp_text_is(mp_text_trim(line), "ms"))
        return mp_fail_at(error, MP_ERROR_USAGE, mp_input_position(parser->input),
                          "--time: expected snapshots with times; record with --time-unit=ms");
    return TRUE;
}

static gboolean read_snapshots(Parser *parser, GError **error)
{
    MpText line;

    if (!need_line(parser, "a snapshot", &line, error))
        return FALSE;
    do {
        if (!read_snapshot(parser, line, error))
            return FALSE;
    } while (next_line(parser, &line));
    if (parser->is_after_rule)
        return fail_cut(parser, "a snapshot", error);
    return parser->has_peak || !parser->has_shrunk || fail_cut(parser, "the peak snapshot", error);
}

/* Returns the bytes that are in some function. No sum passes the heap's size, so none overflows. */
static gint64 add_stacks(Parser *parser, MpMetric *metric, MpNodeId root)
{
    MpSampleBuilder *builder = &parser->builder;
    const GArray *nodes = parser->best_tree.nodes;
    gint64 placed = 0;

    for (guint i = 1; nodes != NULL && i < nodes->len; i++) {
        const Node *node = &g_array_index(nodes, Node, i);

        builder->count = node->depth - 1;
        if (node->has_frame &&
            !mp_sample_push(builder, mp_valgrind_frame_intern(builder->profile, &node->frame)))
            break;
        if (node->own == 0)
            continue;
        mp_sample_place(builder, root);
        if (!mp_sample_add_cost(builder, metric, node->own))
            break;
        placed += node->own;
    }
    mp_valgrind_frames_finish(builder->profile);
    return placed;
}

static gboolean fill_profile(Parser *parser, GError **error)
{
    MpProfile *profile = parser->reading->profile;
    MpMetric *metric =
        mp_profile_add_metric(profile, &(MpMetric){ .name = "peak",
                                                    .unit = { MP_BYTES },
                                                    .kind = MP_KIND_EXACT,
                                                    .evidence = MP_EVIDENCE_STACKS,
                                                    .description = "heap at its peak" });
    MpNodeId root = mp_sample_root(&parser->builder, NULL, 0);
    gint64 heap = MAX(parser->largest.heap, parser->best.heap);

    profile->source = mp_profile_string(profile, mp_text("Massif heap profile"));
    profile->mangling = MP_MANGLING_NATIVE;
    if (heap == 0) {
        mp_warn(profile->warnings, MP_WARNING_NO_COST, "%s: %s", parser->input->path,
                parser->largest.size < 0 ? "no snapshot is in the range of --time"
                                         : "nothing was on the heap in any snapshot");
    } else if (heap > parser->best.heap) {
        g_autofree char *rest = mp_describe_cost((MpCost)(heap - parser->best.heap), metric->unit);

        mp_warn(profile->warnings, "no-peak-tree",
                "%s: the largest snapshot, number %" G_GINT64_FORMAT
                ", has no tree, so %s of it is "
                "in no function; record with --detailed-freq=1",
                parser->input->path, parser->largest.number, rest);
    }

    gint64 placed = add_stacks(parser, metric, root);
    mp_sample_place_at(&parser->builder, root);
    return mp_sample_add_cost(&parser->builder, metric, heap - placed) ||
           mp_fail_overflow(error, mp_input_position(parser->input));
}

static gboolean read_massif(MpReading *reading, GError **error)
{
    Parser parser = { reading, reading->input, mp_sample_builder(reading), .largest.size = -1,
                      .best.size = -1 };
    GError *damage = NULL;
    gboolean done = read_header(&parser, error) &&
                    (read_snapshots(&parser, &damage) || mp_reading_skip(reading, damage, error)) &&
                    fill_profile(&parser, error);

    clear_tree(&parser.tree);
    clear_tree(&parser.best_tree);
    mp_sample_builder_clear(&parser.builder);
    return done;
}

const MpReader mp_massif_reader = {
    .name = "massif",
    .recognise = recognise_massif,
    .read = read_massif,
    .supports = MP_SUPPORTS_TIME,
};
