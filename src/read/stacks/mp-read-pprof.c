/* pprof's protobuf: turns what mp-pprof-scan.c gathered into functions and stacks. */
#include "base/mp-escape.h"
#include "base/mp-memory.h"
#include "model/mp-prof-format.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"
#include "read/stacks/mp-pprof-drop.h"
#include "read/stacks/mp-pprof-metrics.h"

/* The frames of one location: at least one. */
typedef struct {
    guint32 first, count;
} FrameRange;

/* The function that a record last gave, and in which mapping. */
typedef struct {
    guint64 mapping;
    guint32 id_plus_one;
} Resolved;

typedef struct {
    MpReading *reading;
    MpProfile *profile;
    const MpPprofFile *file;
    gboolean is_export; /* mprofc wrote it */
    MpPprofType *types;
    Resolved *resolved; /* by function record */
    FrameRange *ranges; /* by location */
    GArray *frames;     /* MpFrame */
    guint8 *dropped;    /* by function: drop_frames matches it; or NULL */
    MpNodeId plain_root;
    MpSampleBuilder sample;
    GArray *labels; /* MpLabel */
} Pprof;

static gboolean fail_dangling(const Pprof *pprof, const char *what, guint64 id, guint64 offset,
                              GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(pprof->file, offset),
                      "expected the id of %s in the file, found %" G_GUINT64_FORMAT, what, id);
}

/* `go test` and `go run` build in a new folder each time, which would keep their runs apart. */
static gboolean find_object(const Pprof *pprof, guint64 id, MpText *out, GError **error)
{
    guint32 position = mp_pprof_find(&pprof->file->mappings, id);

    *out = mp_text(NULL);
    if (position == MP_NONE)
        return TRUE;

    const MpMessage *mapping = mp_pprof_message(pprof->file->mappings.messages, position);
    if (!mp_pprof_string(pprof->file, mapping->at[MP_PPROF_MAPPING_FILE], mapping->offset, out,
                         error))
        return FALSE;
    if (out->len > 0 && strstr(out->data, "/go-build") != NULL)
        *out = mp_text(mp_text_find_last(*out, '/') + 1);
    return TRUE;
}

static MpText unescaped(MpProfile *profile, MpText field)
{
    if (field.len == 0 || memchr(field.data, '\\', field.len) == NULL)
        return field;

    g_autoptr(GString) text = g_string_new(NULL);
    return mp_unescape_field(text, field)
               ? mp_pooled_text(mp_profile_string(profile, mp_text(text->str)))
               : field;
}

/* mprofc exports the name that it shows. Its system name is the symbol, a tab and the variant. */
static gboolean resolve_function(Pprof *pprof, const MpMessage *location, guint64 id,
                                 MpFunctionId *out_function, GError **error)
{
    guint32 position = mp_pprof_find(&pprof->file->functions, id);
    if (position == MP_NONE)
        return fail_dangling(pprof, "a function", id, location->offset, error);

    const MpMessage *record = mp_pprof_message(pprof->file->functions.messages, position);
    guint64 mapping = location->at[MP_PPROF_LOCATION_MAPPING];
    Resolved *resolved = &pprof->resolved[position];
    if (resolved->id_plus_one == 0 || resolved->mapping != mapping) {
        const guint64 *at = record->at;
        MpFunctionKey key = { 0 };
        MpText alias;

        if (!mp_pprof_string(pprof->file, at[MP_PPROF_FUNCTION_NAME], record->offset, &key.symbol,
                             error) ||
            !mp_pprof_string(pprof->file, at[MP_PPROF_FUNCTION_SYSTEM_NAME], record->offset, &alias,
                             error) ||
            !mp_pprof_string(pprof->file, at[MP_PPROF_FUNCTION_FILE], record->offset, &key.file,
                             error) ||
            !find_object(pprof, mapping, &key.object, error))
            return FALSE;
        if (pprof->is_export) {
            alias = alias.len > 0 ? alias : key.symbol;
            key.symbol = unescaped(pprof->profile, mp_text_take_field(&alias, '\t'));
            key.variant = unescaped(pprof->profile, mp_text_take_field(&alias, '\t'));
        }
        if (key.symbol.len == 0)
            key.symbol = alias.len > 0 ? alias : mp_text(MP_UNKNOWN_SYMBOL);
        *resolved = (Resolved){ mapping, mp_profile_intern(pprof->profile, &key) + 1 };
        mp_profile_add_alias(pprof->profile, resolved->id_plus_one - 1, alias);
    }
    *out_function = resolved->id_plus_one - 1;
    return TRUE;
}

static gboolean add_unknown_frame(Pprof *pprof, const MpMessage *location, GError **error)
{
    MpFunctionKey key = { .symbol = mp_text(MP_UNKNOWN_SYMBOL) };
    gboolean found =
        find_object(pprof, location->at[MP_PPROF_LOCATION_MAPPING], &key.object, error);

    if (!found)
        key.object = mp_text(NULL);

    MpFrame frame = { mp_profile_intern(pprof->profile, &key), MP_NONE };
    g_array_append_val(pprof->frames, frame);
    return found;
}

/* A frame that is damaged is left in its place, without a name. */
static gboolean add_frame(Pprof *pprof, const MpMessage *location, MpPprofLine line,
                          gboolean is_inlined, GError **error)
{
    MpProfile *profile = pprof->profile;
    MpFrame frame = { MP_NONE, MP_NONE };

    if (!resolve_function(pprof, location, line.function, &frame.function, error)) {
        add_unknown_frame(pprof, location, NULL);
        return FALSE;
    }
    profile->functions[frame.function].inlined |= is_inlined;
    if (pprof->reading->options->needs_lines && line.number > 0 && line.number <= G_MAXUINT32)
        frame.line = mp_profile_line(profile, frame.function,
                                     profile->functions[frame.function].file, (guint32)line.number);
    g_array_append_val(pprof->frames, frame);
    return TRUE;
}

static gboolean resolve_locations(Pprof *pprof, GError **error)
{
    const MpPprofFile *file = pprof->file;

    for (guint32 i = 0; i < file->locations.messages->len; i++) {
        const MpMessage *location = mp_pprof_message(file->locations.messages, i);
        guint32 n_frames = MAX(location->n_lines, 1);
        guint32 skipped = pprof->reading->options->inlining == MP_INLINE_FOLD ? n_frames - 1 : 0;

        /* All lines but the last were inlined. */
        pprof->ranges[i] = (FrameRange){ .first = pprof->frames->len, .count = n_frames - skipped };
        for (guint32 k = skipped; k < n_frames; k++) {
            GError *damage = NULL;
            gboolean added =
                location->n_lines == 0
                    ? add_unknown_frame(pprof, location, &damage)
                    : add_frame(pprof, location,
                                g_array_index(file->lines, MpPprofLine, location->first_line + k),
                                k + 1 < n_frames, &damage);

            if (!added && !mp_reading_skip(pprof->reading, damage, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean mark_matches(Pprof *pprof, guint64 index, guint8 mark, GError **error)
{
    MpText pattern;

    if (!mp_pprof_string(pprof->file, index, pprof->file->end, &pattern, error))
        return FALSE;
    return mp_pprof_mark_matches(pprof->profile, pattern.data, mark, pprof->dropped) ||
           mp_fail_expected(error, mp_pprof_position(pprof->file, pprof->file->end),
                            "a regular expression for the frames to drop or keep", pattern);
}

static gboolean mark_dropped(Pprof *pprof, GError **error)
{
    GError *damage = NULL;

    if (pprof->file->drop_frames == 0)
        return TRUE;
    pprof->dropped = MP_NEW_ARRAY(guint8, pprof->profile->n_functions);
    if (mark_matches(pprof, pprof->file->drop_frames, TRUE, &damage) &&
        mark_matches(pprof, pprof->file->keep_frames, FALSE, &damage))
        return TRUE;
    g_clear_pointer(&pprof->dropped, g_free);
    return mp_reading_skip(pprof->reading, damage, error);
}

static inline gboolean push_location(Pprof *pprof, guint64 id, guint64 offset, GError **error)
{
    guint32 position = mp_pprof_find(&pprof->file->locations, id);
    if (position == MP_NONE)
        return fail_dangling(pprof, "a location", id, offset, error);

    FrameRange range = pprof->ranges[position];
    const MpFrame *frame = &g_array_index(pprof->frames, MpFrame, range.first);
    do {
        if (!mp_sample_push(&pprof->sample, *frame++))
            return mp_fail_too_deep(error, mp_pprof_position(pprof->file, offset));
    } while (--range.count > 0);
    return TRUE;
}

static gboolean push_locations(Pprof *pprof, MpField field, guint64 offset, GError **error)
{
    if (field.type == MP_WIRE_VARINT)
        return push_location(pprof, field.value, offset, error);
    while (mp_cursor_left(&field.bytes) > 0) {
        guint64 id = mp_cursor_varint(&field.bytes);

        if (field.bytes.failed)
            break;
        if (!push_location(pprof, id, offset, error))
            return FALSE;
    }
    return (field.type == MP_WIRE_BYTES && !field.bytes.failed) ||
           mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(pprof->file, offset),
                      "expected a sample's locations, found bytes that are not integers");
}

/* A key has the unit that it first had. A number in any other unit becomes text, with its unit. */
static const char *number_label(MpProfile *profile, MpText key, gint64 number, MpText unit)
{
    mp_profile_set_label_unit(profile, key, unit);

    gboolean is_usual = mp_text_equal(unit, mp_text(mp_profile_label_unit(profile, key)->value));
    g_autofree char *text =
        g_strdup_printf("%" G_GINT64_FORMAT " %s", number, is_usual ? "" : unit.data);
    return mp_profile_string(profile, mp_text_trim(mp_text(text)));
}

static gboolean add_label(Pprof *pprof, MpField field, guint64 offset, GError **error)
{
    MpMessage message;
    MpText key, value, unit;

    if (!mp_field_to_message(&field, &message)) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(pprof->file, offset),
                          "expected a label, found bytes that do not decode as one");
    }
    if (!mp_pprof_string(pprof->file, message.at[MP_PPROF_LABEL_KEY], offset, &key, error) ||
        !mp_pprof_string(pprof->file, message.at[MP_PPROF_LABEL_TEXT], offset, &value, error) ||
        !mp_pprof_string(pprof->file, message.at[MP_PPROF_LABEL_UNIT], offset, &unit, error))
        return FALSE;

    gint64 number = (gint64)message.at[MP_PPROF_LABEL_NUMBER];
    gboolean is_number = value.len == 0 && key.len > 0 && (number != 0 || unit.len > 0);
    MpLabel label = { mp_profile_string(pprof->profile, key),
                      is_number ? number_label(pprof->profile, key, number, unit)
                                : mp_profile_string(pprof->profile, value) };
    if (label.key != NULL)
        g_array_append_val(pprof->labels, label);
    return TRUE;
}

static gboolean place_sample(Pprof *pprof, const MpPprofSample *sample, GError **error)
{
    MpProfile *profile = pprof->profile;
    const GArray *labels = pprof->labels;

    if (pprof->dropped != NULL)
        mp_pprof_drop_frames(&pprof->sample, pprof->dropped);
    mp_sample_place(
        &pprof->sample,
        labels->len == 0
            ? pprof->plain_root
            : mp_stacks_root(&profile->stacks, &g_array_index(labels, MpLabel, 0), labels->len));
    return mp_pprof_add_values(&pprof->sample, pprof->types,
                               &g_array_index(pprof->file->values, gint64, sample->first_value),
                               sample->count) ||
           mp_fail_overflow(error, mp_pprof_position(pprof->file, sample->offset));
}

static gboolean add_sample(Pprof *pprof, guint32 index, GError **error)
{
    const MpPprofSample *sample = &g_array_index(pprof->file->samples, MpPprofSample, index);
    MpCursor fields = mp_cursor(mp_memo_text(&pprof->file->sample_fields, index));
    guint n_types = pprof->file->types->len;
    MpField field;

    if (sample->n_values != n_types) {
        return mp_fail_at(error, MP_ERROR_MALFORMED, mp_pprof_position(pprof->file, sample->offset),
                          "expected a sample with %u value%s, one for each type, found %u", n_types,
                          mp_plural(n_types), sample->n_values);
    }
    mp_sample_begin(&pprof->sample);
    g_array_set_size(pprof->labels, 0);
    while (mp_field_next(&fields, &field)) {
        if ((field.number == MP_PPROF_SAMPLE_LOCATION &&
             !push_locations(pprof, field, sample->offset, error)) ||
            (field.number == MP_PPROF_SAMPLE_LABEL &&
             !add_label(pprof, field, sample->offset, error)))
            return FALSE;
    }
    return place_sample(pprof, sample, error);
}

static gboolean add_samples(Pprof *pprof, GError **error)
{
    for (guint32 i = 0; i < pprof->file->samples->len; i++) {
        GError *damage = NULL;

        if (!add_sample(pprof, i, &damage) && !mp_reading_skip(pprof->reading, damage, error))
            return FALSE;
    }
    return TRUE;
}

/* Returns whether a comment names the mangling, as in mprofc's own exports. */
static gboolean read_mangling(const MpPprofFile *file, MpProfile *profile)
{
    for (guint i = 0; i < file->comments->len; i++) {
        MpText text;

        if (!mp_pprof_string(file, g_array_index(file->comments, guint64, i), 0, &text, NULL) ||
            !mp_text_take_prefix(&text, MP_PPROF_MANGLING_COMMENT))
            continue;
        while (profile->mangling != MP_MANGLING_NONE &&
               !mp_text_is(text, mp_mangling_name(profile->mangling)))
            profile->mangling++;
        return TRUE;
    }
    return FALSE;
}

static void warn_of_unknown_frames(const Pprof *pprof)
{
    GPtrArray *warnings = pprof->profile->warnings;
    const char *path = pprof->reading->input->path;
    const GArray *locations = pprof->file->locations.messages;
    guint unknown = 0;

    for (guint i = 0; i < locations->len; i++)
        unknown += mp_pprof_message(locations, i)->n_lines == 0;
    if (unknown > locations->len / 4)
        mp_warn(warnings, "unknown-frames",
                "%s: %u of %u locations have no symbol; add them with `pprof -proto PROGRAM FILE`",
                path, unknown, locations->len);
}

static gboolean read_pprof(MpReading *reading, GError **error)
{
    g_autoptr(MpPprofFile) file = mp_pprof_scan(reading, error);
    if (file == NULL)
        return FALSE;

    MpProfile *profile = reading->profile;
    g_autofree MpPprofType *types = MP_NEW_ARRAY(MpPprofType, file->types->len);
    g_autofree Resolved *resolved = MP_NEW_ARRAY(Resolved, file->functions.messages->len);
    g_autofree FrameRange *ranges = MP_NEW_ARRAY(FrameRange, file->locations.messages->len);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(MpFrame));
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(MpLabel));
    Pprof pprof = { .reading = reading,
                    .profile = profile,
                    .file = file,
                    .is_export = read_mangling(file, profile),
                    .types = types,
                    .resolved = resolved,
                    .ranges = ranges,
                    .frames = frames,
                    .plain_root = mp_stacks_root(&profile->stacks, NULL, 0),
                    .sample = mp_sample_builder(reading),
                    .labels = labels };

    profile->source = mp_profile_string(profile, mp_text("pprof profile"));
    if (file->time > 0 && file->time <= G_MAXINT64 && file->duration <= G_MAXINT64 - file->time)
        profile->origin =
            (MpOrigin){ MP_CLOCK_WALL, (gint64)file->time, (gint64)(file->time + file->duration) };
    mp_profile_reserve_functions(profile, file->functions.messages->len);

    gboolean done = mp_pprof_add_metrics(reading, file, types, error) &&
                    resolve_locations(&pprof, error) && mark_dropped(&pprof, error) &&
                    add_samples(&pprof, error);
    if (done) {
        mp_pprof_finish_metrics(reading, types);
        warn_of_unknown_frames(&pprof);
    }
    g_free(pprof.dropped);
    mp_sample_builder_clear(&pprof.sample);
    return done;
}

const MpReader mp_pprof_reader = { "pprof", mp_pprof_recognise, read_pprof,
                                   .supports = MP_SUPPORTS_INLINE | MP_SUPPORTS_NO_INLINE };
