#include "model/mp-profile.h"

#include "base/mp-error.h"
#include "base/mp-escape.h"
#include "base/mp-memory.h"

/* Arcs are merged when they pass these, so that memory follows the distinct ones. */
enum {
    UNMERGED_ARCS_PER_FUNCTION = 8,
    MIN_UNMERGED_ARCS = 1 << 15
};

MpProfile *mp_profile_new(void)
{
    MpProfile *profile = g_new0(MpProfile, 1);

    profile->strings = mp_strings_new();
    profile->runs = 1;
    profile->filters = g_ptr_array_new();
    profile->warnings = mp_warnings_new();
    profile->metrics = g_ptr_array_new_with_free_func((GDestroyNotify)mp_metric_free);
    profile->lines = g_array_new(FALSE, FALSE, sizeof(MpLine));
    profile->label_units = g_array_new(FALSE, FALSE, sizeof(MpLabel));
    return profile;
}

static const char *copy_string(MpProfile *profile, const char *string)
{
    return mp_profile_string(profile, mp_text(string));
}

MpProfile *mp_profile_new_like(const MpProfile *like)
{
    MpProfile *profile = mp_profile_new();
    MpOrigin *origin = &profile->origin;

    profile->source = copy_string(profile, like->source);
    profile->mangling = like->mangling;
    profile->runs = like->runs;
    profile->iterations = like->iterations;
    profile->counts_calls = like->counts_calls;
    profile->facts = like->facts;
    profile->filter_kinds = like->filter_kinds;
    profile->default_metric = like->default_metric;
    *origin = like->origin;
    origin->run_id = copy_string(profile, origin->run_id);
    origin->command = copy_string(profile, origin->command);
    origin->commit = copy_string(profile, origin->commit);
    origin->machine = copy_string(profile, origin->machine);
    origin->profiler = copy_string(profile, origin->profiler);
    for (guint i = 0; i < like->filters->len; i++)
        g_ptr_array_add(profile->filters, (gpointer)copy_string(profile, like->filters->pdata[i]));
    for (guint i = 0; i < like->metrics->len; i++)
        mp_profile_add_metric(profile, mp_profile_metric(like, i));
    mp_warnings_extend(profile->warnings, like->warnings);
    mp_profile_copy_label_units(profile, like);
    return profile;
}

void mp_profile_free(MpProfile *profile)
{
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        mp_function_clear(&profile->functions[id]);
    g_free(profile->functions);
    mp_index_clear(&profile->function_index);
    mp_index_clear(&profile->line_index);
    mp_index_clear(&profile->identity_index);
    mp_arcs_clear(&profile->arcs);
    mp_stacks_clear(&profile->stacks);
    g_array_unref(profile->lines);
    g_array_unref(profile->label_units);
    g_ptr_array_unref(profile->filters);
    g_ptr_array_unref(profile->warnings);
    g_ptr_array_unref(profile->metrics);
    mp_strings_free(profile->strings);
    g_free(profile);
}

MpMetric *mp_profile_add_metric(MpProfile *profile, const MpMetric *like)
{
    MpMetric *metric = g_new(MpMetric, 1);

    *metric = (MpMetric){
        .name = mp_strings_copy(profile->strings, mp_text(like->name)),
        .unit = { mp_strings_copy(profile->strings, mp_text(like->unit.name)),
                  like->unit.decimals },
        .kind = like->kind,
        .kind_is_guessed = like->kind_is_guessed,
        .evidence = like->evidence,
        .description = mp_profile_string(profile, mp_text(like->description)),
        .period = like->period,
        .samples_metric = mp_profile_string(profile, mp_text(like->samples_metric)),
        .samples = like->samples,
        .overhead = like->overhead,
        .caller_overhead = like->caller_overhead,
        .overhead_removed = like->overhead_removed,
        .filtered_out = like->filtered_out,
    };
    g_ptr_array_add(profile->metrics, metric);
    return metric;
}

MpMetric *mp_profile_find_metric(const MpProfile *profile, const char *name)
{
    for (guint i = 0; i < profile->metrics->len; i++) {
        if (g_strcmp0(mp_profile_metric(profile, i)->name, name) == 0)
            return mp_profile_metric(profile, i);
    }
    return NULL;
}

void mp_profile_prefer_metric(MpProfile *profile, const char *name)
{
    g_ptr_array_find(profile->metrics, mp_profile_find_metric(profile, name),
                     &profile->default_metric);
}

MpMetric *mp_profile_choose_metric(const MpProfile *profile, const char *name, GError **error)
{
    MpMetric *metric = name != NULL ? mp_profile_find_metric(profile, name)
                                    : mp_profile_metric(profile, profile->default_metric);
    if (metric != NULL)
        return metric;

    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < profile->metrics->len; i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "",
                               mp_profile_metric(profile, i)->name);
    mp_fail(error, MP_ERROR_USAGE, "no metric is called \"%s\"; the profile has: %s", name,
            names->str);
    return NULL;
}

static guint32 hash_key(const MpFunctionKey *key)
{
    guint32 hash = mp_hash_text(key->symbol);

    if (key->variant.len == 0 && key->file.len == 0 && key->object.len == 0)
        return hash;
    return mp_hash_pair((guint64)hash << 32 | mp_hash_text(key->variant),
                        (guint64)mp_hash_text(key->file) << 32 | mp_hash_text(key->object));
}

static MpFunctionId find_hashed(const MpProfile *profile, const MpFunctionKey *key, guint32 hash)
{
    MpProbe probe = mp_index_probe(&profile->function_index, hash);
    MpFunctionId id;

    while (mp_index_next(&profile->function_index, &probe, &id)) {
        MpFunctionKey known = mp_function_key(&profile->functions[id]);

        if (mp_text_equal(known.symbol, key->symbol) &&
            mp_text_equal(known.variant, key->variant) && mp_text_equal(known.file, key->file) &&
            mp_text_equal(known.object, key->object))
            return id;
    }
    return MP_NONE;
}

MpFunctionId mp_profile_find_function(const MpProfile *profile, const MpFunctionKey *key)
{
    return find_hashed(profile, key, hash_key(key));
}

void mp_profile_prefetch_function(const MpProfile *profile, const MpFunctionKey *key)
{
    mp_index_prefetch(&profile->function_index, hash_key(key));
}

void mp_profile_reserve_functions(MpProfile *profile, gsize count)
{
    if (count > profile->function_capacity) {
        profile->function_capacity = count;
        profile->functions = mp_array_reserve(profile->functions, count, sizeof(MpFunction));
        mp_index_reserve(&profile->function_index, count);
    }
}

MpFunctionId mp_profile_intern(MpProfile *profile, const MpFunctionKey *key)
{
    guint32 hash = hash_key(key);
    MpFunctionId id = find_hashed(profile, key, hash);

    if (id != MP_NONE)
        return id;
    if (profile->n_functions == profile->function_capacity)
        mp_profile_reserve_functions(profile, MAX(profile->function_capacity * 2, 64));

    id = profile->n_functions++;
    profile->functions[id] = (MpFunction){ .symbol = mp_strings_copy(profile->strings, key->symbol),
                                           .variant = mp_profile_string(profile, key->variant),
                                           .file = mp_profile_string(profile, key->file),
                                           .object = mp_profile_string(profile, key->object),
                                           .entries = MP_UNKNOWN };
    mp_index_insert(&profile->function_index, hash, id);
    return id;
}

void mp_profile_relocate_function(MpProfile *profile, MpFunctionId id, const char *file,
                                  const char *object)
{
    profile->functions[id].file = file;
    profile->functions[id].object = object;

    /* The index keeps the old slot, which no key matches any more. */
    MpFunctionKey key = mp_function_key(&profile->functions[id]);
    mp_index_insert(&profile->function_index, hash_key(&key), id);
}

void mp_profile_add_alias(MpProfile *profile, MpFunctionId function, MpText alias)
{
    if (alias.len == 0 || mp_text_is(alias, profile->functions[function].symbol))
        return;

    GPtrArray *aliases = mp_function_details(&profile->functions[function])->aliases;
    const char *pooled = mp_profile_string(profile, alias);
    if (!g_ptr_array_find(aliases, pooled, NULL))
        g_ptr_array_add(aliases, (gpointer)pooled);
}

guint32 mp_profile_line(MpProfile *profile, MpFunctionId function, const char *file, guint32 number)
{
    guint32 hash = mp_hash_pair((guint64)function << 32 | number, (guintptr)file);
    MpProbe probe = mp_index_probe(&profile->line_index, hash);
    MpLine line = { function, number, file };
    guint32 id;

    while (mp_index_next(&profile->line_index, &probe, &id)) {
        const MpLine *known = &g_array_index(profile->lines, MpLine, id);

        if (known->function == function && known->number == number && known->file == file)
            return id;
    }
    mp_index_insert(&profile->line_index, hash, profile->lines->len);
    g_array_append_val(profile->lines, line);
    return profile->lines->len - 1;
}

MpNodeId mp_profile_copy_root(MpProfile *profile, const GArray *labels)
{
    g_autofree MpLabel *copies = g_new(MpLabel, labels->len + 1);

    for (guint i = 0; i < labels->len; i++) {
        copies[i].key = copy_string(profile, g_array_index(labels, MpLabel, i).key);
        copies[i].value = copy_string(profile, g_array_index(labels, MpLabel, i).value);
    }
    return mp_stacks_root(&profile->stacks, copies, labels->len);
}

static gboolean count_calls(MpProfile *profile, gint64 calls)
{
    if (calls > G_MAXINT64 - profile->all_calls)
        return FALSE;
    profile->all_calls += calls;
    return TRUE;
}

gboolean mp_profile_add_entries(MpProfile *profile, MpFunctionId function, gint64 calls)
{
    gint64 *entries = &profile->functions[function].entries;

    if (!count_calls(profile, calls))
        return FALSE;
    *entries = MAX(*entries, 0) + calls;
    return TRUE;
}

gboolean mp_profile_add_node_calls(MpProfile *profile, MpNodeId node, gint64 calls)
{
    return count_calls(profile, calls) && mp_column_add(&profile->stacks.calls, node, calls);
}

gboolean mp_profile_add_work(MpProfile *profile, MpFunctionId function, gint64 work, MpText unit)
{
    MpDetails *details = mp_function_details(&profile->functions[function]);

    if (work > G_MAXINT64 - MAX(details->work, 0))
        return FALSE;
    if (details->work_unit == NULL)
        details->work_unit = mp_profile_string(profile, unit);
    details->work = MAX(details->work, 0) + work;
    return TRUE;
}

static void merge_arcs(MpProfile *profile)
{
    g_autofree MpColumn **costs = g_new(MpColumn *, profile->metrics->len + 1);
    guint n_costs = 0;

    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (mp_metric_has(metric, MP_COLUMN_ARC))
            costs[n_costs++] = &metric->columns[MP_COLUMN_ARC];
    }
    mp_arcs_merge(&profile->arcs, profile->n_functions, costs, n_costs);
}

gboolean mp_profile_add_arc(MpProfile *profile, MpArc arc, guint32 *out_arc)
{
    MpArcs *arcs = &profile->arcs;

    if (!count_calls(profile, arc.calls))
        return FALSE;
    if (arcs->count > (gsize)arcs->merged_count * 2 + MIN_UNMERGED_ARCS &&
        arcs->count > (gsize)profile->n_functions * UNMERGED_ARCS_PER_FUNCTION)
        merge_arcs(profile);

    guint32 index = mp_arcs_append(arcs, arc);
    if (out_arc != NULL)
        *out_arc = index;
    return TRUE;
}

gboolean mp_profile_intern_arc(MpProfile *profile, MpIndex *index, MpArc arc, guint32 *out_arc)
{
    if (!count_calls(profile, arc.calls))
        return FALSE;
    if (index->count == 0)
        mp_index_reserve(index, profile->arcs.count);
    while (index->count < profile->arcs.count) {
        MpArc known = profile->arcs.items[index->count];

        mp_index_insert(index, mp_hash_pair(known.caller, known.callee), index->count);
    }
    *out_arc = mp_arcs_intern(&profile->arcs, index, arc.caller, arc.callee);
    profile->arcs.items[*out_arc].calls += arc.calls;
    return TRUE;
}

static void derive_self_from_stacks(const MpProfile *profile, MpMetric *metric)
{
    MpColumn *self = &metric->columns[MP_COLUMN_SELF];
    const gint64 *costs = metric->columns[MP_COLUMN_NODE].costs;
    gsize count = MIN(profile->stacks.count, metric->columns[MP_COLUMN_NODE].capacity);

    mp_column_clear(self);
    mp_column_reserve(self, MAX(profile->n_functions, 1));
    metric->unattributed = 0;
    for (gsize id = 0; id < count; id++) {
        gint64 cost = costs[id];

        if (cost == 0)
            continue;

        MpNode node = profile->stacks.nodes[id];
        if (mp_node_is_root(node)) {
            metric->unattributed += cost;
        } else {
            self->costs[node.item] += cost;
            self->magnitude += ABS(cost);
        }
    }
}

static gboolean seal_metric(const MpProfile *profile, MpMetric *metric, GError **error)
{
    MpColumn *self = &metric->columns[MP_COLUMN_SELF];

    if (metric->evidence == MP_EVIDENCE_STACKS)
        derive_self_from_stacks(profile, metric);
    mp_column_reserve(self, MAX(profile->n_functions, 1));
    if (metric->unattributed == G_MININT64 ||
        ABS(metric->unattributed) > G_MAXINT64 - self->magnitude)
        return mp_fail(error, MP_ERROR_TOO_LARGE, "the total of %s is past 2^63-1", metric->name);

    metric->total = metric->unattributed;
    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        metric->total += self->costs[id];
    return TRUE;
}

gboolean mp_profile_seal(MpProfile *profile, GError **error)
{
    gboolean has_cost = FALSE;

    merge_arcs(profile);
    for (guint i = 0; i < profile->metrics->len; i++) {
        MpMetric *metric = mp_profile_metric(profile, i);

        if (!seal_metric(profile, metric, error))
            return FALSE;
        has_cost |= i == profile->default_metric && metric->total != 0;
    }
    if (has_cost)
        mp_warnings_remove(profile->warnings, MP_WARNING_NO_COST);
    return TRUE;
}

static char *filter_text(MpFilterKind kind, const char *value)
{
    if (value == NULL)
        return g_strdup(mp_filter_option(kind));

    g_autofree char *quoted = mp_shell_word(value);
    return g_strconcat(mp_filter_option(kind), " ", quoted, NULL);
}

void mp_profile_add_filter(MpProfile *profile, MpFilterKind kind, const char *value)
{
    g_autofree char *text = filter_text(kind, value);

    profile->filter_kinds |= kind;
    g_ptr_array_add(profile->filters, (gpointer)mp_profile_string(profile, mp_text(text)));
}

gboolean mp_profile_has_filter(const MpProfile *profile, MpFilterKind kind, const char *value)
{
    g_autofree char *text = filter_text(kind, value);

    return g_ptr_array_find_with_equal_func(profile->filters, text, g_str_equal, NULL);
}

void mp_profile_set_label_unit(MpProfile *profile, MpText key, MpText unit)
{
    MpLabel label = { mp_profile_string(profile, key), mp_profile_string(profile, unit) };

    if (mp_profile_label_unit(profile, key) == NULL)
        g_array_append_val(profile->label_units, label);
}

void mp_profile_copy_label_units(MpProfile *profile, const MpProfile *from)
{
    for (guint i = 0; i < from->label_units->len; i++) {
        MpLabel label = g_array_index(from->label_units, MpLabel, i);

        mp_profile_set_label_unit(profile, mp_text(label.key), mp_text(label.value));
    }
}

const MpLabel *mp_profile_label_unit(const MpProfile *profile, MpText key)
{
    for (guint i = 0; i < profile->label_units->len; i++) {
        const MpLabel *label = &g_array_index(profile->label_units, MpLabel, i);

        if (mp_text_equal(mp_pooled_text(label->key), key))
            return label;
    }
    return NULL;
}

gint64 mp_profile_samples(const MpProfile *profile, const MpMetric *metric)
{
    const MpMetric *counter = mp_profile_find_metric(profile, metric->samples_metric);

    if (metric->kind != MP_KIND_SAMPLED)
        return MP_UNKNOWN;
    if (counter != NULL)
        return counter->total;
    if (metric->samples > 0)
        return metric->samples;

    gint64 period = mp_metric_period(metric);
    if (period == 1 && metric->period == 0 && strcmp(metric->unit.name, MP_COUNT) != 0)
        return MP_UNKNOWN;

    gint64 remainder = ABS(metric->total) % period;
    return ABS(metric->total) / period + (remainder >= period - remainder ? 1 : 0);
}

double mp_profile_mean_weight(const MpProfile *profile, const MpMetric *metric)
{
    gint64 samples = mp_profile_samples(profile, metric);

    if (samples <= 0)
        return 0;
    return metric->period > 0 ? (double)metric->period
                              : (double)ABS(metric->total) / (double)samples;
}

guint8 *mp_profile_used_functions(const MpProfile *profile)
{
    guint8 *used = MP_NEW_ARRAY(guint8, profile->n_functions);

    for (MpFunctionId id = 0; id < profile->n_functions; id++) {
        const MpFunction *function = &profile->functions[id];

        used[id] = function->entries != MP_UNKNOWN ||
                   (function->details != NULL &&
                    (function->details->latency->len > 0 || function->details->work != MP_UNKNOWN));
        for (guint i = 0; i < profile->metrics->len && !used[id]; i++) {
            used[id] = mp_metric_get(mp_profile_metric(profile, i), MP_COLUMN_SELF, id) != 0 ||
                       mp_metric_get(mp_profile_metric(profile, i), MP_COLUMN_INCLUSIVE, id) != 0;
        }
    }
    for (guint32 i = 0; i < profile->arcs.count; i++)
        used[profile->arcs.items[i].caller] = used[profile->arcs.items[i].callee] = TRUE;
    for (MpNodeId id = 0; id < profile->stacks.count; id++) {
        if (!mp_node_is_root(profile->stacks.nodes[id]))
            used[profile->stacks.nodes[id].item] = TRUE;
    }
    for (guint i = 0; i < profile->lines->len; i++) {
        for (guint m = 0; m < profile->metrics->len; m++) {
            used[g_array_index(profile->lines, MpLine, i).function] |=
                mp_metric_get(mp_profile_metric(profile, m), MP_COLUMN_LINE, i) != 0 ||
                mp_metric_get(mp_profile_metric(profile, m), MP_COLUMN_LINE_CALLED, i) != 0;
        }
    }
    return used;
}

MpFunctionId *mp_profile_sort_functions(const MpProfile *profile)
{
    MpFunctionId *ids = MP_NEW_ARRAY(MpFunctionId, profile->n_functions);

    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        ids[id] = id;
    mp_functions_sort(profile->functions, ids, profile->n_functions);
    return ids;
}
