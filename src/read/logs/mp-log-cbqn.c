/*
 * CBQN's RT_PERF table: "'⊔': m=1 0.028ms | d=7 0.006ms" for each primitive, monadic and dyadic.
 * It has neither heading nor total, but it always lists every primitive, from ! to ∘.
 */
#include "read/logs/mp-log.h"

static const char *const GLYPHS[] = {
    "!", "⊔", "⍷", "∊", "⊒", "⊐", "⊑", "⊏", "⍒", "⍋", "/", "⍉", "⌽", "»", "«", "↕",
    "↓", "↑", "⋈", "≍", "∾", "⥊", "⊢", "⊣", "≢", "≡", "≥", "≤", "=", "≠", ">", "<",
    "∨", "∧", "¬", "|", "⌈", "⌊", "√", "⋆", "÷", "×", "-", "+", "`", "˝", "´", "⁼",
    "⌜", "¨", "˘", "˜", "˙", "⎊", "⍟", "⚇", "⎉", "◶", "⊘", "⌾", "⟜", "⊸", "○", "∘",
};

enum {
    N_GLYPHS = G_N_ELEMENTS(GLYPHS),
    PAIR = 18, /* ⋈, which versions before late 2021 lack */
    FIRST_1_MODIFIER = 44,
    FIRST_2_MODIFIER = 53,
    N_VALENCES = 2
};

/* In microseconds, 2^63 ns. CBQN subtracts an allowance from unsigned times, which can wrap. */
#define WRAPPED_TIME (G_MAXINT64 / 1000)

typedef struct {
    gint64 calls;
    gint64 time;
    gboolean wrapped;
} Counter;

typedef struct {
    gboolean present;
    Counter counters[N_VALENCES];
} Row;

typedef struct {
    MpLog *log;
    MpFunctionId functions[N_GLYPHS][N_VALENCES]; /* each plus 1, or 0 */
    Row rows[N_GLYPHS];                           /* of the current table */
    int last_glyph;                               /* of its last row, or -1 */
    gsize last_line;
    gsize last_count;      /* that line's MpLog.count */
    gboolean is_confirmed; /* two successive rows on adjacent lines, or three anywhere */
} Cbqn;

static gpointer start(MpLog *log)
{
    Cbqn *cbqn = g_new0(Cbqn, 1);

    cbqn->log = log;
    cbqn->last_glyph = -1;
    return cbqn;
}

/* Takes " KEY=7 0.006ms" from the end of @rest. Calls are a 32-bit counter, printed signed. */
static gboolean take_counter(MpText *rest, const char *key, Counter *out_counter)
{
    MpText time = mp_log_take_last_word(rest);
    MpText calls = mp_log_take_last_word(rest);
    gint64 microseconds;

    if (!mp_text_take_prefix(&calls, key) || !mp_text_to_integer(calls, &out_counter->calls) ||
        out_counter->calls < G_MININT32 || !mp_text_take_suffix(&time, "ms") ||
        !mp_log_parse_decimal(time, 3, &microseconds))
        return FALSE;
    out_counter->wrapped = out_counter->calls < 0 || microseconds > WRAPPED_TIME;
    out_counter->calls += out_counter->calls < 0 ? (gint64)1 << 32 : 0;
    out_counter->time = microseconds > WRAPPED_TIME ? 0 : microseconds * 1000;
    return TRUE;
}

/* The index of the glyph that @label is, quoted or bare, or -1. The search starts at @likely. */
static int find_glyph(MpText label, int likely)
{
    MpText glyph = label;

    if (mp_text_take_prefix(&glyph, "'"))
        mp_text_take_suffix(&glyph, "'");
    for (int i = 0; i < N_GLYPHS; i++) {
        if (mp_text_is(glyph, GLYPHS[(likely + i) % N_GLYPHS]))
            return (likely + i) % N_GLYPHS;
    }

    /* The first row may follow output that had no newline. */
    return mp_text_has_suffix(label, "'!'") || mp_text_has_suffix(label, "!") ? 0 : -1;
}

static void add_counter(Cbqn *cbqn, MpMetric *metric, int glyph, int valence)
{
    MpLog *log = cbqn->log;
    Counter counter = cbqn->rows[glyph].counters[valence];

    if (counter.calls == 0 && counter.time == 0)
        return;
    if (cbqn->functions[glyph][valence] == 0) {
        MpFunctionKey key = { .symbol = mp_text(GLYPHS[glyph]),
                              .variant = mp_text(valence == 0 ? "monadic" : "dyadic") };
        const char *category = glyph < FIRST_1_MODIFIER   ? "function"
                               : glyph < FIRST_2_MODIFIER ? "1-modifier"
                                                          : "2-modifier";

        cbqn->functions[glyph][valence] = mp_log_function(log, &key, mp_text(category)) + 1;
    }

    MpFunctionId id = cbqn->functions[glyph][valence] - 1;
    mp_log_check_overflow(log, mp_metric_add(metric, MP_COLUMN_SELF, id, counter.time) &&
                                   mp_profile_add_entries(log->profile, id, counter.calls));
    if (counter.wrapped) {
        mp_warn(log->profile->warnings, "wrapped-counter",
                "a counter of %s has wrapped: negative calls are read as unsigned, which is a "
                "lower bound, and a time below zero as zero",
                GLYPHS[glyph]);
    }
}

static void end_table(gpointer state)
{
    Cbqn *cbqn = state;
    MpMetric *metric = cbqn->is_confirmed ? mp_log_time_metric(cbqn->log, "CBQN") : NULL;

    for (int glyph = 0; glyph < N_GLYPHS && metric != NULL; glyph++) {
        for (int valence = 0; valence < N_VALENCES; valence++)
            add_counter(cbqn, metric, glyph, valence);
    }
    for (int glyph = 0; glyph < N_GLYPHS && cbqn->is_confirmed; glyph++) {
        if (!cbqn->rows[glyph].present && glyph != PAIR) {
            mp_log_damage(cbqn->log, cbqn->last_line,
                          "expected a row for every primitive in the table that ends here, found "
                          "none for %s",
                          GLYPHS[glyph]);
            break;
        }
    }
    memset(cbqn->rows, 0, sizeof cbqn->rows);
    cbqn->last_glyph = -1;
    cbqn->is_confirmed = FALSE;
}

static gboolean take(gpointer state, MpText line)
{
    Cbqn *cbqn = state;
    Row row = { .present = TRUE };

    if (!mp_text_has_suffix(line, "ms") || !take_counter(&line, "d=", &row.counters[1]) ||
        !mp_text_take_suffix(&line, " |") || !take_counter(&line, "m=", &row.counters[0]) ||
        !mp_text_take_suffix(&line, ":"))
        return FALSE;

    int glyph = find_glyph(line, cbqn->last_glyph + 1);
    if (glyph < 0)
        return FALSE;
    if (glyph <= cbqn->last_glyph)
        end_table(cbqn);
    if (glyph > 0 && glyph == cbqn->last_glyph + 1) {
        cbqn->is_confirmed |= cbqn->log->count == cbqn->last_count + 1 ||
                              (glyph > 1 && cbqn->rows[glyph - 2].present);
    }
    cbqn->rows[glyph] = row;
    cbqn->last_glyph = glyph;
    cbqn->last_line = mp_log_line(cbqn->log);
    cbqn->last_count = cbqn->log->count;
    if (glyph == N_GLYPHS - 1)
        end_table(cbqn);
    return TRUE;
}

const MpLogGrammar mp_cbqn_grammar = { "cbqn",    "the table of a CBQN that was built with RT_PERF",
                                       start,     take,
                                       end_table, g_free };
