#pragma once

#include <cstdint>

#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

/// The evidence of a posterior that `samples` were drawn from, by bridge sampling between them and
/// a flow fitted to them. It is blind to modes that they miss. It evaluates up to about 50,000
/// points. Throws InputError if the stable region cannot be found from the prior.
Evidence estimate_evidence(Problem& problem, const Samples& samples, std::uint64_t seed);

}  // namespace ligeia
