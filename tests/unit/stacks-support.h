/* Shows what a reader made of an input as a few lines of text, for tests to compare. */
#pragma once
#include "unit/support.h"

static inline void describe_node(const MpProfile *profile, MpNodeId id, GString *out)
{
    const MpStacks *stacks = &profile->stacks;

    for (; !mp_node_is_root(stacks->nodes[id]); id = stacks->nodes[id].parent) {
        const MpFunction *function = &profile->functions[stacks->nodes[id].item];
        g_autofree char *frame = g_strconcat(
            "|", function->symbol, function->file ? "#" : "", function->file ? function->file : "",
            function->object ? "@" : "", function->object ? function->object : "", NULL);

        g_string_prepend(out, frame);
    }

    const GArray *labels = mp_stacks_labels(stacks, id);
    for (guint i = labels->len; i-- > 0;) {
        MpLabel label = g_array_index(labels, MpLabel, i);
        g_autofree char *text = g_strconcat(i > 0 ? "," : "", label.key, "=", label.value, NULL);

        g_string_prepend(out, text);
    }
}

/*
 * Returns: (transfer full): the error's message; or "METRIC UNIT" of the default metric, and a line
 * "LABELS|SYMBOL#FILE@OBJECT|... COST" for each stack that has any.
 */
static inline char *describe_reading(MpText bytes, const MpReadOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MpProfile) profile = try_reading(bytes, options, &error);
    if (profile == NULL)
        return g_strdup(error->message);

    const MpMetric *metric =
        mp_profile_choose_metric(profile, options ? options->metric : NULL, NULL);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s %s", metric->name, metric->unit.name);
    for (MpNodeId id = 0; id < profile->stacks.count; id++) {
        gint64 cost = mp_metric_get(metric, MP_COLUMN_NODE, id);
        g_autoptr(GString) stack = g_string_new(NULL);
        MpNumberText room;

        if (cost == 0)
            continue;
        describe_node(profile, id, stack);
        g_string_append_printf(out, "\n%s %s", stack->str,
                               mp_format_plain(&room, (MpCost)cost, metric->unit.decimals).data);
    }
    return g_string_free(out, FALSE);
}

static inline void check_readings(const ReadingCase *cases, gsize count,
                                  const MpReadOptions *options)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *got = describe_reading(mp_text(cases[i].text), options);

        assert_string_equal(got, cases[i].want);
    }
}

/* Every cut and every changed byte gives a writable profile, or an error with a place. */
static inline void check_survives_damage(MpText bytes, const char *format)
{
    g_autofree char *copy = g_memdup2(bytes.data, bytes.len);

    for (gsize i = 0; i < 8 * bytes.len; i++) {
        const MpReadOptions options = { .format = format,
                                        .keep_going = i % 2 == 1,
                                        .needs_lines = TRUE };
        static const guint8 FLIPS[] = { 0, 0x01, 0x20, 0x80 };
        guint8 flip = FLIPS[i / 2 % 4];
        g_autoptr(GError) error = NULL;

        copy[i / 8] = (char)(bytes.data[i / 8] ^ flip);
        g_autoptr(MpProfile) profile =
            try_reading((MpText){ copy, flip != 0 ? bytes.len : i / 8 }, &options, &error);
        copy[i / 8] = bytes.data[i / 8];
        if (profile != NULL)
            g_string_free(must_write(profile, &mp_folded_writer), TRUE);
        else
            assert_true(g_str_has_prefix(error->message, "input:"));
    }
}
