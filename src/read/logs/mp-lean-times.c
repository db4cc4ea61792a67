/*
 * An item's time is already part of its category's row in the cumulative block. So items are kept
 * until their run ends. The part of a row that its items do not explain becomes a function of its
 * own, and items that exceed their row are scaled down. A category always equals its row.
 */
#include "read/logs/mp-lean-times.h"

#include "base/mp-escape.h"
#include "read/mp-memo.h"

/* Categories that count even in a log with no block. A block may add others. */
static const char KNOWN_CATEGORIES[] =
    ".olean serialization|C code generation|LLVM code generation|aesop|attribute application|"
    "blocked|blocked (unaccounted)|build module discriminator tree|compilation|compilation (IR)|"
    "compilation (LCNF base)|compilation (LCNF impure)|compilation (LCNF mono)|compiler new|"
    "congr simp thm|do element elaborator|dsimp|elaboration|fix level params|grind|grind ac|"
    "grind cutsat|grind dsimp|grind ematch|grind linarith|grind mark subsingleton|grind ring|"
    "grind simp|grind tactic execution|import|initialization|instantiate metavars|interpretation|"
    "lazy discriminator import initialization|lazy discriminator local search|"
    "let-to-have transformation|librarySearch|linting|module linting|norm_num|parsing|"
    "process pre-definitions|ring|share common exprs|simp|sym canon|sym typeclass inference|"
    "tactic execution|type checking|typeclass inference";

enum {
    /* For lines like "job 1234 took 5ms". After this many, a real item is left in its row. */
    MAX_UNKNOWN_LABELS = 4096
};

/* An item's label, a category, or both. The figures are of the current run. */
typedef struct {
    guint32 category;          /* an index into the labels: its own, unless it has " of " */
    gboolean listed;           /* in MpLeanTimes.items */
    MpFunctionId function;     /* once the run has ended, or MP_NONE if it has no cost */
    gint64 cost, sources_time; /* @time after scaling, and how much of @time has gone to lines */
    gint64 time;               /* of the items with this label */

    /* For a category. */
    gboolean known;
    gint64 row;       /* or MP_UNKNOWN */
    gint64 all_items; /* the time of all its items */
    gint64 added;     /* how much of that has been added to the profile */
} Label;

/* One item whose place in the source is known. */
typedef struct {
    guint32 label;
    MpLogSource source;
    gint64 time;
} SourceItem;

struct MpLeanTimes {
    MpLog *log;
    MpMetric *metric; /* NULL until there is something to add */
    MpMemo texts;
    GArray *labels; /* Label, numbered as their texts are */
    guint unknown_labels;

    GArray *items; /* the labels that the current run has items for */
    GArray *source_items;
    guint first_row; /* of the current block */
    GArray *rows;    /* the categories in its blocks */
    gsize first_item_line;
    gsize block_line; /* of its heading, or 0 */
    gsize last_line;  /* of the block so far */
    gsize last_count; /* that line's MpLog.count */
    gboolean damaged;

    gboolean had_block;  /* an earlier run had one */
    gsize no_block_line; /* where the first items without a block were, or 0 */
};

static Label *label_at(const MpLeanTimes *times, guint32 id)
{
    return &g_array_index(times->labels, Label, id);
}

static MpText text_of(const MpLeanTimes *times, const Label *label)
{
    return mp_memo_text(&times->texts, (guint32)(label - label_at(times, 0)));
}

/* With MP_NONE for @category, the label is one itself. */
static guint32 intern_label(MpLeanTimes *times, MpText text, guint32 category)
{
    guint32 id = mp_memo_find(&times->texts, text);

    if (id != MP_NONE)
        return id;
    id = mp_memo_add(&times->texts, text);

    Label label = { .category = category != MP_NONE ? category : id, .row = MP_UNKNOWN };
    g_array_append_val(times->labels, label);
    return id;
}

MpLeanTimes *mp_lean_times_new(MpLog *log)
{
    MpLeanTimes *times = g_new0(MpLeanTimes, 1);

    times->log = log;
    times->labels = g_array_new(FALSE, FALSE, sizeof(Label));
    times->items = g_array_new(FALSE, FALSE, sizeof(guint32));
    times->source_items = g_array_new(FALSE, FALSE, sizeof(SourceItem));
    times->rows = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (MpText rest = mp_text(KNOWN_CATEGORIES); rest.len > 0;)
        label_at(times, intern_label(times, mp_text_take_field(&rest, '|'), MP_NONE))->known = TRUE;
    return times;
}

void mp_lean_times_free(MpLeanTimes *times)
{
    g_array_unref(times->labels);
    mp_memo_clear(&times->texts);
    g_array_unref(times->items);
    g_array_unref(times->source_items);
    g_array_unref(times->rows);
    g_free(times);
}

/* Takes " 2.41s" or " 0.09ms" from the end of @rest. */
static gboolean take_time(MpText *rest, gint64 *out_time)
{
    MpText text = *rest;
    int scale = mp_text_take_suffix(&text, "ms") ? 6 : mp_text_take_suffix(&text, "s") ? 9 : 0;

    if (scale == 0 || text.len == 0 || !mp_is_digit(text.data[text.len - 1]) ||
        !mp_log_parse_decimal(mp_log_take_last_word(&text), scale, out_time))
        return FALSE;
    *rest = text;
    return TRUE;
}

gboolean mp_lean_parse_item(MpText line, MpText *out_label, gint64 *out_time)
{
    *out_label = line;
    return take_time(out_label, out_time) && mp_text_take_suffix(out_label, " took") &&
           out_label->len > 0;
}

static MpText category_of(MpText label)
{
    const char *of = mp_text_find(label, " of ");

    return of != NULL ? mp_text_between(label.data, of) : label;
}

static gboolean is_known_category(const MpLeanTimes *times, MpText text)
{
    guint32 id = mp_memo_find(&times->texts, text);

    return id != MP_NONE && label_at(times, id)->known;
}

gboolean mp_lean_times_knows(MpLeanTimes *times, MpText label)
{
    return is_known_category(times, category_of(label));
}

static gboolean is_listed(MpText category, const char *list)
{
    for (MpText rest = mp_text(list); rest.len > 0;) {
        if (mp_text_equal(mp_text_take_field(&rest, '|'), category))
            return TRUE;
    }
    return FALSE;
}

gboolean mp_lean_is_known_item(MpText label)
{
    return is_listed(category_of(label), KNOWN_CATEGORIES);
}

gboolean mp_lean_is_stderr_item(MpText label)
{
    return is_listed(category_of(label),
                     ".olean serialization|C code generation|LLVM code generation|"
                     "import|initialization|interpretation");
}

gboolean mp_lean_times_add_item(MpLeanTimes *times, MpText label, gint64 time, MpLogSource source)
{
    guint32 id = mp_memo_find(&times->texts, label);

    if (id == MP_NONE) {
        if (!mp_lean_times_knows(times, label)) {
            if (times->unknown_labels == MAX_UNKNOWN_LABELS)
                return FALSE;
            times->unknown_labels++;
        }
        id = intern_label(times, label, intern_label(times, category_of(label), MP_NONE));
    }

    Label *item = label_at(times, id);
    Label *category = label_at(times, item->category);
    if (time > G_MAXINT64 - category->all_items) {
        mp_log_check_overflow(times->log, !category->known);
        return FALSE;
    }
    if (times->first_item_line == 0 && category->known)
        times->first_item_line = mp_log_line(times->log);
    if (!item->listed)
        g_array_append_val(times->items, id);
    item->listed = TRUE;
    item->time += time;
    category->all_items += time;
    if (source.file != NULL)
        g_array_append_vals(times->source_items, &(SourceItem){ id, source, time }, 1);
    return category->known;
}

static void extend_block(MpLeanTimes *times)
{
    times->last_line = mp_log_line(times->log);
    times->last_count = times->log->count;
}

void mp_lean_times_open_block(MpLeanTimes *times)
{
    times->block_line = mp_log_line(times->log);
    times->first_row = times->rows->len;
    extend_block(times);
}

/* Whether @category would come after all the rows so far, which are in byte order. */
static gboolean sorts_after_rows(const MpLeanTimes *times, MpText category)
{
    if (times->rows->len == times->first_row)
        return TRUE;

    MpText last =
        mp_memo_text(&times->texts, g_array_index(times->rows, guint32, times->rows->len - 1));
    int order = memcmp(category.data, last.data, MIN(category.len, last.len));
    return order > 0 || (order == 0 && category.len > last.len);
}

static gboolean reject_row(MpLeanTimes *times, const char *expected, MpText line)
{
    mp_log_expected(times->log, expected, mp_text_trim(line));
    times->damaged = TRUE;
    extend_block(times);
    return TRUE;
}

/* Whether @line, which is not a row, was one: it has a category and one more word, or is cut. */
static gboolean is_broken_row(const MpLeanTimes *times, MpText line)
{
    MpText category = mp_text_trim(line);

    if (line.data[0] != '\t')
        return FALSE;
    if (times->log->reading->input->lacked_newline || is_known_category(times, category))
        return TRUE;
    mp_log_take_last_word(&category);
    return is_known_category(times, category);
}

gboolean mp_lean_times_take_row(MpLeanTimes *times, MpText line)
{
    gboolean is_adjacent = times->log->count == times->last_count + 1;
    MpText category = mp_text_trim_start(line);
    gint64 time;

    if (!take_time(&category, &time) || category.len == 0) {
        return is_adjacent && is_broken_row(times, line) &&
               reject_row(times, "a category and a time such as 1.5ms", line);
    }

    /* Another process may write into the block. After that, only known rows continue it. */
    gboolean in_order = sorts_after_rows(times, category);
    if (!is_adjacent || !in_order) {
        if (!is_known_category(times, category) || (!is_adjacent && !in_order))
            return FALSE;
        if (!in_order)
            return reject_row(times, "each category once, in order", line);
    }

    guint32 id = intern_label(times, category, MP_NONE);
    Label *label = label_at(times, id);
    label->known = TRUE;
    mp_log_check_overflow(times->log,
                          !__builtin_add_overflow(MAX(label->row, 0), time, &label->row));
    g_array_append_val(times->rows, id);
    extend_block(times);
    return TRUE;
}

/* Returns the function, or MP_NONE if @time is 0. */
static MpFunctionId add_time(MpLeanTimes *times, const MpFunctionKey *key, MpText category,
                             gint64 time)
{
    MpLog *log = times->log;

    if (times->metric == NULL) {
        times->metric = mp_log_time_metric(log, "Lean");
        log->profile->facts |= MP_FACT_FILES_ARE_MODULES;
    }
    if (time == 0)
        return MP_NONE;

    MpFunctionId id = mp_log_function(log, key, category);
    mp_log_check_overflow(log, mp_metric_add(times->metric, MP_COLUMN_SELF, id, time));
    return id;
}

/* The share of @total that @part of @whole gets, after @before. Such shares add up to @total. */
static gint64 next_share(gint64 total, gint64 before, gint64 part, gint64 whole)
{
    return mp_log_share(total, before + part, whole) - mp_log_share(total, before, whole);
}

/* The block has no end mark, so only its items can show that it stops too soon. */
static void note_missing_row(MpLeanTimes *times, const Label *category)
{
    if (times->block_line == 0 || !sorts_after_rows(times, text_of(times, category))) {
        if (times->block_line == 0 && times->had_block)
            times->log->profile->facts |= MP_FACT_CUT;
        if (times->no_block_line == 0)
            times->no_block_line = MAX(times->first_item_line, 1);
    } else if (!times->damaged) {
        g_autoptr(GString) name = g_string_new(NULL);

        mp_escape(name, text_of(times, category), MP_ESCAPE_TERMINAL);
        mp_log_damage(times->log, times->last_line,
                      "expected a row for \"%s\", which has items, found the cumulative block "
                      "cut short",
                      name->str);
        times->damaged = TRUE;
        times->log->profile->facts |= MP_FACT_CUT;
    }
}

static void add_item_time(MpLeanTimes *times, Label *item, MpText file)
{
    Label *category = label_at(times, item->category);

    item->function = MP_NONE;
    item->cost = item->time;
    if (!category->known)
        return;
    if (category->row == MP_UNKNOWN) {
        note_missing_row(times, category);
    } else if (category->all_items > category->row) {
        item->cost = next_share(category->row, category->added, item->time, category->all_items);
    }
    category->added += item->time;

    MpFunctionKey key = { .symbol = text_of(times, item), .file = file };
    item->function = add_time(times, &key, text_of(times, category), item->cost);
}

static void add_line_time(MpLeanTimes *times, SourceItem item)
{
    Label *label = label_at(times, item.label);

    if (label->function == MP_NONE)
        return;

    guint32 line =
        mp_profile_line(times->log->profile, label->function, item.source.file, item.source.line);
    gint64 cost = next_share(label->cost, label->sources_time, item.time, label->time);
    label->sources_time += item.time;
    mp_log_check_overflow(times->log, mp_metric_add(times->metric, MP_COLUMN_LINE, line, cost));
}

static void add_row_remainder(MpLeanTimes *times, const Label *category, MpText file)
{
    MpFunctionKey key = { .symbol = text_of(times, category), .file = file };

    /* These two have no items at any threshold. */
    if (!mp_text_is(key.symbol, "initialization") &&
        !mp_text_is(key.symbol, "blocked (unaccounted)"))
        key.variant = mp_text("below threshold");
    add_time(times, &key, text_of(times, category), MAX(category->row - category->all_items, 0));
}

void mp_lean_times_end_run(MpLeanTimes *times, MpText file)
{
    if (times->block_line != 0 && times->rows->len == times->first_row && !times->damaged) {
        mp_log_damage(times->log, times->block_line,
                      "expected rows under \"cumulative profiling times:\", found none");
        times->damaged = TRUE;
    }
    for (guint i = 0; i < times->items->len; i++)
        add_item_time(times, label_at(times, g_array_index(times->items, guint32, i)), file);
    for (guint i = 0; i < times->source_items->len; i++)
        add_line_time(times, g_array_index(times->source_items, SourceItem, i));
    for (guint i = 0; i < times->rows->len; i++) {
        Label *category = label_at(times, g_array_index(times->rows, guint32, i));

        if (category->row != MP_UNKNOWN)
            add_row_remainder(times, category, file);
        category->row = MP_UNKNOWN;
    }
    for (guint i = 0; i < times->items->len; i++) {
        Label *item = label_at(times, g_array_index(times->items, guint32, i));
        Label *category = label_at(times, item->category);

        item->listed = FALSE;
        item->time = item->sources_time = category->all_items = category->added = 0;
    }
    g_array_set_size(times->items, 0);
    g_array_set_size(times->rows, 0);
    g_array_set_size(times->source_items, 0);
    times->had_block |= times->block_line != 0;
    times->first_item_line = times->block_line = times->first_row = 0;
    times->damaged = FALSE;
}

void mp_lean_times_finish(MpLeanTimes *times, MpText file)
{
    MpLog *log = times->log;
    const char *path = log->reading->input->path;
    gboolean ends_log = times->block_line != 0 && times->last_count == log->count;

    /* Any run that gets past its imports has a row for parsing, or one that sorts later. */
    if (ends_log && sorts_after_rows(times, mp_text("parsing"))) {
        log->profile->facts |= MP_FACT_CUT;
        mp_warn(log->profile->warnings, "cut-short",
                "%s:%zu: the cumulative block lacks its usual last rows, so the file may have "
                "been cut short",
                path, times->last_line);
    } else if (ends_log) {
        mp_reading_warn_if_cut(log->reading);
    }
    mp_lean_times_end_run(times, file);
    if (times->no_block_line != 0) {
        log->profile->facts |= MP_FACT_ITEMS_ONLY;
        mp_warn(log->profile->warnings, "no-block",
                "%s:%zu: items without a cumulative block give only a lower bound; Lean prints "
                "the block on standard error, so save that too (2>&1)",
                path, times->no_block_line);
    }
}
