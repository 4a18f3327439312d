#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"

namespace ligeia {
namespace {

/// stem_1, ..., stem_count.
std::vector<std::string> numbered(const std::string& stem, int count) {
  std::vector<std::string> names;
  for (int k = 1; k <= count; ++k) names.push_back(fmt::format("{}_{}", stem, k));
  return names;
}

Declaration declare(int count) {
  Declaration declares{.simplex = numbered("lambda", count - 1)};
  for (int k = 1; k <= count; ++k) {
    const auto with_k = [k](const char* text) { return fmt::format(fmt::runtime(text), k); };
    declares.parameters.insert(
        declares.parameters.end(),
        {{with_k("alpha_{}"), with_k(R"(\alpha_{{{}}})")},
         mass_parameter(with_k("mmin_{}"), with_k(R"(m_{{\mathrm{{min}},{}}})")),
         mass_parameter(with_k("mmax_{}"), with_k(R"(m_{{\mathrm{{max}},{}}})")),
         mass_parameter(with_k("delta_m_{}"), with_k(R"(\delta_{{m,{}}})"))});
    declares.requirements.push_back(with_k("mmin_{0} < mmax_{0}"));
  }
  for (int k = 1; k < count; ++k) {
    declares.parameters.push_back(
        {declares.simplex[k - 1], fmt::format(R"(\lambda_{{{}}})", k), kFraction});
  }
  if (count > 2) {
    declares.requirements.push_back(fmt::format("{} <= 1", fmt::join(declares.simplex, " + ")));
  }
  return declares;
}

Tensor shares(const Parameters& p, int count) {
  if (count == 1) return p.constant(1).unsqueeze(0);
  const Tensor given = p.stack(numbered("lambda", count - 1));
  return at::cat({given, (1 - given.sum(0, true)).clamp_min(0)});
}

}  // namespace

MassSpectrum smooth_power_laws(int count) {
  const auto each = [count](const Parameters& p, const std::string& stem) {
    return p.stack(numbered(stem, count));
  };
  return {.declares = declare(count),
          .knots =
              [each](const Parameters& p) {
                return at::cat(
                    range_knots(each(p, "mmin"), each(p, "mmax"), each(p, "delta_m")).unbind(), -1);
              },
          .density =
              [each, count](const Parameters& p, const Axis& mass) {
                const Tensor laws = tapered_power_law(mass, -each(p, "alpha"), each(p, "mmin"),
                                                      each(p, "mmax"), each(p, "delta_m"));
                return (shares(p, count) * laws).sum(0);
              }};
}

}  // namespace ligeia
