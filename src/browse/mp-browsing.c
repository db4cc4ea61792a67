#include "browse/mp-browsing.h"

#include "analyze/filter/mp-reshape.h"
#include "analyze/mp-match.h"
#include "base/mp-error.h"

typedef struct {
    MpChangeKind kind;
    char *value;
} Change;

static void clear_change(gpointer change)
{
    g_free(((Change *)change)->value);
}

static void free_answers(MpAnswers *answers)
{
    GPtrArray *patterns[] = { answers->filters.focus, answers->filters.ignore,
                              answers->filters.hide, answers->filters.where };

    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
        g_clear_pointer(&patterns[i], g_ptr_array_unref);
    for (gsize i = 0; i < G_N_ELEMENTS(answers->lists); i++) {
        g_clear_pointer(&answers->lists[i][FALSE], g_array_unref);
        g_clear_pointer(&answers->lists[i][TRUE], g_array_unref);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(answers->trees); i++)
        g_clear_pointer(&answers->trees[i], g_array_unref);
    if (answers->rows.rows != NULL)
        mp_row_selection_clear(&answers->rows);
    g_clear_pointer(&answers->causes, g_array_unref);
    g_clear_pointer(&answers->flame, mp_flame_free);
    g_clear_pointer(&answers->report, mp_report_free);
    g_clear_pointer(&answers->comparison, mp_comparison_free);
    g_clear_pointer(&answers->filtered, mp_profile_free);
    g_free(answers);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpAnswers, free_answers)

static void add_pattern(GPtrArray **patterns, const char *pattern)
{
    if (pattern == NULL)
        return;
    if (*patterns == NULL)
        *patterns = g_ptr_array_new();
    g_ptr_array_add(*patterns, (gpointer)pattern);
}

static GPtrArray *copy_patterns(GPtrArray *patterns)
{
    return patterns != NULL ? g_ptr_array_copy(patterns, NULL, NULL) : NULL;
}

static void apply_changes(const MpBrowsing *browsing, guint count, MpAnswers *answers)
{
    MpTransformOptions *filters = &answers->filters;
    const char *thread = NULL;

    *filters = browsing->input->filters;
    filters->focus = copy_patterns(filters->focus);
    filters->ignore = copy_patterns(filters->ignore);
    filters->hide = copy_patterns(filters->hide);
    filters->where = copy_patterns(filters->where);
    for (guint i = 0; i < count; i++) {
        Change change = g_array_index(browsing->changes, Change, i);

        if (change.kind == MP_CHANGE_METRIC) {
            answers->options.metric = change.value;
        } else if (change.kind == MP_CHANGE_GROUP_BY) {
            filters->group_by = change.value;
        } else if (change.kind == MP_CHANGE_THREAD) {
            thread = change.value;
        } else if (change.kind == MP_CHANGE_FOCUS) {
            /* Patterns are alternatives, so a second one would widen the view. */
            g_clear_pointer(&filters->focus, g_ptr_array_unref);
            add_pattern(&filters->focus, change.value);
        } else {
            add_pattern(change.kind == MP_CHANGE_HIDE ? &filters->hide : &filters->ignore,
                        change.value);
        }
    }
    add_pattern(&filters->where, thread);
}

typedef struct {
    const MpSide *original;
    const MpAnswers *answers;
    GError *error;
} Filtering;

/* Returns: (transfer full): an MpSide, or NULL with the error in the Filtering. */
static gpointer filter_side(gpointer data)
{
    const MpSide *original = ((Filtering *)data)->original;
    const MpAnswers *answers = ((Filtering *)data)->answers;
    GError **error = &((Filtering *)data)->error;
    const MpLoadOptions load = { .metric = answers->options.metric };
    g_autoptr(MpSide) side = mp_side_new(original->title);

    for (guint i = 0; i < original->runs->len; i++) {
        MpProfile *run;

        if (!mp_transform_new(original->runs->pdata[i], &answers->filters, &run, error))
            return NULL;
        if (run == NULL)
            run = mp_reshape_copy(original->runs->pdata[i], error);
        if (run == NULL || !mp_side_add(side, run, original->title, &load, error))
            return NULL;
    }
    return mp_side_seal(side, error) ? g_steal_pointer(&side) : NULL;
}

static MpComparison *compare(const MpBrowsing *browsing, const MpAnswers *answers, GError **error)
{
    const MpBrowseInput *input = browsing->input;
    Filtering before = { input->comparison->sides[MP_BASE], answers };
    Filtering after = { input->comparison->sides[MP_NEW], answers };
    GThread *thread = g_thread_try_new("filter", filter_side, &before, NULL);
    g_autoptr(MpSide) new_side = filter_side(&after);
    g_autoptr(MpSide) base = thread != NULL ? g_thread_join(thread) : filter_side(&before);
    const MpNoise *noise = input->comparison->noise;
    const MpComparisonOptions options = { noise->assumed_drift, input->options.no_demangle,
                                          browsing->full_names, noise->paired };

    if (base != NULL && new_side != NULL)
        return mp_comparison_new(g_steal_pointer(&base), g_steal_pointer(&new_side), &options,
                                 error);
    g_propagate_error(error, base == NULL ? before.error : g_steal_pointer(&after.error));
    g_clear_error(&after.error);
    return NULL;
}

/* Makes the answers for the first @count changes the current ones. */
static gboolean rebuild(MpBrowsing *browsing, guint count, GError **error)
{
    const MpBrowseInput *input = browsing->input;
    g_autoptr(MpAnswers) answers = g_new0(MpAnswers, 1);

    answers->options = (MpReportOptions){ .metric = input->options.metric,
                                          .no_demangle = input->options.no_demangle,
                                          .full_names = browsing->full_names,
                                          .source_dirs = input->options.source_dirs };
    apply_changes(browsing, count, answers);
    if (input->comparison != NULL)
        answers->comparison = compare(browsing, answers, error);
    else if (mp_transform_new(input->profile, &answers->filters, &answers->filtered, error))
        answers->report =
            mp_report_new(answers->filtered != NULL ? answers->filtered : input->profile,
                          input->title, &answers->options, error);
    if (answers->comparison == NULL && answers->report == NULL)
        return FALSE;
    g_clear_pointer(&browsing->now, free_answers);
    browsing->now = g_steal_pointer(&answers);
    return TRUE;
}

MpBrowsing *mp_browsing_new(const MpBrowseInput *input, GError **error)
{
    g_autoptr(MpBrowsing) browsing = g_new(MpBrowsing, 1);

    *browsing = (MpBrowsing){ .input = input,
                              .sort = MAX(input->options.sort, MP_SORT_SELF),
                              .full_names = input->options.full_names,
                              .changes = g_array_new(FALSE, FALSE, sizeof(Change)),
                              .bookmarks = mp_profile_new() };
    g_array_set_clear_func(browsing->changes, clear_change);
    return rebuild(browsing, 0, error) ? g_steal_pointer(&browsing) : NULL;
}

void mp_browsing_free(MpBrowsing *browsing)
{
    g_clear_pointer(&browsing->now, free_answers);
    g_array_unref(browsing->changes);
    mp_profile_free(browsing->bookmarks);
    g_free(browsing);
}

gboolean mp_browsing_change(MpBrowsing *browsing, MpChangeKind kind, const char *value,
                            GError **error)
{
    g_array_append_val(browsing->changes, ((Change){ kind, g_strdup(value) }));
    if (rebuild(browsing, browsing->changes->len, error))
        return TRUE;
    g_array_set_size(browsing->changes, browsing->changes->len - 1);
    return FALSE;
}

gboolean mp_browsing_undo(MpBrowsing *browsing, GError **error)
{
    if (browsing->changes->len == 0)
        return mp_fail(error, MP_ERROR_USAGE, "there is nothing to undo");
    if (!rebuild(browsing, browsing->changes->len - 1, error))
        return FALSE;
    g_array_set_size(browsing->changes, browsing->changes->len - 1);
    return TRUE;
}

void mp_browsing_set_full_names(MpBrowsing *browsing, gboolean full_names)
{
    MpAnswers *now = browsing->now;

    browsing->full_names = now->options.full_names = full_names;
    if (now->report != NULL)
        now->report->query.full_names = full_names;
    if (now->comparison != NULL)
        now->comparison->full_names = full_names;
}

void mp_browsing_append_flags(const MpBrowsing *browsing, GString *flags)
{
    const MpAnswers *now = browsing->now;
    const MpProfile *profile =
        now->comparison != NULL ? now->comparison->sides[MP_NEW]->profile : now->report->profile;

    if (now->options.metric != NULL)
        mp_append_option(flags, "--metric", now->options.metric);
    for (guint i = 0; i < profile->filters->len; i++)
        g_string_append_printf(flags, " %s", (const char *)profile->filters->pdata[i]);
    g_string_append(flags, browsing->full_names ? " --full-names" : "");
    g_string_append(flags, now->options.no_demangle ? " --no-demangle" : "");
}

const MpProfile *mp_browsing_unfiltered(const MpBrowsing *browsing)
{
    const MpBrowseInput *input = browsing->input;

    return input->comparison != NULL ? input->comparison->sides[MP_NEW]->runs->pdata[0]
                                     : input->profile;
}

MpReport *mp_browsing_report(MpBrowsing *browsing)
{
    MpAnswers *now = browsing->now;

    if (now->report == NULL) {
        const MpSide *side = now->comparison->sides[MP_NEW];

        now->report = mp_report_new(side->profile, side->title, &now->options, NULL);
    }
    return now->report;
}

const MpMetric *mp_browsing_metric(const MpBrowsing *browsing)
{
    return browsing->now->comparison != NULL ? &browsing->now->comparison->metric
                                             : browsing->now->report->metric;
}

const MpFunction *mp_browsing_function(const MpBrowsing *browsing, guint32 item)
{
    const MpComparison *comparison = browsing->now->comparison;

    return comparison != NULL ? &comparison->labels->functions[comparison->rows[item].label]
                              : &browsing->now->report->profile->functions[item];
}

MpFunctionId mp_browsing_function_of(const MpBrowsing *browsing, guint32 item)
{
    const MpComparison *comparison = browsing->now->comparison;

    return comparison != NULL && item != MP_NONE ? comparison->rows[item].function[MP_NEW] : item;
}

guint32 mp_browsing_item_of(const MpBrowsing *browsing, MpFunctionId function)
{
    const MpComparison *comparison = browsing->now->comparison;

    return comparison != NULL && function != MP_NONE ? comparison->sides[MP_NEW]->row_of[function]
                                                     : function;
}

const char *mp_browsing_name(const MpBrowsing *browsing, guint32 item)
{
    const MpComparison *comparison = browsing->now->comparison;

    return comparison != NULL ? mp_row_name(comparison, &comparison->rows[item])
                              : mp_report_display_name(browsing->now->report, item);
}

const char *mp_browsing_full_name(const MpBrowsing *browsing, guint32 item)
{
    const MpComparison *comparison = browsing->now->comparison;

    return comparison != NULL ? mp_row_full_name(comparison, &comparison->rows[item])
                              : mp_report_name(browsing->now->report, item);
}

char *mp_browsing_pattern(const MpBrowsing *browsing, guint32 item)
{
    return mp_exact_pattern(mp_browsing_full_name(browsing, item));
}

guint32 mp_browsing_bookmark(MpBrowsing *browsing, guint32 item)
{
    if (item == MP_NONE)
        return MP_NONE;

    MpFunctionKey key = mp_function_key(mp_browsing_function(browsing, item));
    return mp_profile_intern(browsing->bookmarks, &key);
}

guint32 mp_browsing_find(const MpBrowsing *browsing, guint32 bookmark)
{
    const MpAnswers *now = browsing->now;
    guint32 count =
        now->comparison != NULL ? now->comparison->n_rows : now->report->profile->n_functions;

    for (guint32 item = 0; bookmark != MP_NONE && item < count; item++) {
        if ((now->comparison != NULL || now->report->analysis->active[item]) &&
            mp_function_compare(mp_browsing_function(browsing, item),
                                &browsing->bookmarks->functions[bookmark]) == 0)
            return item;
    }
    return MP_NONE;
}
