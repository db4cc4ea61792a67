#include "analyze/mp-transform.h"

gboolean mp_transform(MpProfile **profile, const MpTransformOptions *options G_GNUC_UNUSED,
                      GError **error)
{
    return mp_profile_seal(*profile, error);
}
