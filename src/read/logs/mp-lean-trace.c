/*
 * A node's self cost is its value less those of its timed children. Its function is its class,
 * unless its message names a declaration. No unit is printed: a tree in which every value is whole
 * is in heartbeats.
 */
#include "read/logs/mp-lean-trace.h"

#include "read/mp-sample.h"

enum {
    LEVEL = 2, /* spaces; the further lines of a message are two levels or more past its node */
    DECIMALS = 6,
    MILLION = 1000000,
    NANOSECONDS_PER_MILLIONTH = 1000,
    /* Beside trees in seconds, smaller whole values are seconds that happen to be round. */
    MIN_HEARTBEATS = 1000
};

/* A timed node whose children may follow. Values are in millionths. */
typedef struct {
    gsize indent;
    gsize line;
    gsize cost;       /* an index into MpLeanTrace.tree */
    gint64 remaining; /* what its printed value leaves for more children, allowing for rounding */
    gboolean is_task;
} OpenNode;

typedef struct {
    MpNodeId node;
    gint64 self;
    guint32 line;  /* an index into the profile's lines, or MP_NONE */
    gint64 called; /* from that line; only roots have this, so that no cost is counted twice */
} NodeCost;

struct MpLeanTrace {
    MpLog *log;
    MpSampleBuilder builder;
    GString *symbol;
    MpNodeId root;

    GArray *path; /* OpenNode */
    GArray *tree; /* NodeCost */
    gboolean tree_in_seconds;
    gsize max_indent; /* at which a line is a node, and not part of a message */

    /* Costs wait here until the end of the log shows which metrics there are. */
    MpMetric *nanoseconds;
    MpMetric *whole; /* of the trees with whole values only */
    gboolean has_seconds;
    gboolean has_excess;
    gint64 largest_whole;
};

MpMetric mp_lean_trace_metric(gboolean in_heartbeats)
{
    return (MpMetric){ .name = "trace",
                       .unit = { in_heartbeats ? MP_HEARTBEATS : MP_NANOSECONDS, 0 },
                       .kind = in_heartbeats ? MP_KIND_EXACT : MP_KIND_TIMED,
                       .evidence = MP_EVIDENCE_STACKS };
}

MpLeanTrace *mp_lean_trace_new(MpLog *log)
{
    MpLeanTrace *trace = g_new0(MpLeanTrace, 1);

    trace->log = log;
    trace->builder = mp_sample_builder(log->reading);
    trace->nanoseconds = g_new0(MpMetric, 1);
    trace->whole = g_new0(MpMetric, 1);
    trace->symbol = g_string_new(NULL);
    trace->root = MP_NONE;
    trace->path = g_array_new(FALSE, FALSE, sizeof(OpenNode));
    trace->tree = g_array_new(FALSE, FALSE, sizeof(NodeCost));
    trace->max_indent = G_MAXSIZE;
    return trace;
}

void mp_lean_trace_free(MpLeanTrace *trace)
{
    g_string_free(trace->symbol, TRUE);
    g_array_unref(trace->path);
    g_array_unref(trace->tree);
    mp_sample_builder_clear(&trace->builder);
    mp_metric_free(trace->nanoseconds);
    mp_metric_free(trace->whole);
    g_free(trace);
}

/* Takes "[WORD]" and the space after it. */
static gboolean take_bracketed(MpText *rest, MpText *out_word)
{
    if (!mp_text_has_prefix(*rest, "["))
        return FALSE;
    *out_word = mp_text_skip(mp_text_take_field(rest, ' '), 1);
    return mp_text_take_suffix(out_word, "]") && out_word->len > 0;
}

static gboolean take_value(MpText *rest, MpLeanNode *node)
{
    MpText after = *rest;
    MpText figure;

    if (!take_bracketed(&after, &figure))
        return FALSE;
    node->has_unit = mp_text_take_suffix(&figure, "s");
    if (figure.len <= DECIMALS + 1 || figure.data[figure.len - DECIMALS - 1] != '.' ||
        !mp_log_parse_decimal(figure, DECIMALS, &node->value))
        return FALSE;
    *rest = after;
    return TRUE;
}

static gboolean take_mark(MpText *rest)
{
    if (!mp_text_take_prefix(rest, "✅") && !mp_text_take_prefix(rest, "❌") &&
        !mp_text_take_prefix(rest, "💥"))
        return FALSE;
    mp_text_take_prefix(rest, "\uFE0F");
    mp_text_take_prefix(rest, " ");
    return TRUE;
}

static gboolean is_one_of(MpText word, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (mp_text_is(word, *words))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_lean_class(MpText trace_class)
{
    static const char *const FAMILIES[] = { "Elab",   "Meta",    "Kernel", "Compiler", "compiler",
                                            "Tactic", "addDecl", "aesop",  NULL };

    return g_ascii_isalpha(trace_class.data[0]) &&
           is_one_of(mp_text_take_field(&trace_class, '.'), FAMILIES);
}

gboolean mp_lean_parse_node(MpText text, gsize indent, MpLeanNode *out_node)
{
    *out_node = (MpLeanNode){ .indent = indent };
    if (indent % LEVEL != 0 || !take_bracketed(&text, &out_node->trace_class))
        return FALSE;
    if (!take_value(&text, out_node))
        out_node->value = MP_UNKNOWN;

    /* Loggers print "[INFO] [1612345678.123456] ...", so a root has to show that it is Lean's. */
    gboolean marked = take_mark(&text);
    out_node->message = text;
    return marked || indent > 0 || is_lean_class(out_node->trace_class);
}

/* "theorem foo" from "@[simp] private theorem foo (n : Nat) : ...", or nothing. */
static MpText declared_by_command(MpText command)
{
    static const char *const MODIFIERS[] = { "private",       "protected", "public",
                                             "noncomputable", "partial",   "unsafe",
                                             "nonrec",        "meta",      NULL };
    static const char *const KEYWORDS[] = { "theorem",   "lemma",     "def",   "abbrev", "instance",
                                            "structure", "inductive", "class", "opaque", NULL };
    MpText keyword;

    if (mp_text_has_prefix(command, "@["))
        mp_text_take_field(&command, ']');
    do {
        keyword = mp_text_take_word(&command);
    } while (is_one_of(keyword, MODIFIERS));

    MpText name = mp_text_take_word(&command);
    if (!is_one_of(keyword, KEYWORDS) || name.len == 0 || strchr(":([{", name.data[0]) != NULL)
        return mp_text("");
    return mp_text_between(keyword.data, mp_text_end(name));
}

/* The part of the node's message that names a declaration, or nothing. */
static MpText declared_by(const MpLeanNode *node)
{
    MpText trace_class = node->trace_class;
    MpText message = node->message;

    if (mp_text_is(trace_class, "Elab.command"))
        return declared_by_command(message);

    gboolean names_one =
        mp_text_is(trace_class, "Elab.definition.value") ||
        mp_text_is(trace_class, "Elab.definition.header") ||
        mp_text_is(trace_class, "Meta.realizeConst") ||
        (mp_text_is(trace_class, "Elab.async") &&
         mp_text_has_prefix(message, "elaborating proof of ")) ||
        (mp_text_is(trace_class, "Kernel") &&
         mp_text_has_prefix(message, "typechecking declarations [")) ||
        (mp_text_is(trace_class, "addDecl") &&
         mp_text_has_prefix(message, "adding declarations [")) ||
        (mp_text_is(trace_class, "Compiler") && mp_text_has_prefix(message, "compiling: ["));
    return names_one ? message : mp_text("");
}

static MpFunctionId function_of(MpLeanTrace *trace, const MpLeanNode *node, MpText file)
{
    MpFunctionKey key = { .symbol = node->trace_class, .file = file };
    MpText declared = declared_by(node);

    if (declared.len > 0) {
        mp_log_copy(trace->symbol, key.symbol);
        key.symbol = mp_string_text(mp_append_text(g_string_append(trace->symbol, ": "), declared));
    }
    return mp_log_function(trace->log, &key, node->trace_class);
}

/* Adds @cost * @factor at @index in one of the columns that trees have. */
static void add_cost(MpLeanTrace *trace, MpMetric *metric, MpColumnId column, guint32 index,
                     gint64 cost, gint64 factor)
{
    gboolean fits = !__builtin_mul_overflow(cost, factor, &cost);

    if (column == MP_COLUMN_NODE) {
        mp_sample_place_at(&trace->builder, index);
        fits = fits && mp_sample_add_cost(&trace->builder, metric, cost);
    } else if (index != MP_NONE) {
        fits = fits && mp_metric_add(metric, column, index, cost);
    }
    mp_log_check_overflow(trace->log, fits);
}

void mp_lean_trace_end_tree(MpLeanTrace *trace)
{
    gboolean in_seconds = trace->tree_in_seconds;
    MpMetric *metric = in_seconds ? trace->nanoseconds : trace->whole;
    gint64 factor = in_seconds ? NANOSECONDS_PER_MILLIONTH : 1;
    gint64 whole = 0;

    for (guint i = 0; i < trace->tree->len; i++) {
        NodeCost cost = g_array_index(trace->tree, NodeCost, i);
        gint64 self = in_seconds ? cost.self : cost.self / MILLION;

        add_cost(trace, metric, MP_COLUMN_NODE, cost.node, self, factor);
        whole += in_seconds ? 0 : self;
        if (cost.line == MP_NONE)
            continue;
        add_cost(trace, metric, MP_COLUMN_LINE, cost.line, self, factor);
        add_cost(trace, metric, MP_COLUMN_LINE_CALLED, cost.line,
                 in_seconds ? cost.called : cost.called / MILLION, factor);
    }
    trace->largest_whole = MAX(trace->largest_whole, whole);
    trace->has_seconds |= trace->tree_in_seconds;
    trace->tree_in_seconds = FALSE;
    trace->max_indent = G_MAXSIZE;
    g_array_set_size(trace->tree, 0);
    g_array_set_size(trace->path, 0);
}

/* Returns: (nullable): the timed node that one at @indent is under. */
static OpenNode *find_parent(MpLeanTrace *trace, gsize indent)
{
    GArray *path = trace->path;
    guint depth = path->len;

    while (depth > 0 && g_array_index(path, OpenNode, depth - 1).indent >= indent)
        depth--;
    if (depth == 0) {
        mp_lean_trace_end_tree(trace);
        return NULL;
    }
    if (depth < path->len)
        g_array_set_size(path, depth);
    return &g_array_index(path, OpenNode, depth - 1);
}

/*
 * Deep in a tree Lean may print a node under a later sibling, which it then exceeds. Under a root
 * that is a whole command or task, an excess is damage. Returns whether to keep the child.
 */
static gboolean allow_excess(MpLeanTrace *trace, const OpenNode *parent)
{
    MpLog *log = trace->log;

    if (parent->is_task) {
        mp_log_damage(log, mp_log_line(log),
                      "expected the children of the node on line %zu to add up to at most its "
                      "value, found more",
                      parent->line);
        return FALSE;
    }
    if (!trace->has_excess) {
        mp_warn(log->profile->warnings, "trace-excess",
                "%s:%zu: this node's children come to more than its value; wherever that happens "
                "they are reduced to fit",
                log->reading->input->path, parent->line);
    }
    trace->has_excess = TRUE;
    return TRUE;
}

/* Moves the child's cost out of its parent's self cost. Each value may have been rounded up. */
static gboolean take_from_parent(MpLeanTrace *trace, OpenNode *parent, NodeCost *child)
{
    NodeCost *own = &g_array_index(trace->tree, NodeCost, parent->cost);

    if (child->self - 1 > parent->remaining && !allow_excess(trace, parent))
        return FALSE;
    parent->remaining = MAX(parent->remaining - child->self + 1, 0);
    child->self = MIN(child->self, own->self);
    child->node = own->node;
    own->self -= child->self;
    own->called += parent->cost == 0 ? child->self : 0;
    return TRUE;
}

void mp_lean_trace_add(MpLeanTrace *trace, const MpLeanNode *node, MpText file)
{
    if (node->indent > trace->max_indent)
        return;

    OpenNode *parent = find_parent(trace, node->indent);
    trace->max_indent = node->indent + LEVEL;
    if (node->value == MP_UNKNOWN)
        return;
    if (trace->root == MP_NONE)
        trace->root = mp_sample_root(&trace->builder, NULL, 0);

    NodeCost cost = { trace->root, node->value, MP_NONE, 0 };
    if (parent != NULL && !take_from_parent(trace, parent, &cost)) {
        trace->max_indent = node->indent;
        return;
    }

    gboolean is_task = node->indent == 0 && (mp_text_is(node->trace_class, "Elab.command") ||
                                             mp_text_is(node->trace_class, "Elab.async"));
    OpenNode open = { node->indent, mp_log_line(trace->log), trace->tree->len, node->value,
                      is_task };
    MpFunctionId function = function_of(trace, node, file);
    if (node->source.file != NULL)
        cost.line =
            mp_profile_line(trace->log->profile, function, node->source.file, node->source.line);
    cost.node = mp_sample_child(&trace->builder, cost.node, function);
    if (cost.node == MP_NONE) {
        mp_fail_too_deep(trace->log->error == NULL ? &trace->log->error : NULL,
                         mp_log_position(trace->log, open.line));
        return;
    }
    g_array_append_val(trace->path, open);
    g_array_append_val(trace->tree, cost);
    trace->tree_in_seconds |= node->has_unit || node->value % MILLION != 0;
}

static void add_metric(MpLeanTrace *trace, gboolean in_heartbeats, MpMetric *costs)
{
    MpMetric like = mp_lean_trace_metric(in_heartbeats);

    memcpy(mp_log_metric(trace->log, "Lean", &like)->columns, costs->columns, sizeof like.columns);
    *costs = (MpMetric){ 0 };
}

void mp_lean_trace_finish(MpLeanTrace *trace)
{
    MpLog *log = trace->log;

    if (trace->root == MP_NONE)
        return;
    if (trace->path->len > 0)
        mp_reading_warn_if_cut(log->reading);
    mp_lean_trace_end_tree(trace);
    log->profile->facts |= MP_FACT_FILES_ARE_MODULES;

    gboolean has_heartbeats = trace->largest_whole >= (trace->has_seconds ? MIN_HEARTBEATS : 1);
    for (MpColumnId column = 0; column < MP_N_COLUMNS && !has_heartbeats; column++) {
        const MpColumn *seconds = &trace->whole->columns[column];

        for (guint32 i = 0; i < seconds->capacity; i++)
            add_cost(trace, trace->nanoseconds, column, i, seconds->costs[i],
                     (gint64)MILLION * NANOSECONDS_PER_MILLIONTH);
    }
    if (trace->has_seconds || !has_heartbeats)
        add_metric(trace, FALSE, trace->nanoseconds);
    if (has_heartbeats)
        add_metric(trace, TRUE, trace->whole);
}
