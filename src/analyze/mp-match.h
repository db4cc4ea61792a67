/* Chooses functions by regular expression. */
#pragma once
#include "model/mp-profile.h"

/* Returns: (transfer full): @pattern compiled, or NULL with an error that names @option. */
GRegex *mp_pattern_new(const char *option, const char *pattern, GError **error);

/* Returns: (transfer full): a pattern that matches @text alone. */
char *mp_exact_pattern(const char *text);

/* Whether @regex matches anywhere in @text, which need not be UTF-8, and may be NULL. */
gboolean mp_pattern_matches(const GRegex *regex, const char *text);

/*
 * Returns: (transfer full): for each function, whether any pattern in @texts matches its short or
 * full name, its symbol or an alias. A pattern that is itself a name, such as "operator+", matches
 * only that name. One that matches no name, and has a slash or a dot, is looked for in the paths of
 * files and objects. A pattern that matches nothing adds to @warnings, with near misses.
 */
guint8 *mp_match_functions(const MpProfile *profile, const char *option, const GPtrArray *texts,
                           gboolean demangle, GPtrArray *warnings, GError **error);

/* Warns that @pattern matches none of @names, and lists those of them that come closest. */
void mp_warn_of_no_match(GPtrArray *warnings, const char *option, const char *pattern,
                         const GPtrArray *names);
