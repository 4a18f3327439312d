#pragma once

#include <hwy/targets.h>

#include <catch2/catch_test_macros.hpp>

namespace ligeia {

/// Runs `test` with each instruction set that this processor has and the library was built for.
template <class Test>
void for_each_simd_target(const Test& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace ligeia
