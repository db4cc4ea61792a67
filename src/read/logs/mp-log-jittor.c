/* Jittor's SimpleProfiler: for each timed scope, a header and five rows of seven buckets. */
#include "read/logs/mp-jittor-runs.h"

#define RULE "============================="

enum {
    N_BUCKETS = MP_JITTOR_BUCKETS,
    COLUMN_WIDTH = 9,
    MAX_COLUMN_WIDTH = 12,
    SHARE_DECIMALS = 9,
    WHOLE_SHARE = 1000000000,
};

typedef enum {
    ROW_BOUNDS,
    ROW_CALLS,
    ROW_CALL_SHARES,
    ROW_TIME_SHARES,
    ROW_LAST,
    N_ROWS, /* no block is open */
} RowId;

static const struct {
    const char *label;
    const char *expected;
} ROWS[N_ROWS] = {
    { "     ", "the bounds of seven buckets" },
    { "cnt: ", "the calls of seven buckets, adding up to cnt" },
    { "     ", "seven shares of the calls" },
    { "time:", "seven shares of the time, adding up to 1" },
    { "last:", "the last calls of seven buckets" },
};

typedef struct {
    MpLog *log;
    MpJittorRuns *runs;
    GString *first_line; /* of the log; it may be empty */

    /* The block being read. */
    GString *name;
    MpJittorBlock block;
    RowId next_row;
    gboolean is_confirmed; /* it has more than a header, which a program might quote */
    gsize last_line;
} Jittor;

static gpointer start(MpLog *log)
{
    Jittor *jittor = g_new0(Jittor, 1);

    jittor->log = log;
    jittor->runs = mp_jittor_runs_new(log);
    jittor->first_line = g_string_new(NULL);
    jittor->name = g_string_new(NULL);
    jittor->next_row = N_ROWS;
    return jittor;
}

static void free_jittor(gpointer state)
{
    Jittor *jittor = state;

    mp_jittor_runs_free(jittor->runs);
    g_string_free(jittor->first_line, TRUE);
    g_string_free(jittor->name, TRUE);
    g_free(jittor);
}

/* Takes " KEY VALUE" from the end of @rest. Returns the value, or nothing. */
static MpText take_last_field(MpText *rest, const char *key)
{
    MpText before = *rest;
    MpText value = mp_log_take_last_word(&before);

    if (!mp_text_is(mp_log_take_last_word(&before), key))
        return mp_text("");
    *rest = before;
    return value;
}

/* "NAME] cnt: 50 sum: 50 speed: 1e-05 total: 4.57 ms", from the right as NAME is free text. */
static gboolean parse_header(MpText rest, MpText *out_name, MpJittorBlock *out_block)
{
    MpText unit = mp_log_take_last_word(&rest);
    int scale = mp_text_is(unit, "ns")   ? 0
                : mp_text_is(unit, "us") ? 3
                : mp_text_is(unit, "ms") ? 6
                : mp_text_is(unit, "s")  ? 9
                                         : -1;

    *out_block = (MpJittorBlock){ .work = MP_UNKNOWN };
    if (scale < 0 ||
        !mp_log_parse_decimal(take_last_field(&rest, "total:"), scale, &out_block->time))
        return FALSE;
    if (take_last_field(&rest, "speed:").len > 0 &&
        !mp_text_to_integer(take_last_field(&rest, "sum:"), &out_block->work))
        return FALSE;
    if (!mp_text_to_count(take_last_field(&rest, "cnt:"), &out_block->calls))
        return FALSE;
    *out_name = rest;
    return mp_text_take_suffix(out_name, "]");
}

/* Whether @counts can be the row of calls, or else of last calls, in @block. */
static gboolean counts_fit(const MpJittorBlock *block, RowId row, const gint64 *counts)
{
    gint64 left = block->calls;

    for (int i = 0; i < N_BUCKETS; i++) {
        if (counts[i] > left)
            return FALSE;
        left -= row == ROW_CALLS ? counts[i] : 0;
    }
    return row != ROW_CALLS || left == 0;
}

static gboolean split_at_spaces(MpText text, gint64 *out_counts)
{
    for (int i = 0; i < N_BUCKETS; i++) {
        if (!mp_text_to_count(mp_text_take_word(&text), &out_counts[i]))
            return FALSE;
    }
    return text.len == 0;
}

static gboolean split_at_widths(MpText text, const gsize *widths, gint64 *out_counts)
{
    for (int i = 0; i < N_BUCKETS; i++) {
        if (widths[i] > text.len)
            return FALSE;

        MpText field = { text.data, widths[i] };
        MpText digits = widths[i] == COLUMN_WIDTH ? mp_text_trim_start(field) : field;
        if (!mp_text_to_count(digits, &out_counts[i]) || (digits.len > 1 && digits.data[0] == '0'))
            return FALSE;
        text = mp_text_skip(text, widths[i]);
    }
    return text.len == 0;
}

/* Figures of nine digits touch, and longer ones push the rest along: try each way to cut them. */
static gboolean parse_counts(MpText text, const MpJittorBlock *block, RowId row, gint64 *out_counts)
{
    gsize widths[N_BUCKETS];
    MpNumberText room;

    if (split_at_spaces(text, out_counts))
        return counts_fit(block, row, out_counts);

    gsize widest = MIN(mp_format_integer(&room, block->calls).len, MAX_COLUMN_WIDTH);
    for (int i = 0; i < N_BUCKETS; i++)
        widths[i] = COLUMN_WIDTH;
    while (!split_at_widths(text, widths, out_counts) || !counts_fit(block, row, out_counts)) {
        int i = 0;

        for (; i < N_BUCKETS && widths[i] >= widest; i++)
            widths[i] = COLUMN_WIDTH;
        if (i == N_BUCKETS)
            return FALSE;
        widths[i]++;
    }
    return TRUE;
}

/* Divides @total as the row does. Shares of nothing are printed as "nan". */
static gboolean parse_shares(MpText text, gint64 total, gint64 *out_parts)
{
    gint64 sums[N_BUCKETS + 1] = { 0 };

    for (int i = 0; i < N_BUCKETS; i++) {
        MpText word = mp_text_take_word(&text);
        gint64 share = 0;

        if (mp_text_find(word, "nan") == NULL &&
            (!mp_log_parse_decimal(word, SHARE_DECIMALS, &share) || share > WHOLE_SHARE))
            return FALSE;
        sums[i + 1] = sums[i] + share;
    }

    gint64 whole = sums[N_BUCKETS];
    for (int i = 0; i < N_BUCKETS; i++)
        out_parts[i] =
            mp_log_share(total, sums[i + 1], whole) - mp_log_share(total, sums[i], whole);
    return text.len == 0 &&
           (total == 0 || ABS(whole - WHOLE_SHARE) < WHOLE_SHARE / MP_JITTOR_ROUNDING_PARTS);
}

static gboolean parse_row(MpJittorBlock *block, RowId row, MpText text)
{
    gint64 rounded_calls[N_BUCKETS];

    switch (row) {
    case ROW_BOUNDS:
        return mp_text_has_prefix(mp_text_trim(text), "<32ns") && mp_text_has_suffix(text, ">1s");
    case ROW_CALLS:
        return parse_counts(text, block, row, block->bucket_calls);
    case ROW_CALL_SHARES:
        return parse_shares(text, block->calls, rounded_calls);
    case ROW_TIME_SHARES:
        return parse_shares(text, block->time, block->bucket_times);
    default:
        return parse_counts(text, block, row, block->last_calls);
    }
}

static void end_block(Jittor *jittor)
{
    MpText name = mp_string_text(jittor->name);
    MpFunctionKey key = { .symbol = name.len > 0 ? name : mp_text("(unnamed)") };

    jittor->block.scope = mp_profile_intern(jittor->log->profile, &key);
    mp_jittor_runs_add_block(jittor->runs, &jittor->block);
}

static void drop_open_block(Jittor *jittor)
{
    if (jittor->next_row != N_ROWS && jittor->is_confirmed) {
        mp_log_damage(jittor->log, jittor->last_line,
                      "expected %s after this line, found the SimpleProfiler block cut short",
                      ROWS[jittor->next_row].expected);
    }
    jittor->next_row = N_ROWS;
}

static gboolean take_header(Jittor *jittor, MpText line, MpText rest)
{
    gboolean has_rule = mp_text_has_suffix(jittor->log->previous, RULE);
    MpText name;
    MpJittorBlock block;

    if (!parse_header(rest, &name, &block)) {
        if (has_rule) {
            drop_open_block(jittor);
            mp_log_expected(jittor->log, "SimpleProfiler [NAME] cnt: N ... total: TIME", line);
        }
        return has_rule;
    }
    drop_open_block(jittor);
    mp_log_copy(jittor->name, name);
    jittor->block = block;
    jittor->next_row = ROW_BOUNDS;
    jittor->is_confirmed = has_rule;
    jittor->last_line = mp_log_line(jittor->log);
    return TRUE;
}

/* Jittor starts with "[i 0131 12:00:00.123456 52 compiler.py:956] Jittor(1.3.9.14) src: PATH". */
static void look_for_start(Jittor *jittor, MpText line)
{
    if (mp_text_has_prefix(line, "[i ") && mp_text_find(line, "] Jittor(") != NULL)
        mp_jittor_runs_note_start(jittor->runs, TRUE);
    else if (mp_text_equal(line, mp_string_text(jittor->first_line)))
        mp_jittor_runs_note_start(jittor->runs, FALSE);
    else if (jittor->log->count == 1 && !mp_text_has_suffix(line, "===") &&
             !mp_text_has_suffix(line, "---"))
        mp_log_copy(jittor->first_line, line); /* a ruled line would come again for other reasons */
}

static gboolean take(gpointer state, MpText line)
{
    Jittor *jittor = state;
    RowId row = jittor->next_row;
    MpText rest = line;

    if (mp_text_take_prefix(&rest, "SimpleProfiler ["))
        return take_header(jittor, line, rest);
    if (row == N_ROWS)
        look_for_start(jittor, line);
    if (row == N_ROWS || !mp_text_take_prefix(&rest, ROWS[row].label))
        return FALSE;
    if (!parse_row(&jittor->block, row, rest)) {
        if (line.data[0] == ' ') /* with no label, it may be another thread's output */
            return FALSE;
        mp_log_expected(jittor->log, ROWS[row].expected, line);
        jittor->next_row = N_ROWS;
        return TRUE;
    }
    jittor->is_confirmed = TRUE;
    jittor->last_line = mp_log_line(jittor->log);
    if (++jittor->next_row == N_ROWS)
        end_block(jittor);
    return TRUE;
}

static void finish(gpointer state)
{
    Jittor *jittor = state;

    drop_open_block(jittor);
    mp_jittor_runs_finish(jittor->runs);
}

const MpLogGrammar mp_jittor_grammar = { "jittor", "a block of Jittor's SimpleProfiler",
                                         start,    take,
                                         finish,   free_jittor };
