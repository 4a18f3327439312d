#pragma once

#include "ligeia/samplers/nested.hpp"

namespace ligeia {

SamplerFactory importance_nested_sampler(const NestedOptions& options);
SamplerFactory classic_nested_sampler(const NestedOptions& options);

}  // namespace ligeia
