#pragma once

#include <cstdint>

#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

/// The evidence of a posterior that `samples` were drawn from, by bridge sampling between them and
/// a flow fitted to them. It is blind to modes that they miss. It evaluates about 30,000 points.
Evidence estimate_evidence(Problem& problem, const Samples& samples, std::uint64_t seed);

}  // namespace ligeia
