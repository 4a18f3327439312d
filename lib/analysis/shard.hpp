#pragma once

#include "ligeia/core/ranks.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// The catalogue thinned by `thinning`, with one rank's shard of the whole. No other rank's samples
/// are held at any time but one event's, or injections that are not stored. Throws InputError.
LoadedData load_shard(const DataSources& sources, int thinning, const Ranks::Place& place,
                      int threads);

}  // namespace ligeia
