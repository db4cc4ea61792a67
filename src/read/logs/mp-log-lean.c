/*
 * Lean's output as `lean`, `lean --json` and `lake build` frame it. This finds where each run of
 * Lean begins and ends and what it compiled, and hands its lines to the two profilers' modules.
 */
#include "read/logs/mp-lean-message.h"
#include "read/logs/mp-lean-times.h"
#include "read/logs/mp-lean-trace.h"

enum {
    MAX_ICON_BYTES = 8
};

typedef struct {
    MpLog *log;
    MpLeanTimes *times;
    MpLeanTrace *trace;
    GHashTable *counted; /* the names of the modules that have had costs */

    /* With the streams saved apart, items cannot be matched to blocks, so all is one run. */
    gboolean streams_apart, has_many_files;

    MpLeanMessage message;
    MpLogSource source; /* of the current message */

    /* The current run. */
    GString *file;      /* the module or file, if the log has named it */
    gboolean is_module; /* it is from Lake's heading */
    gboolean replayed;
    gboolean repeated; /* replayed, and already counted from this log */
    gboolean has_costs;
    gboolean in_block;

    GString *partial;   /* the start of a line that standard error interrupted */
    gsize partial_line; /* the last line that standard error wrote there */

    gsize n_built;
    gsize n_replayed;
    gsize n_repeated;
} Lean;

static gpointer start(MpLog *log)
{
    Lean *lean = g_new0(Lean, 1);

    lean->log = log;
    lean->times = mp_lean_times_new(log);
    lean->trace = mp_lean_trace_new(log);
    lean->counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lean->streams_apart = log->reading->file->companions->len > 0;
    lean->message = (MpLeanMessage){ g_string_new(NULL), g_string_new(NULL), 0 };
    lean->file = g_string_new(NULL);
    lean->partial = g_string_new(NULL);
    return lean;
}

static void free_lean(gpointer state)
{
    Lean *lean = state;

    mp_lean_times_free(lean->times);
    mp_lean_trace_free(lean->trace);
    g_hash_table_unref(lean->counted);
    g_string_free(lean->message.data, TRUE);
    g_string_free(lean->message.file, TRUE);
    g_string_free(lean->file, TRUE);
    g_string_free(lean->partial, TRUE);
    g_free(lean);
}

/* Notes that the run has a cost. Returns whether to count it. */
static gboolean note_cost(Lean *lean)
{
    if (!lean->has_costs && lean->is_module) {
        gboolean is_new = g_hash_table_add(lean->counted, g_strdup(lean->file->str));

        lean->repeated = lean->replayed && !is_new;
        lean->n_repeated += lean->repeated ? 1 : 0;
        lean->n_replayed += lean->replayed && is_new ? 1 : 0;
        lean->n_built += lean->replayed ? 0 : 1;
    }
    lean->has_costs = TRUE;
    return !lean->repeated;
}

static void end_run(Lean *lean)
{
    if (lean->streams_apart)
        lean->has_many_files = TRUE;
    else
        mp_lean_times_end_run(lean->times, mp_string_text(lean->file));
    lean->source.file = NULL;
    mp_lean_trace_end_tree(lean->trace);
    g_string_truncate(lean->file, 0);
    lean->is_module = lean->replayed = lean->repeated = FALSE;
    lean->has_costs = lean->in_block = FALSE;
}

/* A message is about @line of @file. Lines before the first such message are of that run. */
static void enter_message(Lean *lean, MpText file, gint64 line)
{
    if (lean->in_block || (!lean->is_module && lean->file->len > 0 &&
                           !mp_text_equal(file, mp_string_text(lean->file))))
        end_run(lean);
    if (lean->file->len == 0)
        mp_append_text(lean->file, file);
    if (lean->log->reading->options->needs_lines && line > 0 && line <= G_MAXINT32)
        lean->source = (MpLogSource){ mp_profile_string(lean->log->profile, file), (guint32)line };
}

/* Passes over digits and the @separator after them. */
static gboolean skip_number(MpText *rest, char separator)
{
    gint64 number;

    return mp_text_to_count(mp_text_take_field(rest, separator), &number);
}

/* Lake's "ℹ [2/6] Built Demo.Queue (4.3s)". */
static gboolean take_heading(Lean *lean, MpText line)
{
    gsize icon = 1;

    while (icon < MIN(line.len, MAX_ICON_BYTES) && line.data[icon] != ' ')
        icon++;
    line = mp_text_skip(line, icon);
    if (!mp_text_take_prefix(&line, " [") || !skip_number(&line, '/') || !skip_number(&line, ']'))
        return FALSE;
    mp_text_take_prefix(&line, " (Optional)");

    MpText verb = mp_text_take_word(&line);
    MpText module = mp_text_take_word(&line);
    gboolean replayed = mp_text_is(verb, "Replayed") || mp_text_is(verb, "Replaying");
    if ((!replayed && !mp_text_is(verb, "Built") && !mp_text_is(verb, "Building")) ||
        (line.len > 0 && !mp_text_has_prefix(line, " (")))
        return FALSE;

    end_run(lean);
    mp_append_text(lean->file, module);
    lean->is_module = TRUE;
    lean->replayed = replayed;
    return TRUE;
}

/* Takes "Demo/Queue.lean:1:0: " from the start of one of Lake's messages. */
static void take_location(Lean *lean, MpText *message)
{
    MpText rest = *message;
    MpText file = { message->data, 0 };

    while (rest.len > 0 && !mp_text_has_suffix(file, ".lean"))
        file = mp_text_between(file.data, mp_text_end(mp_text_take_field(&rest, ':')));

    gint64 line;
    if (!mp_text_to_count(mp_text_take_field(&rest, ':'), &line) || !skip_number(&rest, ':'))
        return;
    while (mp_text_take_prefix(&file, "./")) {
    }
    enter_message(lean, file, line);
    mp_text_take_prefix(&rest, " ");
    *message = rest;
}

static gboolean take_node(Lean *lean, MpText line)
{
    gsize indent = 0;
    MpLeanNode node;

    while (indent < line.len && line.data[indent] == ' ')
        indent++;
    if (!mp_lean_parse_node(mp_text_skip(line, indent), indent, &node))
        return FALSE;
    if (node.value != MP_UNKNOWN && lean->in_block)
        end_run(lean);
    node.source = lean->source;
    if (node.value == MP_UNKNOWN || note_cost(lean))
        mp_lean_trace_add(lean->trace, &node, mp_string_text(lean->file));
    return node.value != MP_UNKNOWN;
}

static gboolean take_item(Lean *lean, MpText line)
{
    MpText label;
    gint64 time;

    if (!mp_lean_parse_item(line, &label, &time))
        return FALSE;
    if (lean->in_block || !lean->has_costs) {
        gboolean known = mp_lean_times_knows(lean->times, label);

        if (lean->in_block && !known)
            return FALSE;
        if (lean->in_block)
            end_run(lean);
        if (known)
            note_cost(lean);
    }
    return !lean->repeated && mp_lean_times_add_item(lean->times, label, time, lean->source);
}

/* One line of what Lean itself wrote. */
static gboolean take_message_line(Lean *lean, MpText line)
{
    if (line.len == 0)
        return FALSE;
    if (line.data[0] == '[' || line.data[0] == ' ')
        return take_node(lean, line);
    return line.data[line.len - 1] == 's' && take_item(lean, line);
}

/* A line of `lean --json`. Only those that may hold figures are worth parsing. */
static gboolean take_json(Lean *lean, MpText line)
{
    gboolean is_lean = mp_text_has_prefix(line, "{\"caption\":");
    gboolean is_cut = is_lean && !mp_text_has_suffix(line, "}");

    if (!is_cut && mp_text_find(line, " took ") == NULL && mp_text_find(line, "] [") == NULL)
        return is_lean;
    if (!is_lean && mp_text_find(line, "\"fileName\"") == NULL)
        return FALSE;

    if (!mp_lean_parse_message(line, &lean->message)) {
        if (is_lean)
            mp_log_expected(lean->log, "a whole message of lean --json", line);
        return is_lean;
    }

    MpText data = mp_string_text(lean->message.data);
    if (data.len > 0)
        enter_message(lean, mp_string_text(lean->message.file), lean->message.line);
    while (data.len > 0)
        take_message_line(lean, mp_text_take_line(&data));
    lean->source.file = NULL;
    return is_lean;
}

static void open_block(Lean *lean)
{
    if (lean->in_block)
        end_run(lean);
    lean->in_block = TRUE;
    if (note_cost(lean))
        mp_lean_times_open_block(lean->times);
}

static gboolean take_whole_line(Lean *lean, MpText line)
{
    if (line.data[0] == ' ' || line.data[0] == '\t') {
        return (lean->in_block && !lean->repeated && mp_lean_times_take_row(lean->times, line)) ||
               take_node(lean, line);
    }
    if (mp_text_has_suffix(line, MP_LEAN_BLOCK_HEADING)) {
        open_block(lean);
        return TRUE;
    }
    if (mp_text_take_prefix(&line, "info: ")) {
        lean->source.file = NULL;
        take_location(lean, &line);
        return take_message_line(lean, line);
    }
    if (line.data[0] == '{')
        return take_json(lean, line);
    if (mp_text_has_prefix(line, "Build completed successfully") ||
        mp_text_is(line, "error: build failed")) {
        if (lean->is_module)
            end_run(lean);
        return TRUE;
    }
    return take_message_line(lean, line) || take_heading(lean, line);
}

/*
 * Lean writes a long message in pieces, and its interpreter's items come from other threads, on
 * standard error. In a merged log they appear inside a line, which continues after them.
 */
static gboolean take_interleaved_item(Lean *lean, MpText line)
{
    MpText label;
    gint64 time;

    if (!mp_lean_parse_item(line, &label, &time))
        return FALSE;

    const char *item = mp_text_find(label, "interpretation of ");
    if (item == NULL)
        return FALSE;
    g_string_append_len(lean->partial, line.data, item - line.data);
    lean->partial_line = mp_log_line(lean->log);
    take_item(lean, mp_text_between(item, mp_text_end(line)));
    return TRUE;
}

static void complete_partial_line(Lean *lean, MpText rest)
{
    mp_append_text(lean->partial, rest);
    take_whole_line(lean, mp_string_text(lean->partial));
    g_string_truncate(lean->partial, 0);
}

static gboolean take(gpointer state, MpText line)
{
    Lean *lean = state;

    if (lean->partial->len > 0 && mp_log_line(lean->log) != lean->partial_line + 1)
        complete_partial_line(lean, mp_text("")); /* the rest of it was blank */
    if (lean->partial->len > 0) {
        if (!take_interleaved_item(lean, line))
            complete_partial_line(lean, line);
        return TRUE;
    }

    gboolean may_be_interleaved = line.data[0] == ' ' || line.data[0] == '[' || line.data[0] == '{';
    if (may_be_interleaved && line.data[line.len - 1] == 's' && !lean->in_block &&
        take_interleaved_item(lean, line))
        return TRUE;
    return take_whole_line(lean, line);
}

static void finish(gpointer state)
{
    Lean *lean = state;
    GPtrArray *warnings = lean->log->profile->warnings;

    if (lean->partial->len > 0)
        complete_partial_line(lean, mp_text(""));
    mp_lean_times_finish(lean->times,
                         lean->has_many_files ? mp_text("") : mp_string_text(lean->file));
    mp_lean_trace_finish(lean->trace);
    if (lean->n_replayed > 0) {
        mp_warn(warnings, "replayed",
                "Lake replayed %zu module%s: those figures are from an earlier build",
                lean->n_replayed, mp_plural((gint64)lean->n_replayed));
    }
    if (lean->n_replayed > 0 && lean->n_built == 0) {
        lean->log->profile->facts |= MP_FACT_REPLAYED;
        mp_warn(warnings, "all-replayed", "Lake built nothing in this log");
    }
    if (lean->n_repeated > 0) {
        mp_warn(warnings, "replayed",
                "Lake replayed %zu module%s from earlier in the log: those figures count once",
                lean->n_repeated, mp_plural((gint64)lean->n_repeated));
    }
}

const MpLogGrammar mp_lean_grammar = { "lean", "the output of Lean's profiler or trace.profiler",
                                       start,  take,
                                       finish, free_lean };
