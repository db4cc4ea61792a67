#include "read/callgrind/mp-callgrind-events.h"

#include "model/mp-prof-format.h"

typedef struct {
    gint64 factor;
    const char *event;
} Term;

/* What is known of an event. Strings are interned in the profile's pool. */
typedef struct {
    const char *name;
    const char *description;
    GArray *terms; /* Term; empty unless the event is derived */
    MpUnit unit;   /* its name is NULL until the unit is known */
    gint64 factor; /* how many of @unit make one of the file's figures */
    MpKind kind;
    gboolean kind_is_guessed;
    gint64 period;
} Definition;

/* KCachegrind's. Terms that a file lacks count as 0, but it must have the first. */
static const struct {
    const char *name, *description, *formula;
} BUILT_IN[] = {
    { "L1m", "L1 miss sum", "I1mr + D1mr + D1mw" },
    { "L2m", "L2 miss sum", "I2mr + D2mr + D2mw" },
    { "LLm", "Last-level miss sum", "ILmr + DLmr + DLmw" },
    { "Bm", "Mispredicted branches", "Bcm + Bim" },
    { "CEst", "Cycle estimation",
      "Ir + 10 Bcm + 10 Bim + 10 I1mr + 10 D1mr + 10 D1mw + 20 Ge + 100 I2mr + 100 D2mr + "
      "100 D2mw + 100 ILmr + 100 DLmr + 100 DLmw" },
};

/* The events that are known to be counted, and so are the same in every run. */
static const char *const COUNTED[] = {
    /* Callgrind and Cachegrind */
    "Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "I2mr", "D2mr", "D2mw",
    "ILdmr", "DLdmr", "DLdmw", "I2dmr", "D2dmr", "D2dmw", "Bc", "Bcm", "Bi", "Bim", "Ge", "AcCost1",
    "SpLoss1", "AcCost2", "SpLoss2", "sysCount",
    /* valgrind's --xtree-memory and --xtree-leak */
    "curB", "curBk", "totB", "totBk", "totFdB", "totFdBk", "RB", "PB", "IB", "DB", "DIB", "RBk",
    "PBk", "IBk", "DBk",
    /* Xdebug and ruby-prof */
    "Memory", "Memory_(bytes)", "allocations", NULL
};

/* Clocks whose names give no unit: those of lsprof and ruby-prof. */
static const char *const TIMED[] = { "Ticks", "wall_time", "process_time", "cpu_time", NULL };

static void free_definition(gpointer data)
{
    Definition *definition = data;

    g_array_unref(definition->terms);
    g_free(definition);
}

void mp_events_init(MpEvents *events, MpProfile *profile)
{
    events->n_columns = 0;
    events->profile = profile;
    events->definitions = g_ptr_array_new_with_free_func(free_definition);
}

void mp_events_clear(MpEvents *events)
{
    g_ptr_array_unref(events->definitions);
}

/* Finds or adds the event called @name, which is not empty. NULL if there are too many. */
static Definition *define(MpEvents *events, MpText name, MpPosition at, GError **error)
{
    const char *pooled = mp_profile_string(events->profile, name);

    for (guint i = 0; i < events->definitions->len; i++) {
        Definition *known = g_ptr_array_index(events->definitions, i);

        if (known->name == pooled)
            return known;
    }
    if (events->definitions->len == MP_MAX_METRICS) {
        mp_fail_at(error, MP_ERROR_TOO_LARGE, at, "expected at most %d events, found more",
                   MP_MAX_METRICS);
        return NULL;
    }

    Definition *definition = g_new(Definition, 1);
    *definition = (Definition){ .name = pooled,
                                .terms = g_array_new(FALSE, FALSE, sizeof(Term)),
                                .factor = 1 };
    g_ptr_array_add(events->definitions, definition);
    return definition;
}

static MpMetric *add_metric(MpProfile *profile, const char *name)
{
    return mp_profile_add_metric(
        profile, &(MpMetric){ .name = name, .unit = { MP_COUNT }, .evidence = MP_EVIDENCE_ARCS });
}

gboolean mp_events_set_columns(MpEvents *events, MpText names, MpPosition at, GError **error)
{
    MpText rest = mp_text_trim(names);
    guint count = 0;

    events->n_columns = 0;
    if (rest.len == 0)
        return mp_fail_expected(error, at, "the names of the events", rest);
    while (rest.len > 0) {
        const Definition *event = define(events, mp_text_take_word(&rest), at, error);
        if (event == NULL)
            return FALSE;

        MpMetric *metric = mp_profile_find_metric(events->profile, event->name);
        for (guint i = 0; i < count; i++) {
            if (events->columns[i] == metric)
                return mp_fail_expected(error, at, "each event once", mp_text_trim(names));
        }
        events->columns[count++] =
            metric != NULL ? metric : add_metric(events->profile, event->name);
    }
    events->n_columns = count;
    return TRUE;
}

/* "Ir + 10 L1m + 100 * LLm" */
static gboolean parse_formula(MpProfile *profile, MpText formula, GArray *terms)
{
    g_array_set_size(terms, 0);
    if (formula.len == 0 || mp_text_has_suffix(formula, "+"))
        return FALSE;
    while (formula.len > 0) {
        MpText text = mp_text_trim(mp_text_take_field(&formula, '+'));
        MpText digits = { text.data, 0 };
        Term term = { .factor = 1 };

        while (digits.len < text.len && mp_is_digit(text.data[digits.len]))
            digits.len++;
        if (digits.len > 0 && !mp_text_to_count(digits, &term.factor))
            return FALSE;
        text = mp_text_trim_start(mp_text_skip(text, digits.len));
        if (digits.len > 0)
            mp_text_take_prefix(&text, "*");
        term.event = mp_profile_string(profile, mp_text_take_word(&text));
        if (term.event == NULL || text.len > 0 || terms->len == MP_MAX_METRICS)
            return FALSE;
        g_array_append_val(terms, term);
    }
    return TRUE;
}

/* A name ends at ":" or "=", unless it is set off by a space: perf has "cycles:u". */
static MpText take_event_name(MpText *rest)
{
    MpText after = *rest;
    MpText name = mp_text_take_word(&after);

    after = mp_text_trim_start(after);
    if (!mp_text_has_prefix(after, ": ") || memchr(name.data, '=', name.len) != NULL) {
        name = mp_text_take_field(&(MpText){ name.data, name.len }, ':');
        name = mp_text_take_field(&(MpText){ name.data, name.len }, '=');
    }
    *rest = mp_text_trim(mp_text_between(mp_text_end(name), mp_text_end(*rest)));
    return name;
}

gboolean mp_events_define(MpEvents *events, MpText text, MpPosition at, GError **error)
{
    MpText rest = text;
    MpText name = take_event_name(&rest);
    if (name.len == 0)
        return mp_fail_expected(error, at, "the name of an event", mp_text_trim(text));

    Definition *event = define(events, name, at, error);
    if (event == NULL)
        return FALSE;
    if (mp_text_take_prefix(&rest, "=")) {
        MpText formula = mp_text_trim(mp_text_take_field(&rest, ':'));

        if (!parse_formula(events->profile, formula, event->terms)) {
            g_array_set_size(event->terms, 0);
            return mp_fail_expected(error, at, "a formula such as \"Ir + 10 L1m\"", formula);
        }
    }
    mp_text_take_prefix(&rest, ":");
    event->description = mp_profile_string(events->profile, mp_text_trim(rest));
    return TRUE;
}

gboolean mp_events_declare(MpEvents *events, MpText text, MpPosition at, GError **error)
{
    MpText rest = text;
    MpText name = mp_text_take_word(&rest);
    MpText kind_name = mp_text_take_word(&rest);
    gboolean is_guessed = mp_text_take_suffix(&kind_name, "?");
    MpKind kind;
    gint64 decimals;
    gint64 period;

    if (!mp_kind_parse(kind_name, &kind) ||
        !mp_text_to_count(mp_text_take_word(&rest), &decimals) || decimals > MP_PROF_MAX_DECIMALS ||
        !mp_text_to_count(mp_text_take_word(&rest), &period) || mp_text_trim(rest).len == 0) {
        return mp_fail_expected(error, at, "an event with its kind, decimals, period and unit",
                                mp_text_trim(text));
    }

    Definition *event = define(events, name, at, error);
    if (event == NULL)
        return FALSE;
    event->unit =
        (MpUnit){ mp_profile_string(events->profile, mp_text_trim(rest)), (guint)decimals };
    event->kind = kind;
    event->kind_is_guessed = is_guessed;
    event->period = period;
    return TRUE;
}

/* The unit that ends "cpu(ms)", "Time_(10ns)" or "sysTime (elapsed ms)"; or NULL. */
static const char *bracketed_unit(MpText text, gint64 *out_factor)
{
    static const char *const PPROF_SIZES[] = { "kB", "MB", "GB", "TB" }; /* powers of 1024 */
    const char *open = mp_text_find_last(text, '(');

    if (open == NULL || !mp_text_take_suffix(&text, ")"))
        return NULL;

    MpText inside = mp_text_between(open + 1, mp_text_end(text));
    const char *space = mp_text_find_last(inside, ' ');
    MpText word = space != NULL ? mp_text_between(space + 1, mp_text_end(inside)) : inside;
    gint64 multiple = 1;

    if (mp_text_take_prefix(&word, "1")) {
        while (multiple < 1000 && mp_text_take_prefix(&word, "0"))
            multiple *= 10;
    }
    for (guint i = 0; i < G_N_ELEMENTS(PPROF_SIZES); i++) {
        *out_factor = (gint64)1 << (10 * (i + 1));
        if (mp_text_is(word, PPROF_SIZES[i]))
            return MP_BYTES;
    }

    const char *base = mp_unit_base(word, out_factor);
    *out_factor *= multiple;
    return base;
}

static void infer_unit(Definition *event)
{
    MpText name = mp_pooled_text(event->name);
    const char *unit = bracketed_unit(name, &event->factor);

    if (unit == NULL)
        unit = bracketed_unit(mp_pooled_text(event->description), &event->factor);
    if (unit == NULL && mp_text_is(name, "Time"))
        unit = mp_unit_base(mp_text("microseconds"), &event->factor);
    if (unit == NULL && mp_text_has_suffix(mp_pooled_text(event->description), " Bytes"))
        unit = mp_unit_base(mp_text(MP_BYTES), &event->factor);
    if (unit == NULL && name.len > 1) /* an event "B" or "s" is hardly a unit */
        unit = mp_unit_base(name, &event->factor);
    if (unit == NULL)
        event->factor = 1;
    event->unit.name = unit != NULL ? unit : MP_COUNT;
}

/* Profilers also write samples and clock time in this format, so an unknown event may be noisy. */
static void infer_kind(Definition *event)
{
    gboolean counts_samples = g_ascii_strcasecmp(event->name, "samples") == 0 ||
                              g_str_has_prefix(event->name, "samples(");

    /* --xtree-leak also gives the increase and the decrease of each: "iRB" and "dRB". */
    if (g_strv_contains(COUNTED, event->name + (strchr("id", event->name[0]) != NULL ? 1 : 0)))
        return;
    if (counts_samples || g_str_has_prefix(event->name, "cpu(")) {
        event->kind = MP_KIND_SAMPLED;
        event->period = counts_samples ? 1 : 0;
    } else {
        event->kind = MP_KIND_TIMED;
        event->kind_is_guessed =
            strcmp(event->unit.name, MP_NANOSECONDS) != 0 && !g_strv_contains(TIMED, event->name);
    }
}

static gboolean add_multiple(MpMetric *sum, const MpMetric *metric, gint64 factor)
{
    gint64 cost;

    for (MpColumnId column = 0; column < MP_N_COLUMNS; column++) {
        for (gsize i = 0; i < metric->columns[column].capacity; i++) {
            if (__builtin_mul_overflow(mp_metric_get(metric, column, i), factor, &cost) ||
                !mp_metric_add(sum, column, i, cost))
                return FALSE;
        }
    }
    return !__builtin_mul_overflow(metric->unattributed, factor, &cost) &&
           !__builtin_add_overflow(sum->unattributed, cost, &sum->unattributed);
}

/* The first event in @event's formula that is not a metric yet, or NULL. */
static const char *missing_term(const MpProfile *profile, const Definition *event)
{
    for (guint i = 0; i < event->terms->len; i++) {
        const char *name = g_array_index(event->terms, Term, i).event;

        if (mp_profile_find_metric(profile, name) == NULL)
            return name;
    }
    return NULL;
}

/* A sum of events in one unit is in that unit. Formulas work on the file's own figures. */
static gboolean derive(MpEvents *events, Definition *event, MpPosition at)
{
    MpMetric *sum = add_metric(events->profile, event->name);
    const Definition *first = NULL;
    gboolean one_unit = strcmp(event->unit.name, MP_COUNT) == 0;

    for (guint i = 0; i < event->terms->len; i++) {
        Term term = g_array_index(event->terms, Term, i);
        const MpMetric *metric = mp_profile_find_metric(events->profile, term.event);
        if (metric == NULL)
            continue;

        const Definition *part = define(events, mp_text(metric->name), at, NULL);
        if (!add_multiple(sum, metric, term.factor))
            return FALSE;
        first = first != NULL ? first : part;
        one_unit &= part->factor == first->factor && strcmp(part->unit.name, first->unit.name) == 0;
        event->kind = MAX(event->kind, part->kind);
        event->kind_is_guessed |= part->kind_is_guessed;
    }
    if (one_unit && first != NULL) {
        event->unit = first->unit;
        event->factor = first->factor;
    }
    return TRUE;
}

/* Derives @name if it is built in, the file does not define it, and has what it takes. */
static gboolean derive_built_in(MpEvents *events, const char *name, MpPosition at, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(BUILT_IN); i++) {
        MpText formula = mp_text(BUILT_IN[i].formula);
        g_autofree char *first = mp_text_dup(mp_text_take_word(&formula));

        if (g_strcmp0(name, BUILT_IN[i].name) != 0 ||
            mp_profile_find_metric(events->profile, name) != NULL ||
            mp_profile_find_metric(events->profile, first) == NULL)
            continue;

        Definition *event = define(events, mp_text(name), at, error);
        if (event == NULL)
            return FALSE;
        if (event->terms->len > 0)
            return TRUE;
        event->description = mp_profile_string(events->profile, mp_text(BUILT_IN[i].description));
        event->unit.name = MP_COUNT;
        parse_formula(events->profile, mp_text(BUILT_IN[i].formula), event->terms);
        return derive(events, event, at) || mp_fail_overflow(error, at);
    }
    return TRUE;
}

static gboolean is_pending(const MpEvents *events, const Definition *event)
{
    return event->terms->len > 0 && mp_profile_find_metric(events->profile, event->name) == NULL;
}

/* A formula may name an event that is derived further down, so this goes round until none is. */
static gboolean derive_all(MpEvents *events, MpPosition at, GError **error)
{
    const MpProfile *profile = events->profile;

    for (guint known = 0; known < profile->metrics->len;) {
        known = profile->metrics->len;
        for (guint i = 0; i < events->definitions->len; i++) {
            Definition *event = g_ptr_array_index(events->definitions, i);
            if (!is_pending(events, event))
                continue;

            const char *missing = missing_term(profile, event);
            if (missing == NULL && !derive(events, event, at))
                return mp_fail_overflow(error, at);
            if (missing != NULL && !derive_built_in(events, missing, at, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean mp_events_finish(MpEvents *events, const char *wanted, MpPosition at, GError **error)
{
    for (guint i = 0; i < events->definitions->len; i++) {
        Definition *event = g_ptr_array_index(events->definitions, i);

        if (event->unit.name != NULL)
            continue;
        infer_unit(event);
        if (event->terms->len == 0 || mp_profile_find_metric(events->profile, event->name) != NULL)
            infer_kind(event);
    }
    if (!derive_all(events, at, error) || !derive_built_in(events, wanted, at, error))
        return FALSE;

    for (guint i = 0; i < events->definitions->len; i++) {
        const Definition *event = g_ptr_array_index(events->definitions, i);
        MpMetric *metric = mp_profile_find_metric(events->profile, event->name);

        if (is_pending(events, event)) {
            mp_warn(events->profile->warnings, "event-left-out",
                    "%s: the event %s is left out, since its formula needs %s", at.path,
                    event->name, missing_term(events->profile, event));
        }
        if (metric == NULL)
            continue;
        if (event->factor > 1 && !mp_metric_scale(metric, event->factor))
            return mp_fail_overflow(error, at);
        metric->unit = event->unit;
        metric->kind = event->kind;
        metric->kind_is_guessed = event->kind_is_guessed;
        metric->period = event->period;
        metric->description = event->description;
    }
    return TRUE;
}
