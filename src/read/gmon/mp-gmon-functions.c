/* From the symbols of the program to the functions of the profile. */
#include "read/gmon/mp-gmon-attribute.h"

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
