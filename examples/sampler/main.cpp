// usage: ensemble CONFIG DIR
#include <iostream>
#include <ligeia/analysis/run.hpp>
#include <ligeia/core/parallel.hpp>

#include "ensemble.hpp"

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: ensemble CONFIG DIR");
  ligeia::use_own_threads();
  ligeia::Config config = ligeia::read_config(words[1]);
  config.sampler = ligeia::sampler_factory<Ensemble>();
  config.resolved["sampler"] = {{"name", "ensemble"}};
  std::cout << run_analysis(config, words[2], {.threads = ligeia::available_threads()}).report;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
