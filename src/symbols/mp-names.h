/* The names that people see: demangled, with just enough added to make each one unique. */
#pragma once
#include "model/mp-profile.h"

typedef struct MpNames MpNames;

/*
 * Only the functions marked in @listed, or all if it is NULL, are told apart. It and @profile
 * must outlive the names. Nothing is demangled until it is asked for.
 */
MpNames *mp_names_new(const MpProfile *profile, const guint8 *listed, gboolean demangle);
void mp_names_free(MpNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MpNames, mp_names_free)

/* Returns: (transfer none): a pooled string, valid as long as @names. It is not yet escaped. */
const char *mp_names_get(MpNames *names, MpFunctionId function);

/*
 * As mp_names_get, but a C++, Rust or Java name has only its last two components, and as much else
 * as tells it from the others. To ask for a few takes far less time than to demangle all.
 */
const char *mp_names_short(MpNames *names, MpFunctionId function);

/* Says that @count short names will be asked for. If that is many, all are made in one pass. */
void mp_names_expect(MpNames *names, guint32 count);

/* Appends the name that @function would have if no other had the same one. */
void mp_plain_name(const MpFunction *function, MpMangling mangling, GString *out);
