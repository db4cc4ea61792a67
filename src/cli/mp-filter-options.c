#include "cli/mp-filter-options.h"

#define TRANSFORM(field) offsetof(MpTransformOptions, field)

const MpOption mp_transform_options[] = {
    { "focus", 0, "RE", mp_option_append, TRANSFORM(focus),
      "keep only cost that passes through a match" },
    { "ignore", 0, "RE", mp_option_append, TRANSFORM(ignore),
      "drop cost that passes through a match" },
    { "hide", 0, "RE", mp_option_append, TRANSFORM(hide), "give a match's cost to its callers" },
    { "root", 0, "RE", mp_option_append, TRANSFORM(root),
      "start each stack at its outermost match" },
    { "leaf", 0, "RE", mp_option_append, TRANSFORM(leaf),
      "end each stack there, and fold the callees in" },
    { "collapse-recursion", 0, NULL, mp_option_set, TRANSFORM(collapse_recursion),
      "show a function once in a stack" },
    { "rename", 0, "s/RE/TEXT/", mp_option_append, TRANSFORM(rename),
      "rename, and merge what then has one name" },
    { "where", 0, "LABEL=RE", mp_option_append, TRANSFORM(where),
      "keep only stacks with such a label" },
    { "group-by", 0, "KEY", mp_option_string, TRANSFORM(group_by),
      "function, category, file, object, detail or a label" },
    { "overhead", 0, "TIME", mp_option_string, TRANSFORM(overhead),
      "take TIME off each call, as in 20ns" },
    { 0 },
};

void mp_transform_options_clear(MpTransformOptions *options)
{
    g_clear_pointer(&options->focus, g_ptr_array_unref);
    g_clear_pointer(&options->ignore, g_ptr_array_unref);
    g_clear_pointer(&options->hide, g_ptr_array_unref);
    g_clear_pointer(&options->root, g_ptr_array_unref);
    g_clear_pointer(&options->leaf, g_ptr_array_unref);
    g_clear_pointer(&options->rename, g_ptr_array_unref);
    g_clear_pointer(&options->where, g_ptr_array_unref);
}
