/*
 * Short forms of C++, Rust and Java names. A name is parsed into parts that can be left out: its
 * return type, outer scopes, template arguments, parameters and suffixes. At first all are left
 * out. Where that makes two names equal, the first part in which they differ is put back.
 */
#pragma once
#include "base/mp-text.h"

/* What stands for template arguments that are left out. */
#define MP_ELLIPSIS "…"

typedef struct {
    MpText name;
    guint32 start; /* of what follows the return type */
    GArray *parts; /* NULL if the name has no shorter form */
} MpShortName;

/* @name is demangled, and must outlive the result. */
MpShortName mp_short_name_parse(MpText name);
void mp_short_name_clear(MpShortName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpShortName, mp_short_name_clear)

/*
 * Far quicker than parsing, for a name like "a::b::c(int) const": sets @out_short to its "b::c".
 * FALSE for a name that needs parsing.
 */
gboolean mp_shorten_simple_name(MpText name, MpText *out_short);

/* Appends the name as it now stands; with @all_scopes, with its namespaces or package too. */
void mp_short_name_append(MpShortName *name, gboolean all_scopes, GString *out);

/*
 * @names were all last appended as the same text. Puts back the first part in which they differ.
 * FALSE if there is none.
 */
gboolean mp_short_names_expand(MpShortName *const *names, guint count);

/* The length of the C++ operator's name, such as "operator+=", that @text starts with; or 0. */
gsize mp_operator_length(MpText text);
