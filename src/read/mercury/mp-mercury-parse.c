/*
 * Prof.Decl gives each address a label, and the other files speak of addresses. Lookups in a large
 * profile miss the cache, so rows are parsed a batch ahead of their use.
 */
#include "read/mercury/mp-mercury-parse.h"

#include "symbols/mp-mercury-label.h"

#include <math.h>

enum {
    BATCH_ROWS = 64
};

static const char ADDRESS[] = "an address";
static const char COUNT[] = "a count from 0 to 2^63-1";

typedef struct {
    guint64 values[MP_MAX_RECORD_WORDS];
    gsize line;
} Row;

static gboolean parse_address(const MpMercuryRun *run, MpText word, guint64 *out_address)
{
    gboolean negative = mp_text_take_prefix(&word, "-");
    gboolean valid = word.len > 0;

    *out_address = 0;
    if (run->hexadecimal || mp_text_has_prefix(word, "0x") || mp_text_has_prefix(word, "0X")) {
        valid = mp_text_to_hex(word, out_address);
    } else {
        for (gsize i = 0; i < word.len && valid; i++) {
            valid = mp_is_digit(word.data[i]) &&
                    !__builtin_mul_overflow(*out_address, 10U, out_address) &&
                    !__builtin_add_overflow(*out_address, (guint)(word.data[i] - '0'), out_address);
        }
    }
    if (negative)
        *out_address = -*out_address;
    return valid;
}

/* One bare hexadecimal address makes them all so, those with only digits too. */
static gboolean declares_in_hexadecimal(MpText head)
{
    while (head.len > 0) {
        MpText line = mp_text_take_line(&head);
        MpText word = mp_text_take_word(&line);
        guint64 address;

        if (!mp_text_has_prefix(word, "0x") && mp_text_to_hex(word, &address) &&
            !parse_address(&(MpMercuryRun){ 0 }, word, &address) && mp_text_trim(line).len > 0)
            return TRUE;
    }
    return FALSE;
}

static const char *module_of(MpMercuryRun *run, MpText label)
{
    MpProcedure procedure;

    if (!mp_procedure_parse(label, &procedure))
        return NULL;
    if (!mp_text_equal(procedure.module, mp_string_text(run->last_module))) {
        mp_procedure_module(&procedure, g_string_truncate(run->last_module, 0));
        run->last_category = mp_profile_string(run->profile, mp_text(run->last_module->str));
        mp_append_text(g_string_truncate(run->last_module, 0), procedure.module);
    }
    return run->last_category;
}

static void declare(MpMercuryRun *run, guint64 address, MpText label)
{
    MpFunctionId id = mp_address_map_find(&run->addresses, address);

    if (id != MP_NONE) {
        mp_profile_add_alias(run->profile, id, label);
        g_hash_table_insert(run->aliases, mp_text_dup(label), GUINT_TO_POINTER(id + 1));
        return;
    }
    id = mp_profile_intern(run->profile, &(MpFunctionKey){ .symbol = label });
    run->profile->functions[id].category = module_of(run, label);
    mp_address_map_insert(&run->addresses, address, id);
}

/* Declares the lines ahead that are just "DECIMAL<tab>LABEL". Returns whether there were any. */
static gboolean declare_plain_lines(MpMercuryRun *run, MpRecords *records)
{
    guint64 addresses[BATCH_ROWS];
    MpText labels[BATCH_ROWS];
    gsize count = 0;

    for (; count < BATCH_ROWS && records->at != records->end && !run->hexadecimal; count++) {
        const char *at = records->at;

        if (!mp_take_digits(&at, &addresses[count]) || *at++ != '\t')
            break;

        MpText label = { at, strcspn(at, " \t\n\v\f\r") };
        at += label.len + (at[label.len] == '\r' ? 1 : 0);
        if (label.len == 0 || *at != '\n')
            break;
        labels[count] = label;
        records->at = at + 1;
        records->line++;
        mp_address_map_prefetch(&run->addresses, addresses[count]);
        mp_profile_prefetch_function(run->profile, &(MpFunctionKey){ .symbol = label });
    }
    for (gsize i = 0; i < count; i++)
        declare(run, addresses[i], labels[i]);
    return count > 0;
}

gboolean mp_mercury_parse_declarations(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                       GError **error)
{
    static const char *const names[] = { ADDRESS, "a label" };

    run->hexadecimal = declares_in_hexadecimal(mp_input_head(reading->input));
    for (;;) {
        GError *damage = NULL;
        MpRecord record;
        guint64 address;

        if (declare_plain_lines(run, records))
            continue;
        if (mp_records_next(records, 2, names, &record, &damage)) {
            if (!parse_address(run, record.words[0], &address))
                mp_fail_expected(&damage, record.at, ADDRESS, record.words[0]);
            else if (mp_text_has_nul(record.words[1]))
                mp_fail_expected(&damage, record.at, names[1], record.words[1]);
            else
                declare(run, address, record.words[1]);
        } else if (damage == NULL) {
            break;
        }
        if (damage != NULL && !mp_reading_skip(reading, damage, error))
            return FALSE;
    }
    return run->profile->n_functions > 0 ||
           mp_fail_at(error, MP_ERROR_MALFORMED, mp_input_position(reading->input),
                      "expected an address and a label, found an empty file");
}

/* Reads @width - 1 addresses and a count. FALSE at the end, or with @error set. */
static gboolean read_any_row(const MpMercuryRun *run, MpRecords *records, guint width, Row *row,
                             GError **error)
{
    static const char *const names[] = { ADDRESS, ADDRESS, COUNT };
    MpRecord record;
    gint64 count;

    if (!mp_records_next(records, width, names + G_N_ELEMENTS(names) - width, &record, error))
        return FALSE;
    for (guint i = 0; i + 1 < width; i++) {
        if (!parse_address(run, record.words[i], &row->values[i]))
            return mp_fail_expected(error, record.at, ADDRESS, record.words[i]);
    }
    if (!mp_text_to_count(record.words[width - 1], &count))
        return mp_fail_expected(error, record.at, COUNT, record.words[width - 1]);
    row->values[width - 1] = (guint64)count;
    row->line = record.at.line;
    return TRUE;
}

/* Returns how many rows were read: 0 at the end, and -1 on an error. */
static inline int read_rows(const MpMercuryRun *run, MpReading *reading, MpRecords *records,
                            guint width, Row *rows, GError **error)
{
    int count = 0;

    while (count < BATCH_ROWS) {
        GError *damage = NULL;
        Row *row = &rows[count];

        row->line = records->line;
        if ((!run->hexadecimal && mp_records_next_decimals(records, width, row->values)) ||
            read_any_row(run, records, width, row, &damage)) {
            for (guint i = 0; i + 1 < width; i++)
                mp_address_map_prefetch(&run->addresses, row->values[i]);
            count++;
        } else if (damage == NULL) {
            break;
        } else if (!mp_reading_skip(reading, damage, error)) {
            return -1;
        }
    }
    return count;
}

static MpFunctionId add_undeclared(MpMercuryRun *run, guint64 address)
{
    g_autofree char *label = g_strdup_printf("unknown__%" G_GINT64_FORMAT, (gint64)address);
    MpFunctionId id = mp_profile_intern(run->profile, &(MpFunctionKey){ .symbol = mp_text(label) });

    mp_address_map_insert(&run->addresses, address, id);
    run->undeclared++;
    return id;
}

static inline MpFunctionId function_at(MpMercuryRun *run, guint64 address)
{
    MpFunctionId id = mp_address_map_find(&run->addresses, address);

    return id != MP_NONE ? id : add_undeclared(run, address);
}

static gboolean fail_overflow(const MpReading *reading, const Row *row, GError **error)
{
    return mp_fail_overflow(error, (MpPosition){ .path = reading->input->path, .line = row->line });
}

gboolean mp_mercury_parse_call_pairs(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                     GError **error)
{
    Row rows[BATCH_ROWS];
    int count;

    while ((count = read_rows(run, reading, records, 3, rows, error)) > 0) {
        for (const Row *row = rows; row < rows + count; row++) {
            MpArc arc = { .caller = function_at(run, row->values[0]),
                          .calls = (gint64)row->values[2] };

            arc.callee = function_at(run, row->values[1]);
            if (!mp_profile_add_arc(run->profile, arc, NULL))
                return fail_overflow(reading, row, error);
        }
    }
    if (count == 0 && run->profile->arcs.count == 0)
        mp_warn(run->profile->warnings, "no-calls", "%s records no calls", reading->input->path);
    return count == 0;
}

/* Describes the metric that a count file's header announces, and what one count is worth in it. */
static gboolean parse_header(const MpRecord *header, MpMetric *out_metric, gint64 *out_worth,
                             GError **error)
{
    MpText what = header->words[0];
    MpText units = header->words[2];
    gint64 factor = 1;
    double scale;

    *out_metric = (MpMetric){ .evidence = MP_EVIDENCE_ESTIMATED };
    if (mp_text_is(what, "memory-words") || mp_text_is(what, "memory-cells")) {
        out_metric->name = what.data;
        out_metric->unit.name = what.data + strlen("memory-");
        factor = mp_text_take_prefix(&units, "kilo") ? 1000 : 1;
        if (!mp_text_is(units, out_metric->unit.name))
            return mp_fail_expected(error, header->at, "kilowords or kilocells", header->words[2]);
    } else if (mp_text_is(what, "user-plus-system-time") || mp_text_is(what, "user-time") ||
               mp_text_is(what, "real-time")) {
        out_metric->name = "time";
        out_metric->unit.name = MP_NANOSECONDS;
        out_metric->kind = MP_KIND_SAMPLED;
        out_metric->description = what.data;
        if (g_strcmp0(mp_unit_base(units, &factor), MP_NANOSECONDS) != 0)
            return mp_fail_expected(error, header->at, "a unit of time", units);
    } else {
        return mp_fail_expected(error, header->at,
                                "what was counted, such as user-time or memory-words", what);
    }

    if (!mp_text_to_double(header->words[1], &scale) || scale * (double)factor < 0.999 ||
        scale * (double)factor > 1e18)
        return mp_fail_expected(error, header->at, "the size of one count", header->words[1]);
    *out_worth = llround(scale * (double)factor);
    out_metric->period = out_metric->kind == MP_KIND_SAMPLED ? *out_worth : 0;
    return TRUE;
}

static gboolean add_count(MpMetric *metric, MpFunctionId id, const Row *row, gint64 worth)
{
    gint64 cost;

    return !__builtin_mul_overflow((gint64)row->values[1], worth, &cost) &&
           mp_metric_add(metric, MP_COLUMN_SELF, id, cost);
}

/* Counts at unknown addresses wait until it is clear that the file is of this build at all. */
static gboolean read_count_rows(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                MpMetric *metric, gint64 worth, GError **error)
{
    g_autoptr(GArray) unmatched = g_array_new(FALSE, FALSE, sizeof(Row));
    Row rows[BATCH_ROWS];
    gsize known = 0;
    int count;

    mp_column_reserve(&metric->columns[MP_COLUMN_SELF], run->profile->n_functions);
    while ((count = read_rows(run, reading, records, 2, rows, error)) > 0) {
        for (const Row *row = rows; row < rows + count; row++) {
            MpFunctionId id = mp_address_map_find(&run->addresses, row->values[0]);

            if (id == MP_NONE)
                g_array_append_vals(unmatched, row, 1);
            else if (!add_count(metric, id, row, worth))
                return fail_overflow(reading, row, error);
            known += id != MP_NONE ? 1 : 0;
        }
    }
    if (count < 0)
        return FALSE;
    if (unmatched->len > known) {
        MpPosition at = { .path = reading->input->path,
                          .line = g_array_index(unmatched, Row, 0).line };

        g_ptr_array_remove(run->profile->metrics, metric);
        return mp_fail_at(error, MP_ERROR_INCOMPATIBLE, at,
                          "expected declared addresses, found %u of %zu that are not: the file "
                          "seems to be left over from another build",
                          unmatched->len, unmatched->len + known);
    }
    for (guint i = 0; i < unmatched->len; i++) {
        const Row *row = &g_array_index(unmatched, Row, i);

        if (!add_count(metric, function_at(run, row->values[0]), row, worth))
            return fail_overflow(reading, row, error);
    }
    return TRUE;
}

gboolean mp_mercury_parse_counts(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                 GError **error)
{
    static const char *const names[] = { "what was counted", "the size of one count", "its unit" };
    GError *damage = NULL;
    MpRecord header;
    MpMetric like;
    gint64 worth = 1;

    if (!mp_records_next(records, 3, names, &header, &damage)) {
        if (damage != NULL) {
            g_propagate_error(error, damage);
            return FALSE;
        }
        return mp_fail_at(error, MP_ERROR_EMPTY, mp_input_position(reading->input),
                          "expected a header and counts, found an empty file");
    }
    if (!parse_header(&header, &like, &worth, error))
        return FALSE;
    if (mp_profile_find_metric(run->profile, like.name) != NULL)
        return mp_fail_expected(error, header.at, "what no other file counts", header.words[0]);
    return read_count_rows(run, reading, records, mp_profile_add_metric(run->profile, &like), worth,
                           error);
}

static MpFunctionId find_label(const MpMercuryRun *run, MpText label)
{
    MpFunctionId id = mp_profile_find_function(run->profile, &(MpFunctionKey){ .symbol = label });

    return id != MP_NONE ? id : GPOINTER_TO_UINT(g_hash_table_lookup(run->aliases, label.data)) - 1;
}

gboolean mp_mercury_parse_static_graph(MpMercuryRun *run, MpReading *reading, MpRecords *records,
                                       GError **error)
{
    static const char *const names[] = { "a caller's label", "a callee's label" };

    for (;;) {
        GError *damage = NULL;
        MpRecord record;

        if (!mp_records_next(records, 2, names, &record, &damage)) {
            if (damage == NULL || !mp_reading_skip(reading, damage, error))
                return damage == NULL;
            continue;
        }

        MpArc arc = { find_label(run, record.words[0]), find_label(run, record.words[1]), 0 };
        if (arc.caller != MP_NONE && arc.callee != MP_NONE && arc.caller != arc.callee &&
            run->ran[arc.caller] && run->ran[arc.callee] &&
            !mp_profile_add_arc(run->profile, arc, NULL))
            return mp_fail_overflow(error, record.at);
    }
}
