/*
 * Jittor's SimpleProfiler: for each timed scope a header and five rows of seven buckets. A scope
 * may be printed many times. A block that can be a running total of the one before replaces it,
 * and any other starts a new interval, which is added.
 */
#include "read/logs/mp-log.h"

#define RULE "============================="

enum {
    N_BUCKETS = 7,
    BITS_PER_BUCKET = 5,
    COLUMN_WIDTH = 9,
    MAX_COLUMN_WIDTH = 12,
    SHARE_DECIMALS = 9,
    WHOLE_SHARE = 1000000000,
    ROUNDING_PARTS = 40 /* three digits of a share of three digits are right to one part in this */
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
    gint64 calls;
    gint64 work; /* or MP_UNKNOWN */
    gint64 time;
    gint64 bucket_calls[N_BUCKETS];
    gint64 bucket_times[N_BUCKETS];
    gint64 last_calls[N_BUCKETS];
} Block;

typedef struct {
    MpLog *log;
    MpMetric *metric;
    GHashTable *latest; /* by MpFunctionId: its last Block, which is not in the profile yet */
    gboolean has_repeats;

    /* The block being read. */
    GString *name;
    Block block;
    RowId next_row;
    gboolean is_confirmed; /* it has more than a header, which a program might quote */
    gsize last_line;
} Jittor;

static gpointer start(MpLog *log)
{
    Jittor *jittor = g_new0(Jittor, 1);

    jittor->log = log;
    jittor->latest = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    jittor->name = g_string_new(NULL);
    jittor->next_row = N_ROWS;
    return jittor;
}

static void free_jittor(gpointer state)
{
    Jittor *jittor = state;

    g_hash_table_unref(jittor->latest);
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
static gboolean parse_header(MpText rest, MpText *out_name, Block *out_block)
{
    MpText unit = mp_log_take_last_word(&rest);
    int scale = mp_text_is(unit, "ns")   ? 0
                : mp_text_is(unit, "us") ? 3
                : mp_text_is(unit, "ms") ? 6
                : mp_text_is(unit, "s")  ? 9
                                         : -1;

    *out_block = (Block){ .work = MP_UNKNOWN };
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
static gboolean counts_fit(const Block *block, RowId row, const gint64 *counts)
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
static gboolean parse_counts(MpText text, const Block *block, RowId row, gint64 *out_counts)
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
    return text.len == 0 && (total == 0 || ABS(whole - WHOLE_SHARE) < WHOLE_SHARE / ROUNDING_PARTS);
}

static gboolean parse_row(Block *block, RowId row, MpText text)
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

/* Whether @later can be what the counters of @earlier came to, with no reset in between. */
static gboolean continues(const Block *earlier, const Block *later)
{
    if (later->time < earlier->time || later->work < earlier->work ||
        (later->calls == earlier->calls && later->time != earlier->time))
        return FALSE;
    for (int i = 0; i < N_BUCKETS; i++) {
        gint64 more_calls = later->bucket_calls[i] - earlier->bucket_calls[i];
        gint64 time = earlier->bucket_times[i];
        gboolean last_fits = more_calls > 0 ? later->last_calls[i] > earlier->calls
                                            : later->last_calls[i] == earlier->last_calls[i];
        gint64 tolerance = time / ROUNDING_PARTS + later->time / WHOLE_SHARE + 2;

        if (more_calls < 0 || !last_fits || later->bucket_times[i] < time - tolerance)
            return FALSE;
    }
    return TRUE;
}

static void add_interval(Jittor *jittor, MpFunctionId id, const Block *block)
{
    MpProfile *profile = jittor->log->profile;
    MpFunction *function = &profile->functions[id];
    gboolean fits = mp_metric_add(jittor->metric, MP_COLUMN_SELF, id, block->time) &&
                    mp_profile_add_entries(profile, id, block->calls) &&
                    (block->work < 0 || mp_profile_add_work(profile, id, block->work, mp_text("")));

    for (int i = 0; i < N_BUCKETS && block->calls > 0 && fits; i++) {
        MpBucket bucket = {
            .low = i > 0 ? (gint64)1 << (BITS_PER_BUCKET * i) : 0,
            .high = i + 1 < N_BUCKETS ? (gint64)1 << (BITS_PER_BUCKET * (i + 1)) : MP_UNKNOWN,
            .calls = block->bucket_calls[i],
            .time = block->bucket_times[i],
            .last_call = block->last_calls[i] > 0 ? block->last_calls[i] : MP_UNKNOWN,
        };

        fits = mp_histogram_add(mp_function_details(function)->latency, bucket);
    }
    mp_log_check_overflow(jittor->log, fits);
}

static void end_block(Jittor *jittor)
{
    MpText name = { jittor->name->str, jittor->name->len };
    MpFunctionKey key = { .symbol = name.len > 0 ? name : mp_text("(unnamed)") };
    MpFunctionId id = mp_profile_intern(jittor->log->profile, &key);
    const Block *earlier = g_hash_table_lookup(jittor->latest, GUINT_TO_POINTER(id));

    jittor->metric = mp_log_time_metric(jittor->log, "Jittor");
    jittor->has_repeats |= earlier != NULL;
    if (earlier != NULL && !continues(earlier, &jittor->block))
        add_interval(jittor, id, earlier);
    g_hash_table_insert(jittor->latest, GUINT_TO_POINTER(id),
                        g_memdup2(&jittor->block, sizeof(Block)));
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
    Block block;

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

static gboolean take(gpointer state, MpText line)
{
    Jittor *jittor = state;
    RowId row = jittor->next_row;
    MpText rest = line;

    if (mp_text_take_prefix(&rest, "SimpleProfiler ["))
        return take_header(jittor, line, rest);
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
    MpProfile *profile = jittor->log->profile;
    guint used = 0;

    drop_open_block(jittor);
    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const Block *block = g_hash_table_lookup(jittor->latest, GUINT_TO_POINTER(id));

        if (block != NULL) {
            add_interval(jittor, id, block);
            used += profile->functions[id].entries > 0 ? 1 : 0;
        }
    }
    if (used > 1) {
        mp_warn(profile->warnings, "nested-scopes",
                "a scope's time includes any scope inside it, and the log does not show which "
                "nest, so the total may exceed the run");
    }
    if (jittor->has_repeats) {
        mp_warn(profile->warnings, "repeated-scopes",
                "a scope is printed more than once: a block that can be a running total replaces "
                "the one before, and any other is added");
    }
}

const MpLogGrammar mp_jittor_grammar = { "jittor", "a block of Jittor's SimpleProfiler",
                                         start,    take,
                                         finish,   free_jittor };
