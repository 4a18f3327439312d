#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

namespace ligeia {

/// Whether this is `./dev test --all`, which has no need to be quick.
inline bool testing_all() { return std::getenv("LIGEIA_TEST_ALL") != nullptr; }

template <class Size>
Size sized(Size quick, Size all) {
  return testing_all() ? all : quick;
}

inline void skip_unless_all() {
  if (!testing_all()) SKIP("it takes long; run ./dev test --all");
}

}  // namespace ligeia
