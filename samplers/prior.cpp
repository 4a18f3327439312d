#include "ligeia/samplers/prior.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <ranges>

#include "ligeia/core/error.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using Kind = Distribution::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kVolumePoints = 1 << 17;

VectorXd to_levels(const VectorXd& position) {
  return position.unaryExpr([](double x) { return inside_unit_interval(normal_cdf(x)); });
}

}  // namespace

Prior::Prior(const PriorDefinition& definition) : margin_gradients_(0, definition.free.size()) {
  if (definition.free.empty()) throw InputError("every parameter is fixed; give one a range");
  for (const FreeParameter& parameter : definition.free) {
    names_.push_back(parameter.name);
    distributions_.push_back(parameter.distribution);
  }
  for (const FreeParameter& parameter : definition.free) {
    in_context(parameter.name, [&] {
      if (!parameter.up_to.empty()) add_dependent(parameter, definition);
      distributions_[index_of(parameter.name)].check();
    });
  }

  std::vector<Inequality> constraints = definition.constraints;
  const bool whole_simplex = std::ranges::all_of(definition.simplex, [&](const std::string& name) {
    if (definition.fixed.contains(name)) return false;
    const Distribution& d = distributions_[index_of(name)];
    return d.kind == Kind::uniform && d.low == 0 && d.high == 1;
  });
  if (whole_simplex) {
    for (const std::string& name : definition.simplex) simplex_.push_back(index_of(name));
  } else {
    constraints.push_back(
        Inequality::parse(fmt::format("{} <= 1", fmt::join(definition.simplex, " + "))));
  }

  std::vector<std::string> cutting;
  for (const Inequality& constraint : constraints) {
    const auto add = [&] { return add_constraint(constraint, definition.fixed); };
    if (in_context(fmt::format("{:?}", constraint.text), add)) cutting.push_back(constraint.text);
  }
  if (!cutting.empty()) allowed_share_ = measure_allowed_share();
  if (allowed_share_ == 0) {
    throw InputError("not one of {} points of the prior satisfies {::?}; change the ranges",
                     kVolumePoints, cutting);
  }
  log_constant_ = -std::log(allowed_share_);
  for (std::size_t k = 2; k <= simplex_.size(); ++k) log_constant_ += std::log(k);
}

void Prior::add_dependent(const FreeParameter& parameter, const PriorDefinition& definition) {
  Distribution& own = distributions_[index_of(parameter.name)];
  for (const auto& [name, value] : definition.fixed) {
    if (same_name(name, parameter.up_to)) {
      own.high = value;
      return;
    }
  }
  const Index other = index_of(parameter.up_to);
  const auto is_share = [&](const std::string& name) {
    return std::ranges::count(definition.simplex, name) > 0;
  };
  if (!definition.free[other].up_to.empty() || is_share(names_[other]) ||
      is_share(parameter.name)) {
    throw InputError(
        "it cannot reach up to {}; name a parameter with a plain prior, or use a constraint",
        names_[other]);
  }
  if (distributions_[other].low < own.low) {
    throw InputError("{} can be under {}, which leaves no range; raise that prior's start",
                     names_[other], own.low);
  }
  own.high = distributions_[other].high;
  up_to_[index_of(parameter.name)] = other;
}

Distribution Prior::given(Index index, const VectorXd& point) const {
  Distribution own = distributions_[index];
  if (up_to_.contains(index)) own.high = std::max(point[up_to_.at(index)], own.low + 1e-12);
  return own;
}

Index Prior::index_of(const std::string& name) const {
  const auto found =
      std::ranges::find_if(names_, [&](const auto& own) { return same_name(own, name); });
  if (found == names_.end()) {
    throw InputError("{:?} is not a parameter; {}", name, suggest(name, names_));
  }
  return found - names_.begin();
}

/// Returns whether the constraint can fail.
bool Prior::add_constraint(const Inequality& constraint,
                           const std::map<std::string, double>& fixed) {
  VectorXd gradient = VectorXd::Zero(dimension());
  double offset = constraint.constant;
  for (const auto& [name, coefficient] : constraint.coefficients) {
    if (fixed.contains(name)) {
      offset += coefficient * fixed.at(name);
    } else {
      gradient[index_of(name)] = coefficient;
    }
  }
  double greatest = offset;
  double greatest_share = 0;
  double spread = 0;
  for (Index i = 0; i < dimension(); ++i) {
    const Distribution& d = distributions_[i];
    if (gradient[i] == 0) continue;
    if (std::ranges::count(simplex_, i) > 0) {
      greatest_share = std::max(greatest_share, gradient[i]);
    } else {
      greatest += gradient[i] * (gradient[i] > 0 ? d.high : d.low);
    }
    spread = std::hypot(spread, gradient[i] * (d.quantile(0.84) - d.quantile(0.16)) / 2);
  }
  if (greatest + greatest_share <= 1e-12) return false;
  if (spread == 0) throw InputError("the fixed values break it; change them");
  const Index row = margin_offsets_.size();
  margin_gradients_.conservativeResize(row + 1, Eigen::NoChange);
  margin_offsets_.conservativeResize(row + 1);
  margin_gradients_.row(row) = gradient / spread;
  margin_offsets_[row] = offset / spread;
  return true;
}

bool Prior::allows(const VectorXd& point) const { return (margins(point).array() <= 0).all(); }

double Prior::allowed_share_error() const {
  return std::sqrt((1 - allowed_share_) / (allowed_share_ * kVolumePoints));
}

double Prior::measure_allowed_share() const {
  boost::random::sobol sequence(dimension());
  // Unshifted, many points would lie exactly on a boundary such as a = b.
  Random random{0};
  const VectorXd shifts = VectorXd::NullaryExpr(dimension(), [&] { return random.uniform(); });
  VectorXd levels(dimension());
  double allowed = 0;
  for (int n = 0; n < kVolumePoints; ++n) {
    for (Index i = 0; i < dimension(); ++i) {
      levels[i] = std::fmod(static_cast<double>(sequence()) * 0x1p-64 + shifts[i], 1.0);
    }
    allowed += allows(from_unit_cube(levels)) ? 1 : 0;
  }
  return allowed / kVolumePoints;
}

double Prior::log_density(const VectorXd& point) const {
  if (!allows(point) || point(simplex_).sum() > 1 + 1e-12) return -kInfinity;
  return unconstrained_log_density(point);
}

double Prior::unconstrained_log_density(const VectorXd& point) const {
  double total = log_constant_;
  for (Index i = 0; i < dimension(); ++i) total += given(i, point).log_density(point[i]);
  return total;
}

VectorXd Prior::log_density_gradient(const VectorXd& point) const {
  VectorXd gradient = VectorXd::NullaryExpr(
      dimension(), [&](Index i) { return distributions_[i].log_density_slope(point[i]); });
  for (const auto& [i, other] : up_to_)
    gradient[other] -= 1 / (given(i, point).high - distributions_[i].low);
  return gradient;
}

VectorXd Prior::draw(Random& random) const { return from_unbounded(draw_unbounded(random)); }

VectorXd Prior::draw_unbounded(Random& random) const {
  for (;;) {
    VectorXd position = random.normal(dimension());
    if (allows(from_unbounded(position))) return position;
  }
}

VectorXd Prior::from_unit_cube(const VectorXd& levels) const {
  VectorXd point(dimension());
  for (Index i = 0; i < dimension(); ++i) point[i] = distributions_[i].quantile(levels[i]);
  for (const auto& [i, other] : up_to_) point[i] = given(i, point).quantile(levels[i]);
  // With n shares to go, the part of the stick that one leaves has the distribution of U^(1/n).
  double stick = 1;
  auto to_go = static_cast<double>(simplex_.size());
  for (const Index i : simplex_) {
    point[i] = -stick * std::expm1(std::log1p(-levels[i]) / to_go--);
    stick -= point[i];
  }
  return point;
}

VectorXd Prior::to_unit_cube(const VectorXd& point) const {
  VectorXd levels(dimension());
  for (Index i = 0; i < dimension(); ++i) levels[i] = given(i, point).level(point[i]);
  double stick = 1;
  auto to_go = static_cast<double>(simplex_.size());
  for (const Index i : simplex_) {
    levels[i] = point[i] < stick ? -std::expm1(std::log1p(-point[i] / stick) * to_go) : 1;
    stick -= point[i];
    --to_go;
  }
  return levels;
}

VectorXd Prior::pull_back_to_cube(const VectorXd& levels, const VectorXd& gradient) const {
  const VectorXd point = from_unit_cube(levels);
  VectorXd result = gradient;
  for (const auto& [i, other] : up_to_) result[other] += gradient[i] * levels[i];
  for (Index i = 0; i < dimension(); ++i)
    result[i] *= std::exp(-given(i, point).log_density(point[i]));
  // A share grows at the expense of the later ones and of the remainder, all in proportion.
  double left = std::max(1 - point(simplex_).sum(), 0.0);
  double later = 0;
  double to_go = 1;
  for (const Index i : std::views::reverse(simplex_)) {
    result[i] = (gradient[i] * left - later) / (to_go++ * (1 - levels[i]));
    later += gradient[i] * point[i];
    left += point[i];
  }
  return result;
}

VectorXd Prior::from_unbounded(const VectorXd& position) const {
  return from_unit_cube(to_levels(position));
}

VectorXd Prior::to_unbounded(const VectorXd& point) const {
  return to_unit_cube(point).unaryExpr(&normal_quantile);
}

VectorXd Prior::pull_back(const VectorXd& position, const VectorXd& gradient) const {
  return pull_back_to_cube(to_levels(position), gradient)
      .cwiseProduct(position.unaryExpr([](double x) { return std::exp(normal_log_density(x)); }));
}

}  // namespace ligeia
