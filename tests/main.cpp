#include <catch2/catch_session.hpp>

#include "ligeia/core/parallel.hpp"

int main(int count, char** words) {
  ligeia::use_own_threads();
  return Catch::Session().run(count, words);
}
