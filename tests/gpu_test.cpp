#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "effort.hpp"
#include "emulator/emulated_gpu.hpp"
#include "gpu_agreement.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

using Kind = Request::Kind;
constexpr Request kForce{.kind = Kind::force, .smoothing = 0.3, .penalty = 2};

void check(const Disagreement& found) {
  CAPTURE(found.log_likelihood, found.margin, found.gradient, found.repeats, found.left_to_cpu);
  CHECK(found.is_small());
}

void check_model(const std::shared_ptr<Gpu>& gpu, const ModelNames& names, const Request& request,
                 const Stability& stability = {}) {
  CAPTURE(names.mass, names.secondary, names.cosmology, names.propagation);
  SirenProblem on_cpu = wide_problem(names, mock_catalog(), stability);
  SirenProblem on_gpu = moved_to(gpu, on_cpu, stability);
  Disagreement found;
  compare(on_gpu, on_cpu, telling_points(on_cpu, 2), request, found);
  check(found);
}

}  // namespace

TEST_CASE("Emulated kernels match the CPU on every feature of a weight form") {
  const auto gpu = std::make_shared<EmulatedGpu>();
  // So that some tables fit in shared memory and some do not.
  gpu->card.shared_bytes = 4000;
  // Kernels that spill whatever their room must run all the same.
  gpu->spills = [](const std::string&) { return true; };
  check(compare_general_form(gpu));
  CHECK(gpu->spilling == gpu->loaded);
}

TEST_CASE("Emulated kernels give the CPU's values, forces and gradients") {
  const auto gpu = std::make_shared<EmulatedGpu>();
  check_model(gpu, {.cosmology = "flat_w0wacdm", .propagation = "xi0", .mass = "multi_peak"},
              kForce);
  check_model(gpu, {.propagation = "cm", .mass = "2spl", .secondary = "gaussian_ratio"}, {});
  check_model(gpu, {.mass = "spline_6", .secondary = "pairing", .spin = "default"},
              {.kind = Kind::gradients}, {.rule = Stability::Rule::effective_samples});
}

TEST_CASE("Emulated kernels that spill get more registers, and give the CPU's dark-siren forces") {
  const auto gpu = std::make_shared<EmulatedGpu>();
  gpu->spills = [](const std::string& source) { return source.contains("kRoom = 0;"); };
  check(compare_dark_sirens(gpu));
  CHECK(gpu->refused == gpu->loaded);
  CHECK(gpu->spilling == 0);
}

TEST_CASE("A catalogue that is too large for the card is refused with the sizes") {
  using Catch::Matchers::ContainsSubstring;
  const auto gpu = std::make_shared<EmulatedGpu>();
  gpu->card.free_bytes = 100'000;
  SirenProblem problem = moved_to(gpu, wide_problem(every_model()[0], mock_catalog()));
  const auto evaluate = [&] { problem.evaluate(prior_draws(problem.prior(), 1), {}); };
  CHECK_THROWS_AS(evaluate(), InputError);
  // Five float32 columns of each.
  CHECK_THROWS_WITH(evaluate(), ContainsSubstring("14000 samples need 0.3 MB") &&
                                    ContainsSubstring("has 0.1 MB free"));
}

TEST_CASE("The kernels compile for sm_80 and sm_90 with no spills") {
#ifdef LIGEIA_CUDA
  const auto gpu = std::make_shared<EmulatedGpu>();
  gpu->spills = spills_on_real_cards;
  if (testing_all()) check_model(gpu, {.mass = "3spl", .secondary = "gaussian_ratio"}, kForce);
  check(compare_dark_sirens(gpu));
  CHECK(gpu->loaded > 0);
  CHECK(gpu->spilling == 0);
#else
  SKIP("this build has no CUDA");
#endif
}

TEST_CASE("A real GPU matches the CPU for every model") {
  std::shared_ptr<Gpu> gpu;
  try {
    gpu = open_gpu();
  } catch (const InputError& error) {
    SKIP(error.what());
  }
  check(compare_general_form(gpu));
  check(compare_dark_sirens(gpu));
  for (const ModelNames& names : every_model()) check_model(gpu, names, kForce);
}

}  // namespace ligeia
