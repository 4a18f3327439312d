#pragma once

#include "ligeia/data/sources.hpp"

namespace ligeia {

/// Gives the injections, and each event with no counterpart, their hosts. Those events need sky
/// positions. Throws InputError.
void attach_hosts(const HostSources& sources, Catalog& catalog);

}  // namespace ligeia
