/* What the two forms of GHC's .prof share: cost centres, metrics and calls. */
#include "read/ghc/mp-ghc.h"
#include "read/mp-readers.h"

/* Takes the span off "FILE:5:1-73", "FILE:5:1" or "FILE:(9,1)-(10,51)". Returns its line, or 0. */
static guint32 take_span(MpText *source)
{
    const char *colon = source->len > 0 ? mp_text_find_last(*source, ':') : NULL;
    gint64 line;

    if (colon == NULL)
        return 0;

    MpText file = mp_text_between(source->data, colon);
    MpText number = mp_text_between(colon + 1, mp_text_end(*source));
    if (mp_text_take_prefix(&number, "(")) {
        number = mp_text_take_field(&number, ',');
    } else if ((colon = mp_text_find_last(file, ':')) != NULL) {
        number = mp_text_between(colon + 1, mp_text_end(file));
        file = mp_text_between(file.data, colon);
    }
    if (!mp_text_to_count(number, &line) || line >= MP_NONE)
        return 0;
    *source = file;
    return (guint32)line;
}

/* Module and name identify it. The module is its category, and the object that builds compare. */
MpFrame mp_ghc_cost_centre(MpReading *reading, MpText name, MpText module, MpText source)
{
    MpProfile *profile = reading->profile;
    guint32 line = take_span(&source);
    MpFunctionKey key = { name.len > 0 ? name : mp_text("(unnamed)"),
                          .file = line > 0 ? source : mp_text(NULL), .object = module };
    MpFrame frame = { mp_profile_intern(profile, &key), MP_NONE };
    MpFunction *function = &profile->functions[frame.function];

    function->category = function->object;
    if (function->file != NULL && reading->options->needs_lines)
        frame.line = mp_profile_line(profile, frame.function, function->file, line);
    return frame;
}

/* @places holds the node of each row, and then the root. */
static gboolean add_metric(const MpGhcTree *tree, MpSampleBuilder *builder, const MpNodeId *places,
                           gboolean is_time)
{
    guint32 count = tree->rows->len;
    gint64 weight = is_time ? tree->tick_nanoseconds : 1;
    g_autofree MpLineNode *lines = MP_NEW_ARRAY(MpLineNode, (gsize)count + 1);
    MpMetric *metric = mp_profile_add_metric(
        builder->profile,
        is_time
            ? &(MpMetric){ "time",
                           { MP_NANOSECONDS },
                           MP_KIND_SAMPLED,
                           .evidence = MP_EVIDENCE_STACKS,
                           .period = weight }
            : &(MpMetric){ "alloc", { MP_BYTES }, MP_KIND_EXACT, .evidence = MP_EVIDENCE_STACKS });

    for (guint32 i = 0; i <= count; i++) {
        MpGhcRow row =
            i < count ? g_array_index(tree->rows, MpGhcRow, i)
                      : (MpGhcRow){ .ticks = tree->unlisted_ticks, .bytes = tree->unlisted_bytes };

        lines[i] = (MpLineNode){ row.parent, row.frame.line };
        mp_sample_place_at(builder, places[i]);
        if (__builtin_mul_overflow(is_time ? row.ticks : row.bytes, weight, &lines[i].self) ||
            !mp_sample_add_cost(builder, metric, lines[i].self))
            return FALSE;
    }
    return mp_sample_add_line_tree(builder, metric, lines, count);
}

static gboolean add_tree(const MpGhcTree *tree, GError **error)
{
    MpProfile *profile = tree->reading->profile;
    g_auto(MpSampleBuilder) builder = mp_sample_builder(tree->reading);
    guint32 count = tree->rows->len;
    g_autofree MpNodeId *places = MP_NEW_ARRAY(MpNodeId, (gsize)count + 1);

    places[count] = mp_sample_root(&builder, NULL, 0);
    for (guint32 i = 0; i < count; i++) {
        const MpGhcRow *row = &g_array_index(tree->rows, MpGhcRow, i);

        places[i] = mp_sample_child(&builder, places[MIN(row->parent, count)], row->frame.function);
        if (places[i] == MP_NONE)
            return mp_fail_too_deep(error, tree->end);
        profile->counts_calls |= row->entries > 0; /* none has any under -fno-prof-count-entries */
        if (!mp_profile_add_node_calls(profile, places[i], row->entries))
            return mp_fail_overflow(error, tree->end);
    }
    if (!add_metric(tree, &builder, places, TRUE) || !add_metric(tree, &builder, places, FALSE))
        return mp_fail_overflow(error, tree->end);
    mp_sample_warn_if_no_cost(profile,
                              "the program ran for less than one tick; see --metric alloc");
    return TRUE;
}

static gboolean read_ghc(MpReading *reading, GError **error)
{
    MpProfile *profile = reading->profile;
    gboolean is_json = mp_text_has_prefix(mp_text_trim_start(mp_input_head(reading->input)), "{");
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(MpGhcRow));
    MpGhcTree tree = { reading, rows };

    profile->source = mp_profile_string(profile, mp_text("GHC profile"));
    profile->mangling = MP_MANGLING_NONE;
    return (is_json ? mp_ghc_parse_json : mp_ghc_parse_text)(&tree, error) &&
           add_tree(&tree, error);
}

const MpReader mp_ghc_reader = { "ghc", mp_ghc_text_recognise, read_ghc,
                                 MP_JSON_PATHS("cost_centres", "rts_arguments", "profile.ticks") };
