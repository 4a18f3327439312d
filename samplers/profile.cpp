#include <algorithm>
#include <cmath>

#include "climb.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

/// An end is found when a point of the curve has the wanted drop to within this.
constexpr double kDropTolerance = 0.02;
/// Or when it is bracketed to this share of its distance from the maximum.
constexpr double kPlaceTolerance = 0.02;
/// As a share of the parameter's range.
constexpr double kFirstStep = 0.02;
constexpr int kMaxProbes = 25;
/// Each probe also starts from so many optima, since another may take over along the way.
constexpr std::size_t kRivals = 3;

class Tracer {
 public:
  Tracer(Problem& problem, Objective objective, const std::vector<Optimum>& optima, Index parameter)
      : problem_(problem),
        objective_(objective),
        parameter_(parameter),
        range_(fitted_range(problem.prior(), parameter)) {
    for (const Optimum& optimum : optima) {
      if (optimum.value > optima[0].value - Profile::kDrops.back()) curve.push_back(optimum);
      if (rivals_.size() < kRivals) rivals_.push_back(optimum.point);
    }
  }

  struct End {
    double place = 0;
    bool open = false;
  };

  /// Where the profile last falls through `drop`, on the lower side (0) or the upper.
  End find_end(double drop, std::size_t side) {
    const double outwards = side == 0 ? -1 : 1;
    for (int probes = 0;; ++probes) {
      std::ranges::stable_sort(curve, {},
                               [&](const Optimum& one) { return -outwards * place(one); });
      const Optimum top = std::ranges::max(curve, {}, &Optimum::value);
      const auto fall = [&](const Optimum& one) { return top.value - one.value; };
      const auto inner =
          std::ranges::find_if(curve, [&](const Optimum& one) { return fall(one) <= drop; });
      const double from = place(*inner);
      const double distance = std::abs(from - place(top));
      if (inner == curve.begin()) {
        const double room = std::abs(range_.at(side) - from);
        if (room < 1e-3 * span()) return {range_.at(side), true};
        const double step = std::min(std::max(distance, kFirstStep * span()), room);
        if (probes == kMaxProbes || !probe(from, from + outwards * step, {inner->point}))
          return {from, true};
        continue;
      }
      // A Gaussian's profile is straight in the root of its fall.
      const Optimum& outer = *std::prev(inner);
      const double share = (std::sqrt(drop) - std::sqrt(fall(*inner))) /
                           (std::sqrt(fall(outer)) - std::sqrt(fall(*inner)));
      const End end{std::lerp(from, place(outer), share)};
      if (probes == kMaxProbes ||
          std::min(drop - fall(*inner), fall(outer) - drop) < kDropTolerance ||
          std::abs(place(outer) - from) < kPlaceTolerance * distance ||
          !probe(from, std::lerp(from, place(outer), std::clamp(share, 0.1, 0.9)),
                 {inner->point, outer.point})) {
        return end;
      }
    }
  }

  [[nodiscard]] double place(const Optimum& one) const { return one.point[parameter_]; }

  std::vector<Optimum> curve;

 private:
  [[nodiscard]] double span() const { return range_[1] - range_[0]; }

  /// Adds the profile's point near `to`. Returns false if a wall keeps the parameter at `from`.
  bool probe(double from, double to, std::vector<VectorXd> starts) {
    const Pin pin{parameter_, to, std::abs(to - from) / 10};
    starts.insert(starts.end(), rivals_.begin(), rivals_.end());
    const Optimum found = std::ranges::max(
        Climb{objective_, {0.25}, pin}.from(starts, problem_), {},
        [&](const Optimum& one) { return one.value - std::pow(pin.offset(one.point), 2); });
    if (std::isinf(found.value) || (place(found) - from) / (to - from) < 0.01) return false;
    curve.push_back(found);
    return true;
  }

  Problem& problem_;
  Objective objective_;
  Index parameter_;
  std::array<double, 2> range_;
  std::vector<VectorXd> rivals_;
};

}  // namespace

Profile profile(Problem& problem, Objective objective, const std::vector<Optimum>& optima,
                Index parameter) {
  Tracer tracer(problem, objective, optima, parameter);
  Profile result;
  const auto top = [&] { return std::ranges::max(tracer.curve, {}, &Optimum::value).value; };
  for (double before = -HUGE_VAL; top() > before + kDropTolerance;) {
    before = top();
    // The widest interval comes first, since its points bracket the others' ends.
    for (std::size_t level = Profile::kDrops.size(); level-- > 0;) {
      for (const std::size_t side : {0, 1}) {
        const auto [place, open] = tracer.find_end(Profile::kDrops.at(level), side);
        result.intervals.at(level).ends.at(side) = place;
        result.intervals.at(level).open.at(side) = open;
      }
    }
  }
  result.curve = tracer.curve;
  std::ranges::sort(result.curve, {}, [&](const Optimum& one) { return tracer.place(one); });
  return result;
}

}  // namespace ligeia
