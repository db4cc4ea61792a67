/* The options that filter and group a profile. */
#pragma once
#include "analyze/filter/mp-transform.h"
#include "cli/mp-options.h"

extern const MpOption mp_transform_options[]; /* for an MpTransformOptions; all but --no-demangle */

void mp_transform_options_clear(MpTransformOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpTransformOptions, mp_transform_options_clear)
