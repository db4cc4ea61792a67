/* From the symbols of the program to the functions of the profile. */
#include "read/gmon/mp-gmon-attribute.h"

#include "read/gmon/mp-gmon-parse.h"

/* The C runtime's own code is linked just before the program's, and never calls mcount. */
static const char *const STARTUP_FUNCTIONS[] = { "_start", "_dl_relocate_static_pie",
                                                 "__gmon_start__", "frame_dummy", NULL };

/* Returns: (transfer full): the sorted addresses at which calls enter symbols without a size. */
static GArray *list_unsized_entries(const MpGmon *gmon, const MpProgram *program)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(guint64));

    for (guint i = 0; i < gmon->arcs->len && program->image->origin == MP_SYMBOLS_LISTED; i++) {
        guint64 self = g_array_index(gmon->arcs, MpGmonArc, i).self;
        guint32 index = mp_program_find(program, self);

        if (index != MP_NONE && program->extents[index].symbol->size == 0)
            g_array_append_val(entries, self);
    }
    mp_sort_by_address(entries);
    return entries;
}

/* Each function calls mcount once, near its start, so any other entry is of another function. */
MpProgram *mp_gmon_add_missing_functions(MpReading *reading, const MpGmon *gmon,
                                         const MpProgram *program)
{
    g_autoptr(GArray) entries = list_unsized_entries(gmon, program);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 prologue = MP_GMON_MAX_PROLOGUE_BYTES;

    for (guint i = 0; i < gmon->arcs->len && entries->len > 0; i++) {
        guint64 self = g_array_index(gmon->arcs, MpGmonArc, i).self;
        guint32 index = mp_program_find(program, self);

        if (index != MP_NONE)
            prologue = MIN(prologue, self - program->extents[index].start);
    }
    for (guint i = 0; i < entries->len; i++) {
        guint64 self = g_array_index(entries, guint64, i);
        const MpExtent *extent = &program->extents[mp_program_find(program, self)];
        guint64 before = i > 0 ? g_array_index(entries, guint64, i - 1) : 0;
        gboolean is_its_own = before < extent->start &&
                              self - extent->start <= MP_GMON_MAX_PROLOGUE_BYTES &&
                              !g_strv_contains(STARTUP_FUNCTIONS, extent->symbol->name);
        guint64 start = MAX(self - prologue, MAX(before, extent->start) + 1);

        if (self > MAX(before, extent->start) && !is_its_own)
            g_array_append_val(starts, start);
    }
    if (starts->len == 0)
        return NULL;
    mp_warn(reading->profile->warnings, "missing-symbols",
            "%s lacks %u function%s that the program called, shown here by address",
            program->image->path, starts->len, mp_plural(starts->len));
    return mp_program_with_functions(program, starts);
}

MpFunctionId mp_gmon_function(MpGmonAttribution *attribution, guint32 index)
{
    if (attribution->functions[index] != 0)
        return attribution->functions[index] - 1;

    MpProgram *program = attribution->program;
    MpProfile *profile = attribution->reading->profile;
    const MpExtent *extent = &program->extents[index];
    const char *file = mp_program_file(program, index);
    MpFunctionKey key = { .symbol = mp_text(extent->symbol->name),
                          .file = mp_text(file != NULL ? file : extent->symbol->unit) };
    MpNumberText room;

    /* With debug information, equal names in one file are copies of a function from a header. */
    if (file == NULL && extent->duplicate_number > 0)
        key.variant = mp_format_integer(&room, (gint64)extent->duplicate_number + 1);

    MpFunctionId function = mp_profile_intern(profile, &key);
    for (guint32 i = 0; extent->n_names > 1 && i < extent->n_names; i++) {
        const MpSymbol *symbol =
            &g_array_index(program->image->symbols, MpSymbol, extent->first_name + i);

        if (mp_program_is_alias(program, extent, symbol))
            mp_profile_add_alias(profile, function, mp_text(symbol->name));
    }
    attribution->functions[index] = function + 1;
    return function;
}
