/*
 * Processes map the same code at different addresses, so what is kept for good is kept by object
 * and offset. A cache of fixed size in front of that answers by address.
 */
#include "read/perf-data/mp-perf-locations.h"

enum {
    CACHE_SLOTS = 1 << 14
};

/* The frames at one address. Most have one, which is kept here to save a second fetch. */
typedef struct {
    MpFrame innermost;
    guint32 first_outer, n_outer;
} Frames;

typedef struct {
    MpPlace place;
    Frames frames;
} Location;

/* The address is kept inverted, so that an unused slot stands for one that no chain can hold. */
typedef struct {
    const MpAddressSpace *space;
    guint64 inverted_address;
    Frames frames;
} Slot;

struct MpPerfLocations {
    Slot cache[CACHE_SLOTS];
    MpProfile *profile;
    GArray *locations;
    MpIndex index;
    GArray *outer_frames; /* MpFrame */
    GArray *code_frames;  /* MpCodeFrame: scratch */
};

MpPerfLocations *mp_perf_locations_new(MpProfile *profile)
{
    MpPerfLocations *locations = g_new0(MpPerfLocations, 1);

    locations->profile = profile;
    locations->locations = g_array_new(FALSE, FALSE, sizeof(Location));
    locations->outer_frames = g_array_new(FALSE, FALSE, sizeof(MpFrame));
    locations->code_frames = g_array_new(FALSE, FALSE, sizeof(MpCodeFrame));
    return locations;
}

void mp_perf_locations_free(MpPerfLocations *locations)
{
    g_array_unref(locations->locations);
    mp_index_clear(&locations->index);
    g_array_unref(locations->outer_frames);
    g_array_unref(locations->code_frames);
    g_free(locations);
}

static MpFrame intern_frame(MpProfile *profile, const MpCodeFrame *code, const char *object,
                            gboolean is_inlined)
{
    MpText symbol = mp_text(code->symbol);
    MpFunctionKey key = { .symbol = symbol.len > 0 ? symbol : mp_text(MP_UNKNOWN_SYMBOL),
                          .object = mp_text(object) };
    MpFrame frame = { mp_profile_intern(profile, &key), MP_NONE };

    profile->functions[frame.function].inlined |= is_inlined;
    if (code->alias != NULL)
        mp_profile_add_alias(profile, frame.function, mp_text(code->alias));
    for (guint i = 0; i < code->n_table_aliases; i++)
        mp_profile_add_alias(profile, frame.function, mp_text(code->table_aliases[i].name));
    if (code->file != NULL)
        frame.line = mp_profile_line(profile, frame.function,
                                     mp_profile_string(profile, mp_text(code->file)), code->line);
    return frame;
}

static Frames name_place(MpPerfLocations *locations, MpPlace place)
{
    GArray *code = locations->code_frames;
    Frames frames = { .first_outer = locations->outer_frames->len };

    if (place.object == NULL) {
        frames.innermost = intern_frame(locations->profile, &(MpCodeFrame){ 0 }, NULL, FALSE);
        return frames;
    }
    mp_object_find_frames(place.object, place.offset, code);
    for (guint i = 0; i < code->len; i++) {
        MpFrame frame = intern_frame(locations->profile, &g_array_index(code, MpCodeFrame, i),
                                     place.object->id.name, i + 1 < code->len);

        if (i == 0)
            frames.innermost = frame;
        else
            g_array_append_val(locations->outer_frames, frame);
    }
    frames.n_outer = code->len - 1;
    return frames;
}

static Frames find_frames(MpPerfLocations *locations, MpPlace place)
{
    /* A broken chain can point anywhere into data, and all of that has one name. */
    if (place.object != NULL && place.object->id.kind == MP_OBJECT_DATA)
        place.offset = 0;

    guint32 hash = mp_hash_pair(GPOINTER_TO_SIZE(place.object), place.offset);
    MpProbe probe = mp_index_probe(&locations->index, hash);
    for (guint32 index; mp_index_next(&locations->index, &probe, &index);) {
        const Location *known = &g_array_index(locations->locations, Location, index);

        if (known->place.object == place.object && known->place.offset == place.offset)
            return known->frames;
    }

    Location location = { place, name_place(locations, place) };
    mp_index_insert(&locations->index, hash, locations->locations->len);
    g_array_append_val(locations->locations, location);
    return location.frames;
}

gboolean mp_perf_locations_push(MpPerfLocations *locations, const MpAddressSpace *space,
                                const guint64 *addresses, guint count, MpSampleBuilder *builder)
{
    for (guint i = 0; i < count; i++) {
        guint64 address = MIN(addresses[i], G_MAXUINT64 - 1);
        Slot *slot = &locations->cache[mp_hash_mix(GPOINTER_TO_SIZE(space), address) % CACHE_SLOTS];

        if (slot->inverted_address != ~address || slot->space != space)
            *slot = (Slot){ space, ~address,
                            find_frames(locations, mp_address_space_find(space, address)) };
        if (!mp_sample_push(builder, slot->frames.innermost))
            return FALSE;
        for (guint32 k = 0; k < slot->frames.n_outer; k++) {
            if (!mp_sample_push(builder, g_array_index(locations->outer_frames, MpFrame,
                                                       slot->frames.first_outer + k)))
                return FALSE;
        }
    }
    return TRUE;
}
