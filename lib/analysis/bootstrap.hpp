#pragma once

#include "ligeia/core/random.hpp"
#include "ligeia/data/catalog.hpp"

/// Catalogues whose Monte Carlo samples are drawn again from themselves, with replacement.
namespace ligeia {

Catalog with_events_redrawn(Catalog catalog, Random& random);
Catalog with_injections_redrawn(Catalog catalog, Random& random);

}  // namespace ligeia
