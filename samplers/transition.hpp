#pragma once

#include <Eigen/Core>
#include <functional>
#include <memory>
#include <optional>

#include "hamiltonian_state.hpp"
#include "ligeia/core/random.hpp"
#include "ligeia/samplers/hamiltonian.hpp"

namespace ligeia {

/// A position in unbounded space, evaluated. Densities include the prior and the penalty.
struct Site {
  Eigen::VectorXd position;
  double log_density = 0;
  double smoothed_log_density = 0;
  Eigen::VectorXd gradient;  ///< Of the smoothed density.
  double log_likelihood = 0;
  double gap = 0;  ///< The exact less the smoothed ln L.
  bool inside = false;
};

/// A site with a momentum, which is whitened by the metric.
struct Phase {
  Site site;
  Eigen::VectorXd momentum;

  [[nodiscard]] double energy() const { return momentum.squaredNorm() / 2 - site.log_density; }
  [[nodiscard]] double smoothed_energy() const {
    return momentum.squaredNorm() / 2 - site.smoothed_log_density;
  }
};

/// One draw, as a state machine that asks for one evaluation at a time. Chains can so share a
/// batch, whatever the lengths of their trajectories.
///
/// It first proposes a jump, by redrawing one coordinate from the prior: a trajectory cannot cross
/// the valley between two modes. A jump to a mirror image may come before that one. Then it follows
/// a trajectory.
class Transition {
 public:
  struct Mirror {
    Eigen::VectorXd position;
    double log_prior_ratio = 0;  ///< Of the image's point over the start's.
  };
  struct Settings {
    HamiltonianOptions::Algorithm algorithm = HamiltonianOptions::Algorithm::nuts;
    const Eigen::MatrixXd* scale = nullptr;
    double step_size = 0;
    int max_depth = 0;
    double path_length = 0;
    Eigen::Index jump_coordinate = 0;
    std::optional<Mirror> mirror;
    /// If set, it has the last word on the jumps and on the trajectory, each of which is
    /// reversible.
    std::function<bool(const Eigen::VectorXd& from, const Eigen::VectorXd& to)> upholds;
  };
  static std::unique_ptr<Transition> start(const Site& from, const Settings& settings,
                                           const Random& random);
  Transition(const Site& from, const Settings& settings, const Random& random);
  virtual ~Transition() = default;

  /// The position that the trajectory needs next.
  [[nodiscard]] const Eigen::VectorXd& pending() const { return pending_.site.position; }
  /// Takes the evaluation of pending(). Returns true when the draw is complete.
  bool accept(Site site);

  [[nodiscard]] const Phase& chosen() const { return chosen_; }
  /// The draw's statistics. Acceptance is judged on the smoothed energy, since the gap to the
  /// exact one does not shrink with the step.
  [[nodiscard]] Draw statistics() const;

 protected:
  /// Starts a leapfrog step, forwards or backwards in time.
  void leave(const Phase& from, bool forwards);

  Settings settings_;
  Random random_;
  Phase chosen_;
  int steps_ = 0;
  int depth_ = 0;

 private:
  /// Starts the trajectory from `chosen_`.
  virtual void depart() = 0;
  /// Takes a completed step, whose exact weight is exp(log_weight). Unless it returns true, for a
  /// complete draw, it starts another.
  virtual bool arrive(Phase phase, double log_weight) = 0;
  void redraw_coordinate();
  void settle_jump(Site proposal, double log_prior_ratio);
  /// Returns true at the trajectory's end.
  bool complete_step(Site site);
  [[nodiscard]] bool may_move(const Site& from, const Site& to) const;

  Phase pending_;
  Phase departure_;
  bool jumping_ = true;
  double step_ = 0;
  double start_energy_ = 0;
  double start_smoothed_energy_ = 0;
  double acceptance_sum_ = 0;
  bool diverged_ = false;
};

}  // namespace ligeia
