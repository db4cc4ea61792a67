/* Folded stacks of the reported metric, in the order of their frames' names. */
#include "base/mp-memory.h"
#include "base/mp-sort.h"
#include "write/mp-stack-depth.h"
#include "write/mp-writers.h"

typedef struct {
    const MpReport *report;
    MpOutput *out;
    const MpCallTree *tree;
    const char **frames; /* by function: pooled; NULL for one that is not in the tree */
} Folding;

/* The format has no escapes: a name must not hold a semicolon, lose a blank or start a comment. */
static void format_frame(GString *out, MpText name)
{
    g_string_truncate(out, 0);
    mp_escape(out, name.len > 0 ? name : mp_text("?"), MP_ESCAPE_MIDLINE);
    g_strdelimit(out->str, ";", ':');
    if (out->str[out->len - 1] == ' ')
        g_string_append(g_string_truncate(out, out->len - 1), "\\x20");
    if (out->str[0] == ' ')
        g_string_prepend(g_string_erase(out, 0, 1), "\\x20");
    else if (out->str[0] == '#' && (out->len == 1 || out->str[1] == ' '))
        g_string_prepend(g_string_erase(out, 0, 1), "\\x23");
}

static const char *frame_text(guint32 function, guint index G_GNUC_UNUSED, gconstpointer frames)
{
    return ((const char *const *)frames)[function];
}

/* Fills in the frames. Returns: (transfer full): for each function, its place in their order. */
static guint32 *format_frames(const Folding *folding, MpStrings *strings)
{
    const MpStacks *stacks = &folding->tree->stacks;
    guint32 n_functions = folding->report->profile->n_functions;
    g_autofree MpFunctionId *order = MP_NEW_ARRAY(MpFunctionId, n_functions);
    g_autoptr(GString) frame = g_string_new(NULL);
    guint32 *ranks = MP_NEW_ARRAY(guint32, n_functions);
    guint32 count = 0;

    for (MpNodeId id = 1; id < stacks->count; id++) {
        MpFunctionId function = stacks->nodes[id].item;

        if (folding->frames[function] != NULL)
            continue;
        format_frame(frame, mp_text(mp_report_name(folding->report, function)));
        folding->frames[function] = mp_strings_copy(strings, mp_string_text(frame));
        order[count++] = function;
    }
    mp_sort(order, count, &(MpOrder){ .n_texts = 1, .text = frame_text, .data = folding->frames });
    for (guint32 i = 0; i < count; i++)
        ranks[order[i]] = i;
    return ranks;
}

static MpText frame_of(const Folding *folding, MpNodeId node)
{
    return mp_pooled_text(folding->frames[folding->tree->stacks.nodes[node].item]);
}

/* GitHub Actions obeys a line that starts with "::". An empty frame before the name avoids that. */
static void start_line(MpOutput *out, MpText first_frame)
{
    if (mp_text_has_prefix(first_frame, "::"))
        mp_put_char(out, ';');
}

static void put_weight(const Folding *folding, MpNodeId node)
{
    MpNumberText room;

    mp_put_char(folding->out, ' ');
    mp_put_text(folding->out,
                mp_format_plain(&room, (MpCost)mp_column_get(&folding->tree->costs, node),
                                folding->report->metric->unit.decimals));
    mp_put_char(folding->out, '\n');
}

static void put_marker_text(MpOutput *out, const char *key, const char *value)
{
    g_autoptr(GString) frame = g_string_new(NULL);

    format_frame(frame, mp_text(value));
    mp_put_format(out, ";%s=%s", key, frame->str);
}

/*
 * Describes a metric that would not read back the same as a plain count of samples, and returns
 * whether it did. Other tools may refuse a comment, but all pass over a stack of weight 0.
 * The mean weight of a sample, unlike their number, still holds if lines are taken out.
 */
static gboolean put_marker(const MpReport *report, MpOutput *out)
{
    const MpMetric *metric = report->metric;
    gboolean is_count = strcmp(metric->unit.name, MP_COUNT) == 0;
    gint64 samples = mp_profile_samples(report->profile, metric);
    gboolean is_weighted =
        metric->period > 1 ||
        (samples != metric->total && (metric->samples > 0 || metric->samples_metric != NULL));
    MpNumberText room;

    if (is_count && metric->kind == MP_KIND_SAMPLED && !is_weighted &&
        metric->kind_is_guessed == (metric->unit.decimals > 0))
        return FALSE;
    mp_put_format(out, "[mprofc];%s%s", mp_kind_name(metric->kind),
                  metric->kind_is_guessed ? "?" : "");
    if (strcmp(metric->name, MP_COUNT) != 0)
        put_marker_text(out, "metric", metric->name);
    if (!is_count)
        put_marker_text(out, "unit", metric->unit.name);
    if (metric->period > 0)
        put_marker_text(out, "period",
                        mp_format_plain(&room, (MpCost)metric->period, metric->unit.decimals).data);
    else if (samples > 0)
        put_marker_text(
            out, "mean",
            mp_format_plain(&room, ABS((MpCost)metric->total) / samples, metric->unit.decimals)
                .data);
    mp_put(out, " 0\n");
    return TRUE;
}

static void put_stacks(const Folding *folding, const guint32 *ranks, const guint8 *written,
                       guint32 max_depth)
{
    g_autoptr(MpWalk) walk = mp_walk_new(&folding->tree->stacks, ranks);
    g_autoptr(GString) callers = g_string_new(NULL);
    guint32 depth = 0;
    gboolean entering;
    MpNodeId node;

    while (mp_walk_next(walk, &node, &entering)) {
        if (node == 0)
            continue;

        MpText frame = frame_of(folding, node);
        if (!entering) {
            if (depth-- < max_depth)
                g_string_truncate(callers, callers->len - frame.len - 1);
            continue;
        }
        if (written[node]) {
            start_line(folding->out, callers->len > 0 ? mp_string_text(callers) : frame);
            mp_put_text(folding->out, mp_string_text(callers));
            mp_put_text(folding->out, frame);
            put_weight(folding, node);
        }
        if (++depth < max_depth)
            g_string_append_c(g_string_append_len(callers, frame.data, (gssize)frame.len), ';');
    }
}

static gboolean write_folded(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(MpCallTree) tree = mp_call_tree_new(report->analysis, MP_MAX_WRITTEN_NODES);
    g_autoptr(MpStrings) strings = mp_strings_new();
    g_autofree const char **frames = MP_NEW_ARRAY(const char *, report->profile->n_functions);
    g_autofree guint8 *written = MP_NEW_ARRAY(guint8, tree->stacks.count);
    Folding folding = { report, out, tree, frames };
    g_autofree guint32 *ranks = format_frames(&folding, strings);

    for (MpNodeId id = 0; id < tree->stacks.count; id++) {
        written[id] = mp_column_get(&tree->costs, id) != 0;
        if (mp_column_get(&tree->costs, id) < 0)
            mp_warn(report->warnings, "negative-weights",
                    "some weights are negative, which readers of folded stacks refuse; "
                    "the pprof format holds them");
    }

    guint32 max_depth =
        mp_written_stack_depth(&tree->stacks, written, tree->inferred, report->warnings);

    if (!put_marker(report, out) && max_depth == 1 && tree->stacks.count > 1) {
        /* The format is recognised by a semicolon, which a flat profile would lack. */
        start_line(out, frame_of(&folding, 1));
        mp_put_text(out, frame_of(&folding, 1));
        mp_put_char(out, ';');
        mp_put_text(out, frame_of(&folding, 1));
        mp_put(out, " 0\n");
    }
    put_stacks(&folding, ranks, written, max_depth);
    if (written[0])
        put_weight(&folding, 0);
    return TRUE;
}

const MpWriter mp_folded_writer = {
    .name = "folded", .extensions = ".folded .collapsed", .saves = TRUE, .write = write_folded
};
