#include <fmt/format.h>

#include "ligeia/models/shapes.hpp"
#include "mass_range.hpp"
#include "numbered.hpp"

namespace ligeia {
namespace {

Declaration declare_power_laws(int count) {
  Declaration declares;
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
  declares.add(declare_shares("lambda", R"(\lambda)", count));
  return declares;
}

}  // namespace

MassSpectrum smooth_power_laws(int count) {
  const auto each = [count](const Parameters& p, const std::string& stem) {
    return p.stack(numbered(stem, count));
  };
  return {.declares = declare_power_laws(count),
          .knots =
              [each](const Parameters& p) {
                return at::cat(
                    range_knots(each(p, "mmin"), each(p, "mmax"), each(p, "delta_m")).unbind(), -1);
              },
          .density =
              [each, count](const Parameters& p, const Axis& mass) {
                const Tensor laws = tapered_power_law(mass, -each(p, "alpha"), each(p, "mmin"),
                                                      each(p, "mmax"), each(p, "delta_m"));
                return (shares(p, "lambda", count) * laws).sum(0);
              }};
}

}  // namespace ligeia
