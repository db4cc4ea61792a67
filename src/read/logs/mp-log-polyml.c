/*
 * Poly/ML's tables of "%10d NAME", and Isabelle's titled layouts of them. A plain table has no
 * heading, so lines that look like rows are buffered until a total comes. The table is then
 * the last rows that add up to that total.
 *
 * An untitled table does not name its mode, but some rows occur in only one mode. A table with none
 * of them may be ticks, words or events.
 */
#include "read/logs/mp-log.h"

#define GC_PREFIX "GARBAGE COLLECTION ("
#define GC_SUBTOTAL GC_PREFIX "total)"

enum {
    COUNT_WIDTH = 10,
    SHARED_COUNT_WIDTH = 12, /* in the layout that has a share after the count */
    MAX_TABLE_BYTES = 64 << 20,

    /* Beside tables of ticks, a table of unknown mode is ticks unless it passes both of these. */
    FEW_TICKS = 1000,
    MAX_TICKS_RATIO = 10,
    N_SIZES = 64,
};

#define TICKS .unit = { MP_COUNT, 0 }, .kind = MP_KIND_SAMPLED, .period = 1
static const MpMetric UNKNOWN_MODE = { .name = MP_COUNT, TICKS, .kind_is_guessed = TRUE };
static const MpMetric UNTITLED_TIME = { .name = MP_COUNT, TICKS };
static const MpMetric TIME = { .name = "time", TICKS };
static const MpMetric THREAD_TIME = { .name = "time-thread", TICKS };
static const MpMetric ALLOCATIONS = { .name = "memory-words",
                                      .unit = { "words", 0 },
                                      .kind = MP_KIND_EXACT };

static const MpMetric LIVE_DATA = { .name = "live-words",
                                    .unit = { MP_COUNT, 0 },
                                    .kind = MP_KIND_EXACT };

/* The starts of the rows that show a table's mode. */
static const struct {
    const char *start;
    const MpMetric *metric;
} MODE_ROWS[] = {
    { GC_PREFIX, &UNTITLED_TIME },        { "UNKNOWN", &UNTITLED_TIME },
    { "Function code", &LIVE_DATA },      { "Unidentified ", &LIVE_DATA },
    { "Mutable byte data ", &LIVE_DATA },
};

static const struct {
    const char *text;
    const MpMetric *metric;
} TITLES[] = {
    { "time profile:", &TIME },
    { "profile_time:", &TIME },
    { "time profile (single thread):", &THREAD_TIME },
    { "profile_time_thread:", &THREAD_TIME },
    { "allocations profile:", &ALLOCATIONS },
    { "profile_allocations:", &ALLOCATIONS },
};

typedef struct {
    gint64 count;
    MpText name;
    gboolean has_share;
} Row;

typedef struct {
    MpLog *log;
    GString *lines; /* the line before the rows, and then each of them after an LF */
    gsize n_rows;
    const MpMetric *title; /* what that first line says of them, or NULL */
    gsize last_line;       /* of the rows */
    gsize last_count;      /* that line's MpLog.count */
    GArray *table;         /* the Row items that add up, which point into @lines */
    gsize unused_line;     /* of the last row of a function that no table took; or 0 */

    /* Untitled tables wait for the end of the log, which shows whether it mixes modes. */
    MpMetric *count; /* NULL if there are none */
    gsize n_unknown[N_SIZES];
    MpColumn ticks;    /* by function */
    gint64 most_ticks; /* in one table */
    MpColumn
        unknown[N_SIZES]; /* the tables of unknown mode, by the number of bits in their total */
} Poly;

static gpointer start(MpLog *log)
{
    Poly *poly = g_new0(Poly, 1);

    poly->log = log;
    poly->lines = g_string_new(NULL);
    poly->table = g_array_new(FALSE, FALSE, sizeof(Row));
    return poly;
}

static void free_poly(gpointer state)
{
    Poly *poly = state;

    g_string_free(poly->lines, TRUE);
    g_array_unref(poly->table);
    mp_column_clear(&poly->ticks);
    for (int size = 0; size < N_SIZES; size++)
        mp_column_clear(&poly->unknown[size]);
    g_free(poly);
}

static gboolean take_share(MpText *rest)
{
    const char *at = rest->data;

    if (rest->len <= strlen("0.000 ") || (at[0] != '0' && at[0] != '1') || at[1] != '.' ||
        at[5] != ' ')
        return FALSE;
    *rest = mp_text_skip(*rest, strlen("0.000 "));
    return TRUE;
}

static gboolean parse_row(MpText line, Row *out_row)
{
    if (line.len < COUNT_WIDTH + 2 || (line.data[0] != ' ' && !mp_is_digit(line.data[0])) ||
        (!mp_is_digit(line.data[COUNT_WIDTH - 1]) &&
         !mp_is_digit(line.data[SHARED_COUNT_WIDTH - 1])))
        return FALSE;

    MpText rest = mp_text_trim_start(line);
    MpText figure = mp_text_take_field(&rest, ' ');
    gsize width = (gsize)(mp_text_end(figure) - line.data);
    out_row->has_share = width == MAX(figure.len, SHARED_COUNT_WIDTH) && take_share(&rest);
    out_row->name = rest;
    return (out_row->has_share || width == MAX(figure.len, COUNT_WIDTH)) && rest.len > 0 &&
           mp_text_to_count(figure, &out_row->count);
}

/* Finds a first row that counts @count in @line, after a prompt or unfinished output. */
static gboolean find_row(MpText line, gint64 count, Row *out_row)
{
    char field[32];
    int len = g_snprintf(field, sizeof field, "%*" G_GINT64_FORMAT " ", COUNT_WIDTH, count);
    const char *found = mp_text_find(line, field);

    if (found == NULL)
        return FALSE;
    *out_row = (Row){ count, mp_text_between(found + len, mp_text_end(line)), FALSE };
    return TRUE;
}

static const MpMetric *parse_title(MpText line)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TITLES); i++) {
        MpText before = line;

        if (mp_text_take_suffix(&before, TITLES[i].text) &&
            (before.len == 0 || mp_text_has_suffix(before, " ")))
            return TITLES[i].metric;
    }
    return NULL;
}

/* Notes whether one of the first @count buffered rows is a function's, and so no stray output. */
static void note_unused_rows(Poly *poly, gsize count)
{
    MpText rest = mp_string_text(poly->lines);

    mp_text_take_line(&rest);
    for (gsize i = 0; i < count; i++) {
        MpText line = mp_text_take_line(&rest);

        if (mp_text_has_suffix(line, ")") && mp_is_digit(line.data[line.len - 2]))
            poly->unused_line = poly->last_line - (poly->n_rows - 1 - i);
    }
}

/* Discards the rows that are buffered, which no total has followed. */
static void drop_rows(Poly *poly)
{
    if (poly->title == NULL)
        note_unused_rows(poly, poly->n_rows);
    if (poly->title != NULL && poly->n_rows > 0) {
        mp_log_damage(poly->log, poly->last_line,
                      "expected a total after this row, found the titled table cut short");
    }
    poly->n_rows = 0;
}

/* Empties the buffer unless its rows are directly above the current line. */
static void start_or_continue_rows(Poly *poly)
{
    MpText previous = poly->log->previous;

    if (poly->n_rows > 0 && poly->log->count == poly->last_count + 1 &&
        poly->lines->len < MAX_TABLE_BYTES)
        return;
    drop_rows(poly);
    mp_log_copy(poly->lines, previous);
    poly->title = parse_title(previous);
}

static void buffer_row(Poly *poly, MpText line)
{
    mp_append_text(g_string_append_c(poly->lines, '\n'), line);
    poly->n_rows++;
    poly->last_line = mp_log_line(poly->log);
    poly->last_count = poly->log->count;
}

/*
 * Fills the table from the last buffered line upwards, until the rows reach @total. A titled table
 * has them all. Returns what they leave of the total, or -1 if they pass it.
 */
static gint64 collect_rows(Poly *poly, gint64 total, gboolean counts_subtotal)
{
    MpText above = mp_string_text(poly->lines);
    gint64 left = total;

    g_array_set_size(poly->table, 0);
    for (gsize i = 0; i <= poly->n_rows && (left > 0 || poly->title != NULL); i++) {
        const char *newline = mp_text_find_last(above, '\n');
        MpText line = newline != NULL ? mp_text_between(newline + 1, mp_text_end(above)) : above;
        Row row;
        gboolean is_row = newline != NULL && parse_row(line, &row);
        gboolean counts = !is_row || counts_subtotal || !mp_text_is(row.name, GC_SUBTOTAL);

        if (!is_row || (counts && row.count > left)) {
            if (poly->title != NULL || !find_row(line, left, &row))
                return is_row ? -1 : left;
        }
        g_array_append_val(poly->table, row);
        left -= counts ? row.count : 0;
        above.len -= MIN(above.len, line.len + 1);
    }
    return left;
}

/* Rows that are not ML functions have no argument count. */
static gboolean is_function(MpText name)
{
    return mp_text_has_suffix(name, ")") && memchr(name.data, ' ', name.len) == NULL;
}

/* The structure that a function is in. */
static MpText category_of(MpText name)
{
    if (mp_text_has_prefix(name, GC_PREFIX))
        return mp_text("garbage collection");
    if (!is_function(name))
        return mp_text("runtime");

    MpText outer = mp_text_take_field(&name, '(');
    const char *dot = mp_text_find_last(outer, '.');
    return dot != NULL ? mp_text_between(outer.data, dot) : mp_text("top level");
}

static void add_count(Poly *poly, MpColumn *costs, MpText name, MpText category, gint64 count)
{
    if (count > 0) {
        MpFunctionId id = mp_log_function(poly->log, &(MpFunctionKey){ .symbol = name }, category);

        mp_log_check_overflow(poly->log, mp_column_add(costs, id, count));
    }
}

static const MpMetric *infer_mode(const GArray *table)
{
    for (guint r = 0; r < table->len; r++) {
        MpText name = g_array_index(table, Row, r).name;

        for (gsize i = 0; i < G_N_ELEMENTS(MODE_ROWS); i++) {
            if (mp_text_has_prefix(name, MODE_ROWS[i].start) && !is_function(name))
                return MODE_ROWS[i].metric;
        }
    }
    return &UNKNOWN_MODE;
}

static MpColumn *metric_costs(Poly *poly, const MpMetric *like)
{
    return &mp_log_metric(poly->log, "Poly/ML", like)->columns[MP_COLUMN_SELF];
}

/* @unlisted is cost that the table's @total has, and none of its rows. */
static void add_table(Poly *poly, gint64 total, gint64 unlisted)
{
    const MpMetric *mode = poly->title != NULL ? poly->title : infer_mode(poly->table);
    guint size = g_bit_storage((gulong)total);
    MpColumn *costs = mode == &UNKNOWN_MODE    ? &poly->unknown[size]
                      : mode == &UNTITLED_TIME ? &poly->ticks
                                               : metric_costs(poly, mode);

    for (guint i = 0; i < poly->table->len; i++) {
        Row row = g_array_index(poly->table, Row, i);

        if (!mp_text_is(row.name, GC_SUBTOTAL))
            add_count(poly, costs, row.name, category_of(row.name), row.count);
    }
    add_count(poly, costs, mp_text("(not listed)"), mp_text(""), unlisted);
    if (mode == &UNKNOWN_MODE || mode == &UNTITLED_TIME)
        poly->count = mp_log_metric(poly->log, "Poly/ML", &UNKNOWN_MODE);
    poly->n_unknown[size] += mode == &UNKNOWN_MODE ? 1 : 0;
    if (mode == &UNTITLED_TIME)
        poly->most_ticks = MAX(poly->most_ticks, total);
}

static void add_costs(Poly *poly, const MpMetric *like, const MpColumn *from)
{
    MpColumn *to = from->magnitude > 0 ? metric_costs(poly, like) : NULL;

    for (gsize id = 0; to != NULL && id < from->capacity; id++)
        mp_log_check_overflow(poly->log, mp_column_add(to, id, from->costs[id]));
}

/* Untitled tables are the metric `count`. If only some are ticks, those are `time`. */
static void add_untitled_tables(Poly *poly)
{
    gint64 most_ticks = MIN(poly->most_ticks, G_MAXINT64 / MAX_TICKS_RATIO) * MAX_TICKS_RATIO;
    guint max_size = most_ticks > 0 ? g_bit_storage((gulong)MAX(most_ticks, FEW_TICKS)) : 0;
    gsize n_small = 0, n_large = 0;

    for (guint size = 0; size < N_SIZES; size++)
        *(size <= max_size ? &n_small : &n_large) += poly->n_unknown[size];
    if ((n_small > 0 || n_large > 1) && poly->log->reading->options->unit == NULL) {
        mp_warn(poly->log->profile->warnings, "untitled-tables",
                "tables that do not say what they count were summed, which is right only if all "
                "are of one mode; --unit names what they count");
    }

    const MpMetric *ticks = n_large > 0 ? &TIME : &UNTITLED_TIME;
    poly->count->kind_is_guessed = n_large > 0;
    add_costs(poly, ticks, &poly->ticks);
    for (guint size = 0; size < N_SIZES; size++)
        add_costs(poly, size <= max_size ? ticks : &UNKNOWN_MODE, &poly->unknown[size]);
}

/* How the last line of a table states its total. */
typedef enum {
    TOTAL_PLAIN,   /* of all rows, so it has the collector's time twice */
    TOTAL_COUNTED, /* up to Poly/ML 5.5: of all rows, with or without the collector's subtotal */
    TOTAL_TRUE,    /* without that subtotal, and with rows that were too small to list */
} TotalKind;

static gboolean end_table(Poly *poly, TotalKind kind, gint64 total, gint64 uncounted)
{
    gint64 left = collect_rows(poly, total, kind != TOTAL_TRUE);

    if (left != 0 && kind == TOTAL_COUNTED)
        left = collect_rows(poly, total, FALSE);

    gboolean adds_up = left == 0 || (left > 0 && kind == TOTAL_TRUE);
    gboolean is_table = poly->title != NULL || (adds_up ? total > 0 : poly->n_rows > 1);
    if (is_table && adds_up) {
        add_table(poly, total, left + uncounted);
    } else if (is_table) {
        mp_log_damage(poly->log, mp_log_line(poly->log),
                      "expected the rows above to add up to their total of %" G_GINT64_FORMAT
                      ", found %s",
                      total, left < 0 ? "more" : "less");
    }
    if (!is_table || adds_up)
        note_unused_rows(poly, poly->n_rows - (is_table ? MIN(poly->table->len, poly->n_rows) : 0));
    if (is_table)
        mp_reading_warn_if_cut(poly->log->reading);
    poly->n_rows = 0;
    return is_table;
}

/* "N; Counted: N; Uncounted: N" */
static gboolean parse_old_total(MpText rest, gint64 *out_counted, gint64 *out_uncounted)
{
    gint64 total;

    return mp_text_to_count(mp_text_take_field(&rest, ';'), &total) &&
           mp_text_take_prefix(&rest, " Counted: ") &&
           mp_text_to_count(mp_text_take_field(&rest, ';'), out_counted) &&
           mp_text_take_prefix(&rest, " Uncounted: ") && mp_text_to_integer(rest, out_uncounted);
}

static gboolean take_total(Poly *poly, MpText line)
{
    gboolean is_old = mp_text_take_prefix(&line, "Total: ");
    gboolean needs_title = !is_old && mp_text_take_prefix(&line, "total: ");
    gint64 uncounted = 0;
    gint64 total;

    if (is_old ? !parse_old_total(line, &total, &uncounted)
               : (!needs_title && !mp_text_take_prefix(&line, "Total ")) ||
                     !mp_text_to_count(line, &total))
        return FALSE;
    start_or_continue_rows(poly);
    return (poly->title != NULL || !needs_title) &&
           end_table(poly, is_old ? TOTAL_COUNTED : TOTAL_PLAIN, total, uncounted);
}

static gboolean take(gpointer state, MpText line)
{
    Poly *poly = state;
    Row row;

    mp_text_take_prefix(&line, "### "); /* Isabelle's mark for a warning */
    if (line.len > 0 && (line.data[0] == 'T' || line.data[0] == 't'))
        return take_total(poly, line);
    if (!parse_row(line, &row))
        return FALSE;
    start_or_continue_rows(poly);
    if (poly->title != NULL && mp_text_is(row.name, "TOTAL"))
        return end_table(poly, row.has_share ? TOTAL_TRUE : TOTAL_PLAIN, row.count, 0);
    buffer_row(poly, line);
    return FALSE; /* only a total makes it a row */
}

static void finish(gpointer state)
{
    Poly *poly = state;
    MpLog *log = poly->log;
    gsize lines_after = log->count - poly->last_count;

    if (poly->title == NULL && poly->n_rows > 1 &&
        lines_after <= (log->reading->input->lacked_newline ? 1 : 0)) {
        log->hint =
            "expected a Total after these rows of a Poly/ML profile, found the end of the file";
        log->hint_line = poly->unused_line = poly->last_line;
    }
    drop_rows(poly);
    if (poly->count != NULL)
        add_untitled_tables(poly);
    if (poly->unused_line > 0 && poly->count != NULL) {
        log->profile->facts |= MP_FACT_CUT;
        mp_warn(log->profile->warnings, "cut-short",
                "%s:%zu: rows that end here are in no Total, and are left out; their table may "
                "have been cut short, or broken by other output",
                log->reading->input->path, poly->unused_line);
    }
}

const MpLogGrammar mp_polyml_grammar = {
    "polyml", "a Poly/ML profile: rows of counts and their Total", start, take, finish, free_poly
};
